#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "io/image_list.h"

namespace moxie {
namespace {

namespace fs = std::filesystem;

// Those that we cannot decode count too, so that they cause an error rather than go missing.
constexpr std::string_view kExtensions[] = {".jpg",  ".jpeg", ".jpe", ".jfif", ".png",
                                            ".bmp",  ".gif",  ".tif", ".tiff", ".webp",
                                            ".heic", ".avif", ".ppm", ".pgm"};
// Archivers and file servers leave these among people's own folders.
constexpr std::string_view kSystemFolders[] = {"__MACOSX", "@eaDir"};

struct Contents {
  std::vector<std::string> images;
  std::vector<std::string> folders;
};

Contents contents_of(const fs::path& folder) {
  Contents contents;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || std::ranges::count(kSystemFolders, name) > 0) continue;
    std::error_code broken_link;
    if (entry->is_directory(broken_link)) {
      contents.folders.push_back(name);
    } else if (std::ranges::count(kExtensions, to_lower(entry->path().extension().native())) > 0) {
      contents.images.push_back(name);
    }
  }
  MOXIE_REQUIRE(!error, "{}: cannot list the folder: {}", quoted_path(folder.native()),
                error.message());
  std::ranges::sort(contents.folders);
  return contents;
}

// `above` has the folders on the way here, to which a symbolic link must not lead back.
void add_images(ImageList& list, const fs::path& folder, float label, std::vector<fs::path> above) {
  const fs::path real = fs::canonical(list.root / folder);
  if (std::ranges::count(above, real) > 0) return;
  above.push_back(real);
  const Contents contents = contents_of(list.root / folder);
  for (const std::string& name : contents.images)
    list.entries.push_back({0, {label}, folder / name});
  for (const std::string& name : contents.folders) add_images(list, folder / name, label, above);
}

}  // namespace

ImageList list_image_folder(const std::string& folder) {
  ImageList list{.root = folder};
  const Contents top = contents_of(folder);
  const bool has_classes = top.images.empty();
  for (size_t i = 0; i < top.folders.size(); ++i) {
    add_images(list, top.folders[i], has_classes ? i : 0, {fs::canonical(folder)});
  }
  if (has_classes) {
    list.class_names = top.folders;
  } else if (!list.entries.empty()) {
    list.stray_image = std::ranges::min(top.images);
  }
  for (const std::string& name : top.images) list.entries.push_back({0, {0}, name});
  MOXIE_REQUIRE(!list.entries.empty(), "{}: expected JPEG or PNG files in the folder, found none",
                quoted_path(folder));
  std::ranges::sort(list.entries, {}, &ImageEntry::path);
  for (size_t i = 0; i < list.entries.size(); ++i) list.entries[i].id = i;
  return list;
}

}  // namespace moxie

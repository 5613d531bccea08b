#include "image_list.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "files.h"
#include "text.h"

namespace moxie::cli {

ImageList ImageList::read(const std::string& path, const std::string& list_root) {
  ListHandle handle;
  check(is_folder(path)
            ? MoxieImageListFromFolder(path.c_str(), handle.out())
            : MoxieImageListLoad(path.c_str(), list_root.empty() ? nullptr : list_root.c_str(),
                                 handle.out()));
  ImageList list;
  const char* text = nullptr;
  check(MoxieImageListGetRoot(handle, &text));
  list.root = text;
  int64_t count = 0;
  const char* const* names = nullptr;
  check(MoxieImageListGetClassNames(handle, &count, &names));
  list.classes.assign(names, names + count);
  check(MoxieImageListGetSize(handle, &count));
  for (int64_t i = 0; i < count; ++i) {
    uint64_t id = 0;
    int64_t label_count = 0;
    const float* labels = nullptr;
    check(MoxieImageListGetEntry(handle, i, &id, &text, &label_count, &labels));
    list.entries.push_back({id, text, {labels, labels + label_count}});
  }
  if (list.entries.empty()) fail("'{}' has no images", path);
  return list;
}

std::vector<std::string> ImageList::drop_unsorted() {
  const auto folder_of = [](const Entry& entry) {
    const size_t slash = entry.path.find('/');
    return slash == std::string::npos ? "" : entry.path.substr(0, slash);
  };
  std::set<std::string> folders;
  std::vector<std::string> unsorted;
  for (const Entry& entry : entries) {
    if (folder_of(entry).empty()) {
      unsorted.push_back(entry.path);
    } else {
      folders.insert(folder_of(entry));
    }
  }
  // More than a few are the data, and the subfolders are what is stray.
  if (!classes.empty() || folders.size() < 2 || 4 * unsorted.size() > entries.size()) return {};
  classes.assign(folders.begin(), folders.end());
  std::erase_if(entries, [&](const Entry& entry) { return folder_of(entry).empty(); });
  for (Entry& entry : entries) {
    const auto label = std::ranges::lower_bound(classes, folder_of(entry)) - classes.begin();
    entry.labels = {static_cast<float>(label)};
  }
  return unsorted;
}

ImageList ImageList::select(const std::vector<bool>& flags, bool wanted) const {
  ImageList part{.root = root, .classes = classes};
  for (size_t i = 0; i < entries.size(); ++i) {
    if (flags[i] == wanted) part.entries.push_back(entries[i]);
  }
  return part;
}

std::string ImageList::full_path(const Entry& entry) const {
  return std::filesystem::path(root) / entry.path;
}

ListHandle ImageList::handle() const {
  std::vector<const char*> paths;
  std::vector<uint64_t> ids;
  std::vector<int64_t> label_counts;
  std::vector<float> labels;
  for (const Entry& entry : entries) {
    paths.push_back(entry.path.c_str());
    ids.push_back(entry.id);
    label_counts.push_back(std::ssize(entry.labels));
    labels.insert(labels.end(), entry.labels.begin(), entry.labels.end());
  }
  ListHandle list;
  check(MoxieImageListCreate(root.empty() ? nullptr : root.c_str(), std::ssize(entries),
                             paths.data(), ids.data(), label_counts.data(), labels.data(),
                             std::ssize(classes), c_strings(classes).data(), list.out()));
  return list;
}

bool is_image_file(const std::string& path) {
  return has_extension(path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif",
                              ".tiff", ".webp", ".heic"});
}

void report_skipped(int64_t count, std::span<const char* const> messages) {
  std::fflush(stdout);
  for (const char* message : messages) fmt::println(stderr, "skipped {}", printable(message));
  if (count > 0) fmt::println(stderr, "damaged images skipped: {}", with_commas(count));
}

}  // namespace moxie::cli

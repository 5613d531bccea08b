// Lists of image files with their labels: from a folder, and in MXNet's .lst files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/file.h"

namespace moxie {

struct ImageEntry {
  uint64_t id = 0;
  std::vector<float> labels;  // at least one
  std::string path;           // from the list's root, unless it is absolute
};

struct ImageList {
  std::string root;
  std::vector<ImageEntry> entries;
  std::vector<std::string> class_names;
  std::string loaded_from;  // the .lst file, if any
  // Of a folder with images both in subfolders and beside them, which therefore has no classes:
  // one of those beside them.
  std::string stray_image;

  std::string path_of(const ImageEntry& entry) const;
  // Throws if a stray image is the reason that there are no classes.
  void require_clear_labels() const;
  // The place of each id among the entries. Throws if one is repeated.
  std::unordered_map<uint64_t, size_t> places_by_id() const;
};

// Each subfolder is a class, if all images are in subfolders. Otherwise all labels are 0.
ImageList list_image_folder(const std::string& folder);
// An empty `root` stands for the file's own folder.
ImageList load_image_list(const std::string& path, const std::string& root);
void save_image_list(const ImageList& list, const std::string& path);

// The entry as a line of a .lst file.
std::string format_list_line(const ImageEntry& entry);

// Class names are kept beside a .lst or .rec file, in one with the extension .classes.
std::vector<std::string> load_class_names(const std::string& data_path);

// A list's class names on their way to the disk. If it has none, those of older data go.
class PendingClassNames {
 public:
  PendingClassNames(const ImageList& list, const std::string& data_path);
  void commit();

 private:
  std::string path_;
  std::optional<AtomicFile> file_;
};

// The offsets in an .idx file, in ascending order.
std::vector<int64_t> load_record_index(const std::string& path, int64_t file_size);

}  // namespace moxie

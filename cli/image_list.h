// Image files and their labels, from folders and .lst files.
#pragma once

#include <moxie/images.h>

#include <span>
#include <string>
#include <vector>

#include "api.h"

namespace moxie::cli {

using ListHandle = Owned<MoxieImageList, MoxieImageListFree>;

struct ImageList {
  struct Entry {
    uint64_t id = 0;
    std::string path;  // from the root, unless it is absolute
    std::vector<float> labels;
  };

  std::string root;
  std::vector<Entry> entries;
  std::vector<std::string> classes;

  // From a folder or a .lst file, whose paths start from `list_root` or else from its own folder.
  static ImageList read(const std::string& path, const std::string& list_root);

  // Where images beside a folder's subfolders kept those from being classes, leaves the images out.
  // Returns their paths.
  std::vector<std::string> drop_unsorted();
  // The entries whose flag is as wanted.
  ImageList select(const std::vector<bool>& flags, bool wanted) const;
  std::string full_path(const Entry& entry) const;
  ListHandle handle() const;
};

// Also in a format that cannot be decoded, which the library will then name.
bool is_image_file(const std::string& path);

// Says on stderr how many images were left out, and why.
void report_skipped(int64_t count, std::span<const char* const> messages);

}  // namespace moxie::cli

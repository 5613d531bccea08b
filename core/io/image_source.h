// Where an image iterator's examples come from: record files, or a list of image files.
#pragma once

#include <memory>

#include "formats/image_record.h"
#include "io/image_list.h"

namespace moxie {

// For any number of threads at once.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual int64_t size() const = 0;
  // Callers add `describe` to errors.
  virtual ImageRecord read(int64_t index) const = 0;
  // The file, and the place in it.
  virtual std::string describe(int64_t index) const = 0;

  std::vector<std::string> class_names;
};

struct RecordFiles {
  std::string records;      // files and folders of them, separated by semicolons
  std::string index;        // optional; it saves a scan, and may choose some of the records
  std::string list;         // optional; its labels replace those of the records with its ids
  int64_t label_width = 0;  // if positive, a list's further labels are left out
  bool skip_damaged = false;
};

std::shared_ptr<const ImageSource> open_records(const RecordFiles& files);
std::shared_ptr<const ImageSource> open_image_files(std::shared_ptr<const ImageList> list);

}  // namespace moxie

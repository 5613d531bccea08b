// What a record of an image data set holds: an id, labels, and the bytes of an image file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace moxie {

struct ImageRecord {
  uint64_t id = 0;
  std::vector<float> labels;
  std::string image;
};

std::string format_image_record(const ImageRecord& record);
ImageRecord parse_image_record(std::string bytes);

}  // namespace moxie

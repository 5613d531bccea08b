#include "formats/image_record.h"

#include <cstring>

#include "base/error.h"

namespace moxie {
namespace {

struct Header {
  uint32_t label_count = 0;  // of those after the header; with none, `label` is the only one
  float label = 0;
  uint64_t id = 0;
  uint64_t second_id = 0;
};

}  // namespace

std::string format_image_record(const ImageRecord& record) {
  Header header{.id = record.id};
  if (record.labels.size() == 1) {
    header.label = record.labels[0];
  } else {
    header.label_count = record.labels.size();
  }
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof(header));
  bytes.append(reinterpret_cast<const char*>(record.labels.data()),
               header.label_count * sizeof(float));
  return bytes + record.image;
}

ImageRecord parse_image_record(std::string bytes) {
  Header header;
  MOXIE_REQUIRE(bytes.size() >= sizeof(header),
                "expected an image record's header of {} bytes, found only {}", sizeof(header),
                bytes.size());
  std::memcpy(&header, bytes.data(), sizeof(header));
  const size_t label_bytes = header.label_count * sizeof(float);
  MOXIE_REQUIRE(label_bytes <= bytes.size() - sizeof(header),
                "expected {} labels and an image, found only {} bytes", header.label_count,
                bytes.size() - sizeof(header));
  std::vector<float> labels{header.label};
  if (label_bytes > 0) {
    labels.resize(header.label_count);
    std::memcpy(labels.data(), bytes.data() + sizeof(header), label_bytes);
  }
  bytes.erase(0, sizeof(header) + label_bytes);
  return {header.id, std::move(labels), std::move(bytes)};
}

}  // namespace moxie

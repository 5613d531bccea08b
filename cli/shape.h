// Shapes, as users write them and as the C ABI takes them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace moxie::cli {

using Shape = std::vector<int64_t>;
using Shapes = std::map<std::string, Shape>;

// Reads "1,3,224,224", with or without brackets and spaces. Empty if the text is not a shape.
Shape parse_shape(std::string_view text);
// "(1, 3, 224, 224)"
std::string to_text(const Shape& shape);

// Throws if the count does not fit in 64 bits.
int64_t element_count(const Shape& shape);
Shape with_batch_axis(int64_t batch_size, Shape row);

// The parallel arrays in which moxie.h takes named shapes. They point into `shapes`.
struct ShapeList {
  explicit ShapeList(const Shapes& shapes);
  int64_t size() const { return std::ssize(names); }

  std::vector<const char*> names;
  std::vector<int> ranks;
  std::vector<const int64_t*> extents;
};

}  // namespace moxie::cli

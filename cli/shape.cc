#include "shape.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "text.h"

namespace moxie::cli {

Shape parse_shape(std::string_view text) {
  const auto skip = [&](std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  };
  text = text.substr(0, text.find_last_not_of(")] ") + 1);
  Shape shape;
  for (skip("([ "); !text.empty(); skip(" ")) {
    int32_t extent = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
    if (error != std::errc()) return {};
    shape.push_back(extent);
    text.remove_prefix(end - text.data());
    if (text.starts_with(',')) {
      text.remove_prefix(1);
    } else if (!text.empty()) {
      return {};
    }
  }
  return shape;
}

std::string to_text(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      fail("the shape {} has too many elements to count", to_text(shape));
    }
  }
  return count;
}

Shape with_batch_axis(int64_t batch_size, Shape row) {
  row.insert(row.begin(), batch_size);
  return row;
}

ShapeList::ShapeList(const Shapes& shapes) {
  for (const auto& [name, shape] : shapes) {
    names.push_back(name.c_str());
    ranks.push_back(static_cast<int>(shape.size()));
    extents.push_back(shape.data());
  }
}

}  // namespace moxie::cli

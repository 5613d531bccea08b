#include "image/orientation.h"

#include <algorithm>

namespace moxie {

Orientation Orientation::from_exif(std::string_view exif) {
  constexpr size_t kEntryBytes = 12;
  constexpr size_t kOrientationTag = 0x112;
  const bool is_big_endian = exif.starts_with("MM");
  const auto number = [&](size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(exif[at + (is_big_endian ? i : bytes - 1 - i)]);
    }
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < number(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    const size_t code = number(entry + 8, 2);
    return {code == 2 || code == 3 || code == 7 || code == 8,
            code == 3 || code == 4 || code == 6 || code == 7, code >= 5 && code <= 8};
  }
  return {};
}

ImageSize Orientation::turned(ImageSize size) const {
  return transposes ? ImageSize{size.width, size.height} : size;
}

Rectangle Orientation::locate(const Rectangle& upright, ImageSize stored) const {
  Rectangle part =
      transposes ? Rectangle{upright.left, upright.top, turned(upright.size)} : upright;
  if (flips_rows) part.top = stored.height - part.top - part.size.height;
  if (flips_columns) part.left = stored.width - part.left - part.size.width;
  return part;
}

Image Orientation::upright(Image stored) const {
  if (!flips_columns && !flips_rows && !transposes) return stored;
  const int64_t channels = stored.channels;
  Image result(turned(stored.size()), channels);
  for (int64_t y = 0; y < result.height; ++y) {
    for (int64_t x = 0; x < result.width; ++x) {
      const Rectangle from = locate({y, x, {1, 1}}, stored.size());
      std::copy_n(stored.row(from.top) + from.left * channels, channels,
                  result.row(y) + x * channels);
    }
  }
  return result;
}

}  // namespace moxie

// Cameras store a photo as their sensor saw it, and note in its EXIF data how to turn it.
#pragma once

#include <string_view>

#include "image/image.h"

namespace moxie {

// To stand upright, the stored image is flipped and then transposed.
struct Orientation {
  bool flips_columns = false;
  bool flips_rows = false;
  bool transposes = false;

  // From EXIF data that starts with its TIFF header. Damaged data turns nothing.
  static Orientation from_exif(std::string_view exif);

  // Upright for stored, and the reverse.
  ImageSize turned(ImageSize size) const;
  // Where a part of the upright image is in the stored one.
  Rectangle locate(const Rectangle& upright, ImageSize stored) const;
  Image upright(Image stored) const;
};

}  // namespace moxie

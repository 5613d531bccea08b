// Images of 8-bit pixels in the host's memory, and changes to their geometry.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/cpu/resample.h"

namespace moxie {

// Above any camera's: 16,384 x 16,384.
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 28;

struct ImageSize {
  int64_t height = 0;
  int64_t width = 0;

  bool operator==(const ImageSize&) const = default;
};

struct Rectangle {
  int64_t top = 0;
  int64_t left = 0;
  ImageSize size;
};

// Throws for a size without pixels, or with more than kMaxImagePixels.
void require_image_size(ImageSize size);
// The size with the same shape whose shorter side is `side`.
ImageSize with_shorter_side(ImageSize size, int64_t side);
Rectangle centered(ImageSize part, ImageSize whole);

// One channel is grey, three are RGB and four RGBA.
class Image : public cpu::ImageView<uint8_t> {
 public:
  // The pixels are unspecified.
  Image(ImageSize size, int64_t channel_count);

  ImageSize size() const { return {height, width}; }
  // Forgets the rest. The rectangle must lie within the image.
  void keep(const Rectangle& part);

 private:
  std::unique_ptr<uint8_t[]> memory_;
};

using ConstPixels = cpu::ImageView<const uint8_t>;

// Rounds and saturates. NaN becomes 0.
inline uint8_t to_pixel(float value) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is positive.
  return value > 0 ? static_cast<uint8_t>((value < 255 ? value : 255) + 0.5f) : 0;
}

// How bright a color looks.
inline float luma(const uint8_t* rgb) {
  return 0.299f * rgb[0] + 0.587f * rgb[1] + 0.114f * rgb[2];
}

void copy_pixels(const ConstPixels& from, const cpu::ImageView<uint8_t>& to);
Image resized(const Image& image, ImageSize size, Interpolation interpolation);
// The image with its corner at (top, left) of a larger one, all of which it must fit.
Image padded(const Image& image, int64_t top, int64_t left, ImageSize size, uint8_t fill);

// (x, y) becomes (xx x + xy y, yx x + yy y).
struct LinearMap {
  double xx = 1;
  double xy = 0;
  double yx = 0;
  double yy = 1;
};

// Maps the image about its middle, which lands on the result's. Any method but the nearest pixel
// is linear here.
Image warped(const Image& image, const LinearMap& map, ImageSize size, Interpolation interpolation,
             uint8_t fill);

}  // namespace moxie

#include "image/image.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"

namespace moxie {
namespace {

Image filled(ImageSize size, int64_t channels, uint8_t fill) {
  Image image(size, channels);
  std::memset(image.pixels, fill, size.height * image.row_stride);
  return image;
}

}  // namespace

void require_image_size(ImageSize size) {
  MOXIE_REQUIRE(size.height > 0 && size.width > 0 && size.height <= kMaxImagePixels / size.width,
                "expected an image of 1 to {} pixels, found one {} wide and {} high",
                kMaxImagePixels, size.width, size.height);
  require_within(Limit::kArrayBytes, size.height * size.width);
}

ImageSize with_shorter_side(ImageSize size, int64_t side) {
  const int64_t shorter = std::min(size.height, size.width);
  return {side * size.height / shorter, side * size.width / shorter};
}

Rectangle centered(ImageSize part, ImageSize whole) {
  return {(whole.height - part.height) / 2, (whole.width - part.width) / 2, part};
}

Image::Image(ImageSize size, int64_t channel_count) {
  require_image_size(size);
  height = size.height;
  width = size.width;
  channels = channel_count;
  row_stride = width * channels;
  memory_ = std::make_unique_for_overwrite<uint8_t[]>(height * row_stride);
  pixels = memory_.get();
}

void Image::keep(const Rectangle& part) {
  static_cast<ImageView&>(*this) = crop(part.top, part.left, part.size.height, part.size.width);
}

void copy_pixels(const ConstPixels& from, const cpu::ImageView<uint8_t>& to) {
  for (int64_t y = 0; y < from.height; ++y) {
    std::memcpy(to.row(y), from.row(y), from.width * from.channels);
  }
}

Image resized(const Image& image, ImageSize size, Interpolation interpolation) {
  Image result(size, image.channels);
  cpu::resample(interpolation, image, result);
  return result;
}

Image padded(const Image& image, int64_t top, int64_t left, ImageSize size, uint8_t fill) {
  Image result = filled(size, image.channels, fill);
  copy_pixels(image, result.crop(top, left, image.height, image.width));
  return result;
}

Image warped(const Image& image, const LinearMap& map, ImageSize size, Interpolation interpolation,
             uint8_t fill) {
  const int64_t channels = image.channels;
  Image result = filled(size, channels, fill);
  const double determinant = map.xx * map.yy - map.xy * map.yx;
  if (determinant == 0) return result;
  const LinearMap back{map.yy / determinant, -map.xy / determinant, -map.yx / determinant,
                       map.xx / determinant};
  // With a border, every point that touches the image has four neighbors.
  const Image source = padded(image, 1, 1, {image.height + 2, image.width + 2}, fill);
  const auto middle = [](int64_t extent) { return 0.5 * static_cast<double>(extent - 1); };
  for (int64_t y = 0; y < size.height; ++y) {
    const double dy = y - middle(size.height);
    for (int64_t x = 0; x < size.width; ++x) {
      const double dx = x - middle(size.width);
      const double from_x = back.xx * dx + back.xy * dy + middle(source.width);
      const double from_y = back.yx * dx + back.yy * dy + middle(source.height);
      if (!(from_x >= 0 && from_x < source.width - 1 && from_y >= 0 &&
            from_y < source.height - 1)) {
        continue;
      }
      const auto left = static_cast<int64_t>(from_x);
      const auto top = static_cast<int64_t>(from_y);
      float across = from_x - left;
      float down = from_y - top;
      if (interpolation == Interpolation::kNearest) {
        across = across < 0.5f ? 0 : 1;
        down = down < 0.5f ? 0 : 1;
      }
      const uint8_t* above = source.row(top) + left * channels;
      const uint8_t* below = above + source.row_stride;
      for (int64_t c = 0; c < channels; ++c) {
        const float upper = above[c] + across * (above[channels + c] - above[c]);
        const float lower = below[c] + across * (below[channels + c] - below[c]);
        result.row(y)[x * channels + c] = to_pixel(upper + down * (lower - upper));
      }
    }
  }
  return result;
}

}  // namespace moxie

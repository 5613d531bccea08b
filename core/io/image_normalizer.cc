#include "io/image_normalizer.h"

#include <cmath>

namespace moxie {
namespace {

constexpr const char* kChannels[] = {"red", "green", "blue", "alpha"};
constexpr double kMaxAmount = 1e9;

// `convert` takes a pixel and its mean.
template <class T, class Convert>
void write_plane(const Image& image, int64_t channel, bool is_mirrored, float mean,
                 const float* mean_plane, T* plane, const Convert& convert) {
  T table[256];
  for (int pixel = 0; pixel < 256; ++pixel) table[pixel] = convert(pixel, mean);
  const int64_t width = image.width;
  const int64_t step = is_mirrored ? -image.channels : image.channels;
  for (int64_t y = 0; y < image.height; ++y) {
    const uint8_t* from = image.row(y) + channel + (is_mirrored ? (width - 1) * image.channels : 0);
    T* to = plane + y * width;
    if (mean_plane) {
      const float* means = mean_plane + y * width;
      for (int64_t x = 0; x < width; ++x) {
        to[x] = convert(from[x * step], means[is_mirrored ? width - 1 - x : x]);
      }
    } else {
#pragma GCC unroll 8
      for (int64_t x = 0; x < width; ++x) to[x] = table[from[x * step]];
    }
  }
}

}  // namespace

void ImageNormalizer::declare(Schema& schema) {
  schema.attribute("mirror", mirror, "Swap left and right.");
  schema.attribute("rand_mirror", rand_mirror, "Swap left and right in half of the images.");
  declare_statistics(schema);
  schema
      .attribute("max_random_contrast", max_random_contrast,
                 "Once the mean is gone, multiply by a factor within this of 1.")
      .range(0, kMaxAmount);
  schema
      .attribute("max_random_illumination", max_random_illumination,
                 "Then add up to this many grey levels, either way.")
      .range(0, kMaxAmount);
}

void ImageNormalizer::declare_statistics(Schema& schema) {
  schema.attribute("mean_img", mean_img,
                   "A file with the mean image, to subtract. It is made if it does not exist.");
  for (int c = 0; c < 4; ++c) {
    schema
        .attribute(fmt::format("mean_{}", kChannels[c][0]), means[c],
                   fmt::format("Without a mean image, subtract this from {}.", kChannels[c]))
        .range(-kMaxAmount, kMaxAmount);
  }
  for (int c = 0; c < 4; ++c) {
    schema
        .attribute(fmt::format("std_{}", kChannels[c][0]), deviations[c],
                   fmt::format("Then divide {} by this, unless it is 0.", kChannels[c]))
        .range(0, kMaxAmount);
  }
  schema.attribute("scale", scale, "Then multiply by this.").range(-kMaxAmount, kMaxAmount);
}

void ImageNormalizer::write(const Image& image, Draws& draws, DType dtype,
                            std::byte* planes) const {
  const bool is_mirrored = (rand_mirror && draws.chance(0.5)) || mirror;
  const double contrast = 1 + draws.within(max_random_contrast);
  const double illumination = draws.within(max_random_illumination);

  for (int64_t c = 0; c < image.channels; ++c) {
    const int64_t start = c * image.height * image.width;
    const auto write_as = [&](const auto& convert) {
      using T = decltype(convert(0, 0));
      write_plane(image, c, is_mirrored, means[c],
                  mean_planes.empty() ? nullptr : &mean_planes[start],
                  reinterpret_cast<T*>(planes) + start, convert);
    };
    if (dtype == DType::kUInt8) {
      write_as([](int pixel, float) { return static_cast<uint8_t>(pixel); });
    } else if (dtype == DType::kInt8) {
      write_as([](int pixel, float mean) {
        return static_cast<int8_t>(to_pixel(pixel - std::round(mean) + 128) - 128);
      });
    } else {
      const double unit = scale / (deviations[c] > 0 ? deviations[c] : 1);
      const float factor = contrast * unit;
      const float shift = illumination * unit;
      write_as([=](int pixel, float mean) { return (pixel - mean) * factor + shift; });
    }
  }
}

}  // namespace moxie

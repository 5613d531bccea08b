#include "image/color.h"

#include <algorithm>
#include <cmath>

namespace moxie {
namespace {

template <class Visit>
void for_each_pixel(const Image& image, const Visit& visit) {
  const int64_t step = image.channels;
  for (int64_t y = 0; y < image.height; ++y) {
    uint8_t* const end = image.row(y) + image.width * step;
    for (uint8_t* pixel = image.row(y); pixel != end; pixel += step) visit(pixel);
  }
}

void scale_and_shift(Image& image, float factor, const std::array<float, 3>& shifts) {
  uint8_t tables[3][256];
  for (int c = 0; c < 3; ++c) {
    for (int value = 0; value < 256; ++value)
      tables[c][value] = to_pixel(factor * value + shifts[c]);
  }
  if (image.channels == 1) {
    return for_each_pixel(image, [&](uint8_t* pixel) { *pixel = tables[0][*pixel]; });
  }
  for_each_pixel(image, [&](uint8_t* pixel) {
    for (int c = 0; c < 3; ++c) pixel[c] = tables[c][pixel[c]];
  });
}

}  // namespace

void scale_brightness(Image& image, float factor) { scale_and_shift(image, factor, {}); }

void scale_contrast(Image& image, float factor) {
  double sum = 0;
  for_each_pixel(image, [&](uint8_t* pixel) { sum += image.channels == 1 ? *pixel : luma(pixel); });
  const float shift = (1 - factor) * sum / (image.height * image.width);
  scale_and_shift(image, factor, {shift, shift, shift});
}

void scale_saturation(Image& image, float factor) {
  if (image.channels == 1) return;
  for_each_pixel(image, [&](uint8_t* pixel) {
    const float shift = (1 - factor) * luma(pixel);
    for (int c = 0; c < 3; ++c) pixel[c] = to_pixel(factor * pixel[c] + shift);
  });
}

void shift_hsl(Image& image, float hue, float saturation, float lightness) {
  if (image.channels == 1) return scale_and_shift(image, 1, {lightness});
  // Hues are in sixths of a turn here: red is 0, green 2 and blue 4.
  const float turn = std::fmod(std::fmod(hue / 30, 6.0f) + 6, 6.0f);
  const auto widest = [](float light) { return 255 - std::abs(2 * light - 255); };
  for_each_pixel(image, [&](uint8_t* pixel) {
    const float red = pixel[0];
    const float green = pixel[1];
    const float blue = pixel[2];
    const float most = std::max(std::max(red, green), blue);
    const float spread = most - std::min(std::min(red, green), blue);
    const float old_light = most - spread / 2;
    const float old_hue = spread == 0     ? 0
                          : most == red   ? (green - blue) / spread
                          : most == green ? (blue - red) / spread + 2
                                          : (red - green) / spread + 4;
    const float old_share = spread == 0 ? 0 : spread / widest(old_light);

    const float light = std::clamp(old_light + lightness, 0.0f, 255.0f);
    const float new_spread = std::clamp(old_share + saturation / 255, 0.0f, 1.0f) * widest(light);
    for (int c = 0; c < 3; ++c) {
      const float away = std::abs(old_hue + turn - 2 * c);
      const float distance = std::min(away, std::min(std::abs(away - 6), std::abs(away - 12)));
      pixel[c] = to_pixel(light + new_spread * std::clamp(1.5f - distance, -0.5f, 0.5f));
    }
  });
}

void shift_rgb(Image& image, const std::array<float, 3>& shifts) {
  scale_and_shift(image, 1, shifts);
}

}  // namespace moxie

// Resizing one image in the host's memory, on the calling thread.
#pragma once

#include <cstdint>

#include "backend/resize.h"

namespace moxie::cpu {

// Pixels of interleaved channels. It owns nothing.
template <class T>
struct ImageView {
  T* pixels = nullptr;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  int64_t row_stride = width * channels;  // in elements

  T* row(int64_t y) const { return pixels + y * row_stride; }
  // The rectangle must lie within the image.
  ImageView crop(int64_t top, int64_t left, int64_t rows, int64_t columns) const {
    return {row(top) + left * channels, rows, columns, channels, row_stride};
  }
  operator ImageView<const T>() const { return {pixels, height, width, channels, row_stride}; }
};

// Fills `to` with `from`. They must have pixels and equally many channels, and must not overlap.
void resample(Interpolation interpolation, const ImageView<const uint8_t>& from,
              const ImageView<uint8_t>& to);

}  // namespace moxie::cpu

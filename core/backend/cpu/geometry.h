#pragma once

#include <array>
#include <vector>

#include "backend/primitives.h"

namespace moxie::cpu {

// A sliding window between two tensors, always over three spatial axes: missing ones have extent 1.
struct Geometry {
  struct Axis {
    int64_t input = 1;
    int64_t output = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t pad = 0;

    // The input index under a tap of the window at an output position; it may be in the padding.
    int64_t source(int64_t position, int64_t tap) const {
      return position * stride + tap * dilation - pad;
    }
    bool contains(int64_t index) const { return index >= 0 && index < input; }
  };

  Geometry(const prim::Window& window, const Shape& input, const Shape& output)
      : batch(input[0]), input_channels(input[1]), output_channels(output[1]) {
    for (int i = 0; i < window.rank(); ++i) {
      axes[3 - window.rank() + i] = {input[i + 2],     output[i + 2],      window.kernel[i],
                                     window.stride[i], window.dilation[i], window.pad[i]};
    }
  }

  int64_t input_pixels() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_pixels() const { return axes[0].output * axes[1].output * axes[2].output; }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  // Of a pixel in a channels-last input.
  int64_t offset(int64_t image, int64_t z, int64_t y, int64_t x) const {
    return (((image * axes[0].input + z) * axes[1].input + y) * axes[2].input + x) * input_channels;
  }

  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  std::array<Axis, 3> axes;
};

// A window on channels-last data, as runs of elements that follow one another.
struct Runs {
  explicit Runs(const Geometry& geometry) {
    const auto& [depth, height, width] = geometry.axes;
    const int64_t taps_per_run = width.dilation == 1 ? width.kernel : 1;
    length = taps_per_run * geometry.input_channels;
    for (int64_t tap = 0; tap < geometry.taps(); tap += taps_per_run) {
      starts.push_back(geometry.offset(0, tap / width.kernel / height.kernel * depth.dilation,
                                       tap / width.kernel % height.kernel * height.dilation,
                                       tap % width.kernel * width.dilation));
    }
  }

  std::vector<int64_t> starts;  // from the window's first element
  int64_t length;
};

// Walks over the output's pixels.
class WindowCursor {
 public:
  WindowCursor(const Geometry& geometry, int64_t pixel)
      : image(pixel / geometry.output_pixels()),
        z(pixel / geometry.axes[2].output / geometry.axes[1].output % geometry.axes[0].output),
        y(pixel / geometry.axes[2].output % geometry.axes[1].output),
        x(pixel % geometry.axes[2].output),
        geometry_(geometry),
        step_(geometry.axes[2].stride * geometry.input_channels),
        offset_(start_of_line() + x * step_) {}

  // Moves on, and returns where the window was in channels-last data that needs no padding.
  int64_t next() {
    const int64_t offset = offset_;
    offset_ += step_;
    if (++x < geometry_.axes[2].output) return offset;
    x = 0;
    if (++y == geometry_.axes[1].output) y = 0;
    if (y == 0 && ++z == geometry_.axes[0].output) z = 0;
    if (y == 0 && z == 0) ++image;
    offset_ = start_of_line();
    return offset;
  }

  int64_t image, z, y, x;

 private:
  int64_t start_of_line() const {
    return geometry_.offset(image, z * geometry_.axes[0].stride, y * geometry_.axes[1].stride, 0);
  }

  const Geometry& geometry_;
  int64_t step_;
  int64_t offset_;
};

}  // namespace moxie::cpu

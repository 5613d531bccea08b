#pragma once

#include <array>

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

  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  std::array<Axis, 3> axes;
};

}  // namespace moxie::cpu

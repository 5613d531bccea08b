// Where a sliding window meets the data.
#pragma once

#include <cstdint>
#include <vector>

namespace emulator {

// Each has a value for each spatial axis.
struct Windows {
  std::vector<int64_t> data, output, kernel, stride, dilation, pad;

  // Positions in row-major order over the spatial axes.
  struct Tap {
    int64_t data, output, kernel;
  };

  // Every element of every window that is not padding.
  std::vector<Tap> taps() const {
    std::vector<Tap> all{{0, 0, 0}};
    for (size_t axis = 0; axis < data.size(); ++axis) {
      std::vector<Tap> longer;
      for (const Tap& outer : all) {
        for (int64_t o = 0; o < output[axis]; ++o) {
          for (int64_t k = 0; k < kernel[axis]; ++k) {
            const int64_t i = o * stride[axis] - pad[axis] + k * dilation[axis];
            if (i < 0 || i >= data[axis]) continue;
            longer.push_back({outer.data * data[axis] + i, outer.output * output[axis] + o,
                              outer.kernel * kernel[axis] + k});
          }
        }
      }
      all.swap(longer);
    }
    return all;
  }
};

}  // namespace emulator

// Sliding windows that are neither convolutions nor poolings.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

inline std::string describe_patches(std::string_view what, const Window& window) {
  return fmt::format("{} {} stride {} dilation {} pad {}", what, window.kernel, window.stride,
                     window.dilation, window.pad);
}

// Data (N, C, ...) give what is under each tap at each position: (N, C * taps, positions...).
struct Unfold final : Primitive {
  Window window;
  bool is_adjoint = false;  // adds the windows up again
  std::string describe() const override {
    return describe_patches(is_adjoint ? "fold" : "unfold", window);
  }
};

// Compares each pixel of input 0, (N, C, H, W), with each of the pixels of input 1 that are under
// the window at that position, and sums over the channels: (N, taps, H, W). There is no padding.
struct Correlate final : Primitive {
  Window window;
  bool multiplies = true;  // or else takes absolute differences
  // The gradient of the output is input 2, and those of the first two inputs are the outputs.
  bool is_gradient = false;
  std::string describe() const override {
    return describe_patches(fmt::format("correlate{} by {}", is_gradient ? " gradient" : "",
                                        multiplies ? "product" : "distance"),
                            window);
  }
};

}  // namespace moxie::prim

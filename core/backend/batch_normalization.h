// Batch normalization by a batch's own statistics. Only GPUs have kernels for these.
#pragma once

#include <fmt/format.h>

#include "backend/primitives.h"

namespace moxie::prim {

// Data (N, C, H, W), gamma (C) and beta (C) give the output, the mean (C), the inverse standard
// deviation (C) and a record. The vectors are float32, whatever the data is.
struct BatchNormalization final : Primitive {
  double eps = 0;
  std::string describe() const override { return fmt::format("batch normalization, eps {}", eps); }
};

// The output's gradient, the data, gamma, and the last three results of a BatchNormalization give
// the gradients of the data, gamma and beta.
struct BatchNormalizationGradient final : Primitive {
  double eps = 0;
  std::string describe() const override {
    return fmt::format("gradient of batch normalization, eps {}", eps);
  }
};

}  // namespace moxie::prim

// The fused primitives of transformers. Only the CPU has them; elsewhere they are composites.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// Queries (B, H, L, D), keys (B, H, S, D), values (B, H, S, E) and perhaps a bias (B, H, L, S) give
// softmax(scale * queries * keys' + bias) * values, (B, H, L, E). A query that sees no key gives 0.
struct Attention final : Primitive {
  double scale = 1;
  // If it is given, query i sees the keys up to i + reach.
  std::optional<int64_t> reach;

  std::string describe() const override {
    return fmt::format("attention scaled by {}, reach {}", scale,
                       reach ? fmt::to_string(*reach) : "all");
  }
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override {
    return 2.0 * static_cast<double>(in[0].shape.count() + out[0].shape.count()) *
           static_cast<double>(in[1].shape[2]);
  }
};

// Data (..., N), scales (N) and, if it centers, shifts (N) give the data normalized along its last
// axis, and then each row's mean and inverse deviation (..., 1). Without centering the means are 0.
struct NormalizeRows final : Primitive {
  double eps = 0;
  bool centers = true;

  std::string describe() const override {
    return fmt::format("normalize rows by their {}, eps {}", centers ? "deviation" : "RMS", eps);
  }
};

}  // namespace moxie::prim

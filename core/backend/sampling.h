// Random numbers that are not a formula in uniform or normal ones. As for Random, input 0 is a
// RandomKey, and each element depends only on the key, its row-major position and its parameter.
#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// int64, spread evenly over [low, high).
struct RandomInteger final : Primitive {
  int64_t low = 0;
  int64_t high = 1;
  int64_t stream_offset = 0;
  std::string describe() const override {
    return fmt::format("random integer from {} below {}, stream {}", low, high, stream_offset);
  }
};

// A float64 draw for each element of input 1, which is its mean. A mean that is not positive and
// finite gives itself.
struct RejectionSample final : Primitive {
  enum class Distribution { kGamma, kPoisson };  // the gamma distribution has scale 1
  Distribution distribution = Distribution::kGamma;
  int64_t stream_offset = 0;
  std::string describe() const override {
    return fmt::format("random {}, stream {}",
                       distribution == Distribution::kGamma ? "gamma" : "poisson", stream_offset);
  }
};

}  // namespace moxie::prim

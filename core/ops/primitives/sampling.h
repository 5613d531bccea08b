// Distributions beyond those of random.h. No gradient passes through them.
#pragma once

#include "ops/value.h"

namespace moxie {

// int64, on [low, high).
Value random_integer(const Shape& shape, int64_t low, int64_t high);

// A float64 draw for each element of `mean`. The gamma distribution has scale 1, so that its mean
// is its shape parameter.
Value random_gamma(const Value& mean);
Value random_poisson(const Value& mean);

}  // namespace moxie

// Scaled dot-product attention. Neither it nor its gradient ever holds all the scores.
#pragma once

#include "backend/transformer.h"
#include "ops/value.h"

namespace moxie {

// softmax(scale * queries * keys' + bias) * values, for queries (..., L, D), keys (..., S, D) and
// values (..., S, E). Leading axes broadcast, and so does the bias, which may be absent, to
// (..., L, S). A query whose scores are all minus infinity gives 0.
Value attend(const Value& queries, const Value& keys, const Value& values, const Value& bias,
             const prim::Attention& rule);

// 0 where the mask is not 0, and otherwise minus infinity.
Value bias_from_mask(const Value& mask, DType dtype);
// The softmax along the last axis, but 0 for rows of nothing but minus infinity.
Value softmax_or_zero(const Value& scores);

}  // namespace moxie

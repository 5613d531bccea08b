#pragma once

#include "backend/primitives.h"

namespace moxie::cpu {

// What becomes of the sums of products of bytes or of bfloat16.
struct NarrowEpilogue {
  prim::Epilogue steps;
  DType residual = DType::kUnknown;
  DType output = DType::kFloat32;
  int scales_input = -1;  // for integer sums
  int output_zero_point = 0;
};

}  // namespace moxie::cpu

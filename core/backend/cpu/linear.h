// The implementations of matrix products and convolutions. Each takes a plan whose operands are
// float32 or float64, and either completes it and returns true, or leaves it as it was.
#pragma once

#include "backend/backend.h"

namespace moxie::cpu {

// Any of the three convolution primitives, in the terms of the forward one.
struct ConvolutionProblem {
  enum class Pass { kForward, kDataGradient, kWeightGradient };

  Pass pass;
  prim::Window window;
  int64_t groups;
  Shape data;
  Shape weights;
  Shape output;
  prim::Epilogue epilogue;
};

// Matrices must be row-major, or transposes of row-major ones.
bool plan_dnnl_matmul(const prim::Matmul& matmul, KernelPlan& plan);
bool plan_dnnl_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

// These use only BLAS, and accept everything.
void plan_plain_matmul(const prim::Matmul& matmul, KernelPlan& plan);
void plan_plain_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

}  // namespace moxie::cpu

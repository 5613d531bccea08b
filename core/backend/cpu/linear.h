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

// Asks for a dense bias, and a residual that lies as the output does, which may overwrite it.
void lay_out_epilogue(const prim::Epilogue& epilogue, KernelPlan& plan);
// The same, with channels-last activations and row-major weights.
void use_channels_last(const prim::Epilogue& epilogue, KernelPlan& plan);

// Matrices must be row-major, or transposes of row-major ones.
bool plan_dnnl_matmul(const prim::Matmul& matmul, KernelPlan& plan);
bool plan_dnnl_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

// Our own, for the shapes on which they beat oneDNN.
bool plan_winograd_convolution(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_direct_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

// These use only BLAS, and accept everything.
void plan_plain_matmul(const prim::Matmul& matmul, KernelPlan& plan);
void plan_plain_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

}  // namespace moxie::cpu

// The implementations of matrix products and convolutions. Each takes a plan, and either completes
// it and returns true, or leaves it as it was. Operands are float32 unless a comment says more.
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
// Asks for the data channels-last and with the padding stored, and returns its shape then. Padding
// also brings the channels to a multiple.
Shape pad_data(const ConvolutionProblem& problem, KernelPlan& plan, int64_t channel_multiple = 1,
               double value = 0);

// These take bfloat16 too. Matrices must be row-major, or transposes of row-major ones.
bool plan_dnnl_matmul(const prim::Matmul& matmul, KernelPlan& plan);
bool plan_dnnl_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

// Our own, for the shapes on which they beat oneDNN.
bool plan_winograd_convolution(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_winograd_weight_gradient(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_direct_convolution(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_direct_gradient(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_depthwise_convolution(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_dot_products(const prim::Matmul& matmul, KernelPlan& plan);
bool plan_own_matmul(const prim::Matmul& matmul, KernelPlan& plan);
// The part of that for a right factor that is packed ahead.
void plan_prepacked_matmul(const prim::Matmul& matmul, KernelPlan& plan);

// These take only bfloat16, on a CPU that multiplies it.
bool multiplies_bfloat16();
bool plan_bfloat16_convolution(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_bfloat16_weight_gradient(const ConvolutionProblem& problem, KernelPlan& plan);
bool plan_bfloat16_matmul(const prim::Matmul& matmul, KernelPlan& plan);

// Our plain products beat oneDNN's with AVX2 and AVX-512, and have not been compared otherwise.
bool prefers_own_products();
bool suits_winograd(const ConvolutionProblem& problem);
// With fewer rows, reading the weights is the whole cost, and a packed copy only takes memory.
inline constexpr int64_t kSideThatRepaysPacking = 8;
// Weights that change on every run, and their gradients, must be transformed on every run.
inline constexpr int64_t kPixelsThatRepayTransforming = 512;

// These use only BLAS, and accept everything in float32 and float64.
void plan_plain_matmul(const prim::Matmul& matmul, KernelPlan& plan);
void plan_plain_convolution(const ConvolutionProblem& problem, KernelPlan& plan);

}  // namespace moxie::cpu

// Rewrites of a Trace that keep what it computes. They know primitives, and no operators.
#pragma once

#include "graph/trace.h"

namespace moxie {

// All of the passes below, in order.
void optimize(Trace& trace);

// Drops steps that no write depends on, and reshapes that change nothing.
void remove_dead_steps(Trace& trace);

// Moves the per-channel scalings and shifts that follow a convolution or matrix product into its
// weights and bias, which is what folds batch norms, and makes a residual addition its epilogue.
void fold_into_linear(Trace& trace);

// Does in integers the products whose data and weights are both dequantized bytes.
void use_integer_products(Trace& trace);

// Merges each elementwise step into the one elementwise step or reduction that uses it.
void fuse_elementwise(Trace& trace);

// Gives products of float32 narrow operands, and keeps the activations between them narrow. Slots,
// reductions and all other primitives stay float32.
void narrow_activations(Trace& trace, DType narrow);

// Makes a ReLU, leaky ReLU or clip the epilogue of the convolution or matrix product before it.
void fuse_activations(Trace& trace);

// Lets integer products quantize their own results, and fuses all other conversions as maps.
void fuse_quantizing(Trace& trace);

// Moves each urgent host call up to the step that makes the last of its inputs.
void hoist_urgent_calls(Trace& trace);

}  // namespace moxie

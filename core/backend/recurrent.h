// A whole recurrent layer as one primitive. Only GPUs have kernels for these.
#pragma once

#include <fmt/format.h>

#include "backend/primitives.h"

namespace moxie::prim {

// With T steps, N examples, F features, H units, G gates and D directions, the operands are:
//   data      (T, N, F)
//   matrices  for each direction, (G * H, F) for the data and (G * H, H) for the state; flattened
//   biases    for each direction, (G * H) for the data and (G * H) for the state; flattened
//   states    the hidden state (D, N, H), and an LSTM's memory likewise
//   output    (T, N, D * H)
// An LSTM's gates are input, forget, candidate and output; a GRU's are reset, update and candidate.
struct RecurrentLayer : Primitive {
  enum class Cell { kRelu, kTanh, kLstm, kGru };
  enum Input : uint8_t { kData, kMatrices, kBiases, kHidden };

  Cell cell = Cell::kTanh;

  int state_count() const { return cell == Cell::kLstm ? 2 : 1; }
  int gate_count() const { return cell == Cell::kLstm ? 4 : cell == Cell::kGru ? 3 : 1; }
  double flops(std::span<const TensorType> in, std::span<const TensorType> /*out*/) const override {
    return 2.0 * in[kData].shape[0] * in[kData].shape[1] * in[kMatrices].shape[0];
  }
};

// Data, matrices, biases and first states give the output, the last states and perhaps a record.
struct Recurrent final : RecurrentLayer {
  bool keeps_record = false;
  std::string describe() const override {
    return fmt::format("recurrent layer of cell {}{}", static_cast<int>(cell),
                       keeps_record ? ", recorded" : "");
  }
};

// The inputs of a Recurrent, its output and record, and the gradients of its output and last
// states, give the gradients of those inputs and a spent record.
struct RecurrentGradient final : RecurrentLayer {
  bool of_parameters = true;  // otherwise their gradients are unspecified
  std::string describe() const override {
    return fmt::format("gradient of a recurrent layer of cell {}{}", static_cast<int>(cell),
                       of_parameters ? "" : ", not of its parameters");
  }
  double flops(std::span<const TensorType> in, std::span<const TensorType> out) const override {
    return (of_parameters ? 2 : 1) * RecurrentLayer::flops(in, out);
  }
};

}  // namespace moxie::prim

// One recurrent layer: unrolled over time, or as the primitive that a GPU has for it.
#pragma once

#include <optional>

#include "backend/recurrent.h"
#include "ops/value.h"

namespace moxie {

// What one step computes.
struct Cell {
  using Kind = prim::RecurrentLayer::Cell;

  // Bounds on an LSTM's memory.
  struct Clipping {
    double low;
    double high;
    bool replaces_nan;  // by `low`
  };

  Kind kind = Kind::kTanh;
  std::optional<Clipping> clipping;

  // In the weights' rows, an LSTM's are input, forget, candidate and output; a GRU's are reset,
  // update and candidate.
  int64_t gate_count() const { return kind == Kind::kLstm ? 4 : kind == Kind::kGru ? 3 : 1; }
};

// Each matrix has one row for each of its outputs.
struct CellParameters {
  Value input_weights;
  Value hidden_weights;
  Value projection;  // may be absent
  Value input_bias;
  Value hidden_bias;
};

// One row for each example.
struct CellState {
  Value hidden;
  Value memory;  // absent unless the cell is an LSTM
};

// Time steps one after another, each with one row for each example.
struct Sequence {
  Value rows;
  int64_t steps = 0;  // at least 1
  Value is_valid;     // a column, 0 in rows past their example's end; absent if there are none
};

// Returns the hidden state for each row of the sequence, or 0 where that is not valid, and advances
// `state` to the end.
Value unroll(const Cell& cell, const CellParameters& parameters, const Sequence& sequence,
             bool reversed, CellState& state);

// A layer in all its directions, of a cell without clipping or projection, on a GPU. The operands
// and results are those of prim::Recurrent, without a record.
Values run_layer_at_once(Cell::Kind kind, const Values& operands);

}  // namespace moxie

// How threads find their elements: the host's halves of walk.cuh and team.cuh.
#pragma once

#include <span>
#include <vector>

#include "backend/cuda/kernels/launches.h"
#include "backend/walking_order.h"

namespace moxie::cuda {

// Numbers the positions that several operands share. Neighbouring axes along which every operand is
// evenly spaced count as one.
struct Walk {
  struct Axis {
    int64_t extent;
    std::vector<int64_t> strides;  // of each operand

    // A bit for each operand whose stride is 0.
    int64_t still_operands() const;
  };

  // `order` lists the axes to walk, from the outermost to the innermost.
  Walk(std::span<const Layout> operands, const Dims& order);

  int64_t count() const;
  // A bound on the numbers of positions and the operands' offsets.
  int64_t reach() const;
  // The most neighbours, a power of 2 up to `widest`, that each operand repeats or holds in an
  // aligned vector, given that its first element is aligned.
  int64_t vector_width(int64_t widest) const;
  // The walk along only the axes that move an operand, or only the others.
  Walk along(int operand, bool moves) const;

  // Defines the type `name`, and passes a member of it. `is_hot` compiles a low rank in.
  void pass_to(Call& call, std::string_view name, bool is_hot = false) const;

  std::vector<Axis> axes;  // the innermost first; there is at least one
};

// How many elements make 16 bytes, but at most 8.
int64_t widest_vector(DType dtype);

// Shares lines of elements out to teams of threads, each within one block.
struct Teams {
  // Neighbours in memory belong to one line if `are_rows`, and otherwise to neighbouring lines.
  Teams(const Gpu& gpu, int64_t lines, int64_t length, bool are_rows);

  void pass_to(Call& call) const;
  // A team for each of `parts` parts of each line; blockIdx.y is the part.
  Grid grid(int64_t parts = 1) const;

  int64_t lanes = 1;     // the threads of a team
  int64_t per_block;     // teams
  int64_t spacing;       // between the threads of a team
  int64_t blocks;        // for whole lines
  int64_t useful_parts;  // of a line, to keep the GPU busy
};

}  // namespace moxie::cuda

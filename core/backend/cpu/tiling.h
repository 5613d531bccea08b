// The one iterator behind copies, maps and reductions. It deals with strides and broadcasting, so
// that the loops that compute need only handle contiguous runs.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "backend/expression.h"
#include "backend/layout.h"
#include "base/function_ref.h"

namespace moxie::cpu {

// In bytes.
struct TileStrides {
  int64_t row = 0;
  int64_t column = 0;
};

struct Tile {
  int64_t rows = 0;
  int64_t columns = 0;
  std::array<int64_t, Expression::kMaxOperands>
      offsets;  // of each operand's first element, in bytes

  int64_t size() const { return rows * columns; }
};

// Cuts operands of one shape into small two-dimensional tiles. Neighbouring axes along which every
// operand is evenly spaced count as one; the last two that remain are the rows and the columns.
class Tiling {
 public:
  // `order` lists the axes from the outermost to the innermost.
  Tiling(std::span<const Layout> operands, const Dims& order, int64_t max_size,
         int64_t max_columns);

  int64_t tile_count() const { return counts_.product(); }
  int64_t largest_tile() const { return rows_ * columns_; }
  TileStrides strides(int operand) const;
  // Whether each tile of the operand is one run of elements of this size.
  bool is_contiguous(int operand, int64_t element_size) const;

  // Tiles come in this many equal slabs along the outermost axis.
  int64_t slab_count() const { return counts_[0]; }
  bool is_repeated_across_slabs(int operand) const { return strides_[operand][0] == 0; }

  void for_each(int64_t first, int64_t last, FunctionRef<void(const Tile&)> visit) const;

 private:
  Dims extents_;
  Dims counts_;                // of tiles along each axis
  std::vector<Dims> strides_;  // of each operand, in bytes
  int64_t rows_;
  int64_t columns_;
};

}  // namespace moxie::cpu

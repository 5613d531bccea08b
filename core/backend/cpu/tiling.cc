#include "backend/cpu/tiling.h"

namespace moxie::cpu {

Tiling::Tiling(std::span<const Layout> operands, const Dims& order, int64_t max_size,
               int64_t max_columns)
    : strides_(operands.size()) {
  for (const int64_t axis : order) {
    const int64_t extent = operands[0].shape[axis];
    if (extent == 1) continue;
    const auto stride_of = [&](size_t i) {
      return operands[i].strides[axis] * size_of(operands[i].dtype);
    };
    bool joins = !extents_.empty();
    for (size_t i = 0; i < operands.size() && joins; ++i) {
      joins = strides_[i].back() == stride_of(i) * extent;
    }
    if (!joins) {
      extents_.push_back(1);
      for (Dims& strides : strides_) strides.push_back(0);
    }
    extents_.back() *= extent;
    for (size_t i = 0; i < operands.size(); ++i) strides_[i].back() = stride_of(i);
  }
  while (extents_.size() < 2) {
    extents_.insert(0, 1);
    for (Dims& strides : strides_) strides.insert(0, 0);
  }

  const int row_axis = extents_.size() - 2;
  columns_ = std::min(extents_.back(), max_columns);
  rows_ = std::clamp<int64_t>(max_size / columns_, 1, extents_[row_axis]);
  counts_ = extents_;
  counts_[row_axis] = ceil_div(extents_[row_axis], rows_);
  counts_.back() = ceil_div(extents_.back(), columns_);
}

TileStrides Tiling::strides(int operand) const {
  const Dims& strides = strides_[operand];
  return {strides[strides.size() - 2], strides.back()};
}

bool Tiling::is_contiguous(int operand, int64_t element_size) const {
  const auto [row, column] = strides(operand);
  return (columns_ == 1 || column == element_size) &&
         (rows_ == 1 || row == columns_ * element_size);
}

void Tiling::for_each(int64_t first, int64_t last, FunctionRef<void(const Tile&)> visit) const {
  const int rank = extents_.size();
  std::array<int64_t, kMaxRank> index;
  std::fill_n(index.begin(), rank, 0);
  for (int64_t rest = first, axis = rank - 1; rest > 0; --axis) {
    index[axis] = rest % counts_[axis];
    rest /= counts_[axis];
  }
  Tile tile;
  for (int64_t number = first; number < last; ++number) {
    const int64_t row = index[rank - 2] * rows_;
    const int64_t column = index[rank - 1] * columns_;
    tile.rows = std::min(rows_, extents_[rank - 2] - row);
    tile.columns = std::min(columns_, extents_[rank - 1] - column);
    for (size_t i = 0; i < strides_.size(); ++i) {
      const Dims& strides = strides_[i];
      int64_t offset = row * strides[rank - 2] + column * strides[rank - 1];
      for (int axis = 0; axis < rank - 2; ++axis) offset += index[axis] * strides[axis];
      tile.offsets[i] = offset;
    }
    visit(tile);
    for (int axis = rank - 1; axis >= 0 && ++index[axis] == counts_[axis]; --axis) index[axis] = 0;
  }
}

}  // namespace moxie::cpu

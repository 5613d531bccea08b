#include "backend/cuda/kernels/walk.h"

#include <cstdlib>

namespace moxie::cuda {
namespace {

constexpr int kUsualRank = 6;
constexpr int64_t kBlocksPerMultiprocessor = 4;
// Of columns, so that a warp reads whole sectors.
constexpr int64_t kFewestNeighbours = 8;
constexpr int64_t kFewestElementsPerLane = 4;
constexpr int64_t kFewestElementsPerLaneOfPart = 16;

}  // namespace

int64_t Walk::Axis::still_operands() const {
  int64_t bits = 0;
  for (size_t i = 0; i < strides.size(); ++i) bits |= int64_t{strides[i] == 0} << i;
  return bits;
}

Walk::Walk(std::span<const Layout> operands, const Dims& order) {
  for (int i = order.size() - 1; i >= 0; --i) {
    Axis axis{operands[0].shape[order[i]], {}};
    if (axis.extent == 1) continue;
    for (const Layout& operand : operands) axis.strides.push_back(operand.strides[order[i]]);
    const auto continues = [&](int64_t inner, int64_t outer) {
      return inner * axes.back().extent == outer;
    };
    if (!axes.empty() && std::ranges::equal(axes.back().strides, axis.strides, continues)) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(std::move(axis));
    }
  }
  if (axes.empty()) axes.push_back({1, std::vector<int64_t>(operands.size())});
}

int64_t Walk::count() const {
  int64_t count = 1;
  for (const Axis& axis : axes) count = checked_multiply(count, axis.extent);
  return count;
}

int64_t Walk::reach() const {
  int64_t reach = count();
  for (size_t i = 0; i < axes[0].strides.size(); ++i) {
    int64_t farthest = 0;
    for (const Axis& axis : axes) farthest += (axis.extent - 1) * std::abs(axis.strides[i]);
    reach = std::max(reach, farthest);
  }
  return reach;
}

int64_t Walk::vector_width(int64_t widest) const {
  int64_t multiples = widest | axes[0].extent;
  for (size_t i = 0; i < axes[0].strides.size(); ++i) {
    if (axes[0].strides[i] == 0) continue;
    if (axes[0].strides[i] != 1) return 1;
    for (const Axis& axis : std::span(axes).subspan(1)) multiples |= axis.strides[i];
  }
  return multiples & -multiples;
}

Walk Walk::along(int operand, bool moves) const {
  Walk part = *this;
  std::erase_if(part.axes, [&](const Axis& axis) { return (axis.strides[operand] != 0) != moves; });
  if (part.axes.empty()) part.axes.push_back({1, std::vector<int64_t>(axes[0].strides.size())});
  return part;
}

void Walk::pass_to(Call& call, std::string_view name, bool is_hot) const {
  const auto rank = static_cast<int>(axes.size());
  const int room = is_hot && rank <= 2 ? rank : rank <= kUsualRank ? kUsualRank : kMaxRank;
  call.code("#include \"walk.cuh\"");
  call.type(name, fmt::format("Walk<{}, {}>", room, axes[0].strides.size())).pass(count(), rank);
  for (int i = 0; i < room; ++i) {
    const Axis& axis = axes[std::min(i, rank - 1)];
    call.pass(Divisor{axis.extent});
    for (const int64_t stride : axis.strides) call.pass(stride);
  }
}

int64_t widest_vector(DType dtype) { return std::min<int64_t>(16 / size_of(dtype), 8); }

Teams::Teams(const Gpu& gpu, int64_t lines, int64_t length, bool are_rows) {
  const int64_t busy_blocks = gpu.multiprocessors() * kBlocksPerMultiprocessor;
  const int64_t all_lines = power_of_two_from(lines);
  const int64_t most_lanes = kThreads / (are_rows ? 1 : std::min(all_lines, kFewestNeighbours));
  if (are_rows) lanes = std::min(kFewestNeighbours, power_of_two_from(length));
  while (lanes < most_lanes && length >= 2 * lanes * kFewestElementsPerLane &&
         (lines * lanes < 2 * busy_blocks * kThreads || (are_rows && lanes < kWarp))) {
    lanes *= 2;
  }
  per_block = std::clamp(all_lines, ceil_div(kWarp, lanes), kThreads / lanes);
  spacing = are_rows ? 1 : per_block;
  blocks = ceil_div(lines, per_block);
  useful_parts = std::max<int64_t>(
      1, std::min(busy_blocks / blocks, length / (lanes * kFewestElementsPerLaneOfPart)));
}

void Teams::pass_to(Call& call) const {
  call.pass(std::countr_zero(static_cast<uint64_t>(lanes)),
            std::countr_zero(static_cast<uint64_t>(spacing)));
}

Grid Teams::grid(int64_t parts) const {
  Grid grid = grid_of(checked_multiply(blocks, kThreads));
  grid.blocks[1] = parts;
  grid.threads[0] = per_block * lanes;
  return grid;
}

}  // namespace moxie::cuda

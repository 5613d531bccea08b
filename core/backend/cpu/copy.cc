// The kernels that only move data: copies between layouts, and assembling a tensor from parts.
#include "backend/cpu/copy.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/evaluator.h"
#include "backend/cpu/map.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 16384;
// A transposition goes in squares, whose cache lines on both sides stay in L1.
constexpr int64_t kSquareSide = 64;
constexpr int64_t kShortestRun = 8;

// The axis along which the elements lie closest, or -1 if they are all the same one.
int innermost_axis(const Layout& layout) {
  const Dims order = layout.order();
  for (int i = order.size() - 1; i >= 0; --i) {
    if (layout.strides[order[i]] != 0) return static_cast<int>(order[i]);
  }
  return -1;
}

Tiling tile_copy(const Layout& from, const Layout& to) {
  const Layout operands[] = {from, to};
  const int read_axis = innermost_axis(from);
  const int write_axis = innermost_axis(to);
  if (read_axis < 0 || read_axis == write_axis || from.strides[write_axis] == 0) {
    return {operands, to.order(), kElementsPerTask, kElementsPerTask};
  }
  // The inner loop writes neighbours, unless there are so few that it had better read them.
  Dims order = from.order();
  if (to.shape[write_axis] < kShortestRun)
    return {operands, order, kElementsPerTask, kElementsPerTask};
  order.erase(std::ranges::find(order, write_axis) - order.begin());
  order.push_back(write_axis);
  return {operands, order, kSquareSide * kSquareSide, kSquareSide};
}

class CopyKernel final : public Kernel {
 public:
  CopyKernel(const Layout& from, const Layout& to)
      : tiling_(tile_copy(from, to)),
        move_(mover(from.dtype, to.dtype)),
        tasks_(
            task_count(tiling_.tile_count(), ceil_div(kElementsPerTask, tiling_.largest_tile()))) {}

  void copy(const std::byte* from, std::byte* to) const {
    parallel_for(tiling_.tile_count(), tasks_, [&](int64_t first, int64_t last, int) {
      tiling_.for_each(first, last, [&](const Tile& tile) {
        move_(to + tile.offsets[1], tiling_.strides(1), from + tile.offsets[0], tiling_.strides(0),
              tile.rows, tile.columns);
      });
    });
  }

  void run(const KernelArguments& arguments) const override {
    copy(arguments.inputs[0], arguments.outputs[0]);
  }
  std::string name() const override { return "copy"; }

 private:
  Tiling tiling_;
  Mover move_;
  int tasks_;
};

class AssembleKernel final : public Kernel {
 public:
  AssembleKernel(const prim::Assemble& assemble, std::span<const Layout> parts,
                 const Layout& whole) {
    if (assemble.background) {
      mover(DType::kFloat64, whole.dtype)(
          background_, {}, reinterpret_cast<const std::byte*>(&*assemble.background), {}, 1, 1);
      fill_.emplace(Layout::row_major({{}, whole.dtype}).broadcast_to(whole.shape), whole);
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto [place, offset] = assemble.regions[i].within(whole, parts[i].shape);
      parts_.emplace_back(CopyKernel(parts[i], place), offset * size_of(whole.dtype));
    }
  }

  void run(const KernelArguments& arguments) const override {
    if (fill_) fill_->copy(background_, arguments.outputs[0]);
    for (size_t i = 0; i < parts_.size(); ++i) {
      parts_[i].first.copy(arguments.inputs[i], arguments.outputs[0] + parts_[i].second);
    }
  }
  std::string name() const override { return "assemble"; }

 private:
  alignas(8) std::byte background_[8]{};
  std::optional<CopyKernel> fill_;
  std::vector<std::pair<CopyKernel, int64_t>> parts_;
};

void plan_assemble(const prim::Assemble& assemble, KernelPlan& plan) {
  Layout& whole = plan.outputs[0];
  if (!plan.prefer_row_major)
    whole = Layout::dense(whole, walking_order(plan.inputs, whole.shape.rank()));
  plan.kernel = std::make_shared<AssembleKernel>(assemble, plan.inputs, whole);
}

const Implement<prim::Assemble> assemble(plan_assemble);

}  // namespace

KernelPtr make_embedding(const Layout& part, const prim::Region& region, const Layout& whole,
                         double background) {
  prim::Assemble embedding;
  embedding.regions = {region};
  embedding.background = background;
  return std::make_shared<AssembleKernel>(embedding, std::span(&part, 1), whole);
}

KernelPtr make_copy(const Layout& from, const Layout& to) {
  if (from.dtype == to.dtype) return std::make_shared<CopyKernel>(from, to);
  Expression identity;
  identity.results = {identity.input(0)};
  identity.compute_type = compute_type(from.dtype, to.dtype);
  const Layout operands[] = {from, to};
  return make_map(std::move(identity), operands, to.order());
}

}  // namespace moxie::cpu

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/evaluator.h"
#include "base/parallel.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kTotalSize = 8;  // an accumulator is an int64 or a float64
constexpr int64_t kTotalsPerTask = 32768;

// Walks the inputs in their own order, folding tiles into accumulators that lie as the outputs do.
class ReduceKernel final : public Kernel {
 public:
  // `operands` are the inputs and then the accumulators, broadcast to the whole shape.
  ReduceKernel(const prim::Reduce& reduce, std::span<const Layout> operands, const Dims& order,
               std::span<const Layout> outputs)
      : tiling_(operands, order, kTileElements, kTileElements),
        evaluator_(reduce.expression, operands, tiling_),
        totals_operand_(operands.size() - 1),
        total_count_(outputs[0].shape.count()),
        identity_(identity_of(reduce.reduction)),
        initialize_(mover(DType::kFloat64, operands.back().dtype)),
        fold_(reduction_loop(reduce.reduction, reduce.expression.compute_type)),
        merge_(reduction_loop(reduce.reduction, operands.back().dtype)),
        tasks_(evaluator_.task_count(tiling_)) {
    for (const Layout& output : outputs) {
      stores_.push_back({mover(operands.back().dtype, output.dtype), size_of(output.dtype)});
    }
    // Tasks get accumulators of their own if those are few, and otherwise slabs that share none.
    if (total_count_ * tasks_ * 8 <= reduce.shape.count()) {
      sets_ = tasks_;
      units_ = tiling_.tile_count();
    } else {
      units_ = tiling_.is_repeated_across_slabs(totals_operand_) ? 1 : tiling_.slab_count();
      tasks_ = static_cast<int>(std::min<int64_t>(tasks_, units_));
    }
  }

  void run(const KernelArguments& arguments) const override {
    const int result_count = stores_.size();
    const auto totals = [&](int set, int result) {
      return arguments.scratch + (set * result_count + result) * totals_bytes();
    };
    const int small_tasks = task_count(total_count_, kTotalsPerTask);
    parallel_for(total_count_, small_tasks, [&](int64_t first, int64_t last, int) {
      initialize_(totals(0, 0) + first * kTotalSize, {totals_bytes(), kTotalSize},
                  reinterpret_cast<const std::byte*>(&identity_), {}, sets_ * result_count,
                  last - first);
    });

    const int64_t tiles_per_unit = tiling_.tile_count() / units_;
    const TileStrides strides = tiling_.strides(totals_operand_);
    parallel_for(units_, tasks_, [&](int64_t first, int64_t last, int task) {
      Evaluator::Pass pass(evaluator_, arguments.inputs,
                           totals(sets_, 0) + task * evaluator_.scratch_bytes());
      tiling_.for_each(first * tiles_per_unit, last * tiles_per_unit, [&](const Tile& tile) {
        pass.evaluate(tile);
        for (int i = 0; i < result_count; ++i) {
          fold_(totals(task % sets_, i) + tile.offsets[totals_operand_], strides.row / kTotalSize,
                strides.column == 0, pass.result(i), tile.rows, tile.columns);
        }
      });
    });

    parallel_for(total_count_, small_tasks, [&](int64_t first, int64_t last, int) {
      for (int i = 0; i < result_count; ++i) {
        std::byte* const merged = totals(0, i) + first * kTotalSize;
        for (int set = 1; set < sets_; ++set) {
          merge_(merged, 0, false, totals(set, i) + first * kTotalSize, 1, last - first);
        }
        const auto& [store, size] = stores_[i];
        store(arguments.outputs[i] + first * size, {0, size}, merged, {0, kTotalSize}, 1,
              last - first);
      }
    });
  }

  std::string name() const override { return "reduce " + format_as(evaluator_.expression()); }

  int64_t scratch_bytes() const override {
    return sets_ * std::ssize(stores_) * totals_bytes() + tasks_ * evaluator_.scratch_bytes();
  }

 private:
  struct Store {
    Mover move;
    int64_t element_size;
  };

  int64_t totals_bytes() const {
    return round_up(checked_multiply(total_count_, kTotalSize), kBufferAlignment);
  }

  Tiling tiling_;
  Evaluator evaluator_;
  int totals_operand_;
  int64_t total_count_;
  double identity_;
  Mover initialize_;
  ReductionLoop fold_;
  ReductionLoop merge_;
  std::vector<Store> stores_;
  int tasks_;
  int sets_ = 1;       // of accumulators
  int64_t units_ = 1;  // the equal runs of tiles that tasks share out
};

void plan_reduce(const prim::Reduce& reduce, KernelPlan& plan) {
  std::vector<Layout> operands;
  for (const Layout& input : plan.inputs) operands.push_back(input.broadcast_to(reduce.shape));
  const Dims order = walking_order(operands, reduce.shape.rank());
  for (Layout& output : plan.outputs) output = Layout::dense(output, order);
  Layout totals = plan.outputs[0].broadcast_to(reduce.shape);
  totals.dtype = is_floating(reduce.expression.compute_type) ? DType::kFloat64 : DType::kInt64;
  operands.push_back(totals);
  plan.kernel = std::make_shared<ReduceKernel>(reduce, operands, order, plan.outputs);
}

const Implement<prim::Reduce> reduce(plan_reduce);

}  // namespace
}  // namespace moxie::cpu

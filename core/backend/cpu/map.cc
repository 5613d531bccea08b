#include "backend/cpu/map.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/evaluator.h"
#include "base/parallel.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kBytesThatLeaveTheCache = 24 << 20;

class MapKernel final : public Kernel {
 public:
  MapKernel(Expression expression, std::span<const Layout> operands, const Dims& order)
      : tiling_(operands, order, kTileElements, kTileElements),
        first_output_(operands.size() - expression.results.size()),
        element_size_(size_of(expression.compute_type)),
        evaluator_(std::move(expression), operands, tiling_),
        tasks_(evaluator_.task_count(tiling_)) {
    const auto& [instructions, results, type] = evaluator_.expression();
    for (int i = 0; i < std::ssize(results); ++i) {
      const DType dtype = operands[first_output_ + i].dtype;
      stores_[i] = mover(type, dtype);
      // Any earlier instruction could overwrite an input that is still needed.
      if (results[i] + 1 == std::ssize(instructions) && arity(instructions.back().function) > 0 &&
          dtype == type && tiling_.is_contiguous(first_output_ + i, element_size_)) {
        direct_output_ = i;
      }
    }
    is_large_ = operands.back().bytes() >= kBytesThatLeaveTheCache;
  }

  void run(const KernelArguments& arguments) const override {
    const auto output_count = static_cast<int>(evaluator_.expression().results.size());
    // What is overwritten in place has just been read, and so is in the cache anyway.
    const bool streams = is_large_ && direct_output_ >= 0 &&
                         std::count(arguments.inputs, arguments.inputs + first_output_,
                                    arguments.outputs[direct_output_]) == 0;
    parallel_for(tiling_.tile_count(), tasks_, [&](int64_t first, int64_t last, int task) {
      Evaluator::Pass pass(evaluator_, arguments.inputs,
                           arguments.scratch + task * evaluator_.scratch_bytes());
      alignas(kBufferAlignment) std::byte results[2][kTileElements * sizeof(double)];
      std::byte* filling = results[0];
      std::byte* draining = results[1];
      tiling_.for_each(first, last, [&](const Tile& tile) {
        const auto output = [&](int i) {
          return arguments.outputs[i] + tile.offsets[first_output_ + i];
        };
        if (streams) {
          std::swap(filling, draining);
          pass.evaluate(tile, filling);
          pass.stream_later(output(direct_output_), filling, tile.size() * element_size_);
        } else {
          pass.evaluate(tile, direct_output_ >= 0 ? output(direct_output_) : nullptr);
        }
        for (int i = 0; i < output_count; ++i) {
          if (i == direct_output_) continue;
          stores_[i](output(i), tiling_.strides(first_output_ + i), pass.result(i),
                     {tile.columns * element_size_, element_size_}, tile.rows, tile.columns);
        }
      });
      if (streams) pass.stream_rest();
    });
  }

  std::string name() const override { return "map " + format_as(evaluator_.expression()); }
  int64_t scratch_bytes() const override { return tasks_ * evaluator_.scratch_bytes(); }

 private:
  Tiling tiling_;
  int first_output_;
  int64_t element_size_;
  Evaluator evaluator_;
  int tasks_;
  std::array<Mover, Expression::kMaxOperands> stores_{};
  int direct_output_ = -1;  // the one that the last instruction writes itself
  bool is_large_;
};

void plan_map(const prim::Map& map, KernelPlan& plan) {
  const Shape shape = plan.outputs[0].shape;
  std::vector<Layout> operands;
  operands.reserve(plan.inputs.size() + plan.outputs.size());
  for (const Layout& input : plan.inputs) operands.push_back(input.broadcast_to(shape));
  const Dims order =
      plan.prefer_row_major ? Dims::range(shape.rank()) : walking_order(operands, shape.rank());
  for (Layout& output : plan.outputs) operands.push_back(output = Layout::dense(output, order));
  plan.kernel = make_map(map.expression, operands, order);

  // A result that is simply an input is read only when it is stored, after other results.
  const auto is_input = [&](int result) {
    return map.expression.instructions[result].function == Function::kInput;
  };
  if (std::ranges::any_of(map.expression.results, is_input)) return;
  for (int input = 0; input < std::ssize(plan.inputs); ++input) {
    for (int output = 0; output < std::ssize(plan.outputs); ++output) {
      if (operands[input] == plan.outputs[output]) plan.in_place.emplace_back(input, output);
    }
  }
}

const Implement<prim::Map> map(plan_map);

}  // namespace

KernelPtr make_map(Expression expression, std::span<const Layout> operands, const Dims& order) {
  return std::make_shared<MapKernel>(std::move(expression), operands, order);
}

}  // namespace moxie::cpu

#include "backend/cpu/evaluator.h"

#include "base/parallel.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

// Elements times instructions that repay handing work to another core.
constexpr int64_t kWorkPerTask = 32768;

}  // namespace

Dims walking_order(std::span<const Layout> inputs, int rank) {
  for (const Layout& input : inputs) {
    if (input.repeats_elements()) continue;
    if (const Dims order = input.order(); order != Dims::range(rank)) return order;
  }
  return Dims::range(rank);
}

Evaluator::Evaluator(Expression expression, std::span<const Layout> inputs, const Tiling& tiling)
    : expression_(std::move(expression)),
      steps_(expression_.instructions.size()),
      element_size_(size_of(expression_.compute_type)),
      largest_tile_(tiling.largest_tile()),
      // The extra line keeps registers from sharing cache sets.
      register_bytes_(round_up(largest_tile_ * element_size_, kBufferAlignment) +
                      kBufferAlignment) {
  const std::vector<Instruction>& instructions = expression_.instructions;
  const DType type = expression_.compute_type;
  std::array<int, Expression::kMaxInstructions> last_use{};
  for (int i = 0; i < std::ssize(instructions); ++i) {
    for (int k = 0; k < arity(instructions[i].function); ++k)
      last_use[instructions[i].operands[k]] = i;
  }
  for (const int result : expression_.results) last_use[result] = -1;

  // Inputs and constants keep their registers, since they may outlast a tile.
  std::vector<int64_t> spare;
  for (int i = 0; i < std::ssize(instructions); ++i) {
    const auto& [function, operands, constant] = instructions[i];
    Step& step = steps_[i];
    if (function == Function::kInput) {
      const DType given = inputs[operands[0]].dtype;
      if (given == type && tiling.is_contiguous(operands[0], element_size_)) continue;
      step.load = mover(given, type);
      step.strides = tiling.strides(operands[0]);
    } else if (function == Function::kConstant) {
      step.load = mover(DType::kFloat64, type);
    } else {
      step.loop = function_loop(function, type);
    }
    for (int k = 0; k < arity(function); ++k) {
      if (!steps_[operands[k]].loop || last_use[operands[k]] != i) continue;
      spare.push_back(steps_[operands[k]].register_offset);
      last_use[operands[k]] = -1;
    }
    if (step.loop && !spare.empty()) {
      step.register_offset = spare.back();
      spare.pop_back();
    } else {
      step.register_offset = register_count_++ * register_bytes_;
    }
  }
}

int Evaluator::task_count(const Tiling& tiling) const {
  return moxie::task_count(tiling.tile_count(),
                           ceil_div(kWorkPerTask, largest_tile_ * std::ssize(steps_)));
}

Evaluator::Pass::Pass(const Evaluator& evaluator, const std::byte* const* inputs,
                      std::byte* scratch)
    : evaluator_(evaluator), inputs_(inputs), scratch_(scratch) {
  for (size_t i = 0; i < evaluator.steps_.size(); ++i) {
    const Instruction& instruction = evaluator.expression_.instructions[i];
    if (instruction.function != Function::kConstant) continue;
    std::byte* const place = scratch + evaluator.steps_[i].register_offset;
    evaluator.steps_[i].load(place, {0, evaluator.element_size_},
                             reinterpret_cast<const std::byte*>(&instruction.constant), {}, 1,
                             evaluator.largest_tile_);
    values_[i] = place;
  }
}

void Evaluator::Pass::evaluate(const Tile& tile, std::byte* last_result) {
  const std::vector<Step>& steps = evaluator_.steps_;
  const int64_t size = evaluator_.element_size_;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto& [function, operands, constant] = evaluator_.expression_.instructions[i];
    const Step& step = steps[i];
    std::byte* place = scratch_ + step.register_offset;
    if (step.loop) {
      if (last_result && i + 1 == steps.size()) place = last_result;
      step.loop(place, values_[operands[0]], values_[operands[1]], values_[operands[2]],
                tile.size());
      values_[i] = place;
    } else if (function == Function::kInput) {
      const std::byte* const source = inputs_[operands[0]] + tile.offsets[operands[0]];
      values_[i] = step.load ? place : source;
      // A broadcast input, such as a bias, is often the same for tile after tile.
      Loaded& loaded = loaded_[operands[0]];
      if (!step.load ||
          (loaded.source == source && loaded.rows >= tile.rows && loaded.columns == tile.columns)) {
        continue;
      }
      step.load(place, {tile.columns * size, size}, source, step.strides, tile.rows, tile.columns);
      loaded = {source, tile.rows, tile.columns};
    }
  }
}

}  // namespace moxie::cpu

#include "backend/cpu/evaluator.h"

#include "base/parallel.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

// Elements times instructions that repay handing work to another core.
constexpr int64_t kWorkPerTask = 32768;
constexpr int64_t kTilesAhead = 2;

}  // namespace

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
  if (tiling.tile_count() > 1) plan_fetches(inputs);
}

// Otherwise memory would be idle while the functions run on what is in L1, and they while it works.
void Evaluator::plan_fetches(std::span<const Layout> inputs) {
  std::vector<int> streams;
  std::vector<Step*> functions;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Instruction& instruction = expression_.instructions[i];
    if (steps_[i].loop) functions.push_back(&steps_[i]);
    if (instruction.function != Function::kInput || steps_[i].load) continue;
    if (inputs[instruction.operands[0]].is_dense()) streams.push_back(instruction.operands[0]);
  }
  if (functions.empty()) return;
  bytes_streamed_per_function_ =
      round_up(ceil_div(largest_tile_ * element_size_, std::ssize(functions)), kBufferAlignment);
  if (streams.empty()) return;
  const int64_t parts = std::max<int64_t>(1, functions.size() / streams.size());
  const int64_t bytes = round_up(ceil_div(largest_tile_ * element_size_, parts), kBufferAlignment);
  for (size_t i = 0; i < std::min(functions.size(), parts * streams.size()); ++i) {
    functions[i]->fetches = streams[i / parts];
    functions[i]->fetch_offset = kTilesAhead * largest_tile_ * element_size_ + i % parts * bytes;
    functions[i]->fetch_bytes = bytes;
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
    values_[i] = nullptr;
    if (instruction.function == Function::kInput) loaded_[instruction.operands[0]] = {};
    if (instruction.function != Function::kConstant) continue;
    std::byte* const place = scratch + evaluator.steps_[i].register_offset;
    evaluator.steps_[i].load(place, {0, evaluator.element_size_},
                             reinterpret_cast<const std::byte*>(&instruction.constant), {}, 1,
                             evaluator.largest_tile_);
    values_[i] = place;
  }
}

void Evaluator::Pass::stream_part(int64_t bytes) {
  bytes = std::min(bytes, outflow_.bytes);
  stream(outflow_.to, outflow_.from, bytes);
  outflow_ = {outflow_.to + bytes, outflow_.from + bytes, outflow_.bytes - bytes};
}

void Evaluator::Pass::stream_later(std::byte* to, const std::byte* from, int64_t bytes) {
  if (outflow_.bytes > 0) stream_part(outflow_.bytes);
  outflow_ = {to, from, bytes};
}

void Evaluator::Pass::stream_rest() {
  stream_later(nullptr, nullptr, 0);
  finish_streaming();
}

void Evaluator::Pass::evaluate(const Tile& tile, std::byte* last_result) {
  const std::vector<Step>& steps = evaluator_.steps_;
  const int64_t size = evaluator_.element_size_;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto& [function, operands, constant] = evaluator_.expression_.instructions[i];
    const Step& step = steps[i];
    std::byte* place = scratch_ + step.register_offset;
    if (step.loop) {
      for (int64_t at = 0; at < step.fetch_bytes; at += kBufferAlignment) {
        __builtin_prefetch(inputs_[step.fetches] + tile.offsets[step.fetches] + step.fetch_offset +
                           at);
      }
      if (outflow_.bytes > 0) stream_part(evaluator_.bytes_streamed_per_function_);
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

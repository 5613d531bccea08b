#include "graph/passes/passes.h"

namespace moxie {
namespace {

int position_in(std::vector<int>& list, int value) {
  const auto position = static_cast<int>(std::ranges::find(list, value) - list.begin());
  if (position == std::ssize(list)) list.push_back(value);
  return position;
}

class Fuser {
 public:
  explicit Fuser(Trace& trace)
      : trace_(trace), uses_(trace.use_counts()), maker_(trace.types.size()) {}

  void run() {
    for (Trace::Step& step : trace_.steps) {
      if (const auto* map = step.primitive->as<prim::Map>()) {
        grow(step, *map, trace_.types[step.outputs[0]].shape);
        if (step.outputs.size() == 1) maker_[step.outputs[0]] = &step;
      } else if (const auto* reduce = step.primitive->as<prim::Reduce>()) {
        grow(step, *reduce, reduce->shape);
      }
    }
  }

 private:
  // Absorbing one input can make the step the last user of another, so this starts over each time.
  template <class P>
  void grow(Trace::Step& step, P primitive, const Shape& shape) {
    for (size_t i = 0; i < step.inputs.size();) {
      i = absorb(step, primitive.expression, shape, step.inputs[i]) ? 0 : i + 1;
    }
    step.primitive = share(std::move(primitive));
  }

  bool absorb(Trace::Step& step, Expression& outer, const Shape& shape, int value) {
    const Trace::Step* maker = maker_[value];
    if (!maker) return false;
    const Expression& inner = maker->primitive->as<prim::Map>()->expression;
    const TensorType& type = trace_.types[value];
    // No rounding may be skipped, and nothing but constants be computed more often than before.
    if (type.dtype != outer.compute_type || type.dtype != inner.compute_type) return false;
    if (!maker->inputs.empty() && (uses_[value] != 1 || type.shape.count() != shape.count())) {
      return false;
    }

    Expression fused;
    fused.compute_type = outer.compute_type;
    std::vector<int> inputs;
    const auto load = [&](int input) { return fused.input(position_in(inputs, input)); };
    std::vector<int> operands;
    for (const int input : maker->inputs) operands.push_back(load(input));
    const int result = fused.splice(inner, operands)[0];
    operands.clear();
    for (const int input : step.inputs) operands.push_back(input == value ? result : load(input));
    fused.results = fused.splice(outer, operands);
    if (inputs.size() + fused.results.size() > Expression::kMaxOperands ||
        fused.instructions.size() > Expression::kMaxInstructions) {
      return false;
    }

    for (const int input : maker->inputs) {
      if (std::ranges::find(step.inputs, input) != step.inputs.end()) --uses_[input];
    }
    step.inputs = std::move(inputs);
    outer = std::move(fused);
    return true;
  }

  Trace& trace_;
  std::vector<int> uses_;
  std::vector<const Trace::Step*> maker_;  // for the only result of an elementwise step
};

}  // namespace

void fuse_elementwise(Trace& trace) { Fuser(trace).run(); }

}  // namespace moxie

#include "ops/value.h"

#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

thread_local Tracer* current_tracer = nullptr;
// Under the outermost tracer. A body may loop over an extent, which costs a file nothing to state.
thread_local int64_t steps_taken = 0;

bool is_empty(const TensorType& type) { return type.shape.contains(0); }

}  // namespace

Value Backward::gradient(size_t output) const {
  return output_gradients[output] ? output_gradients[output] : full(outputs[output].type(), 0);
}

Tracer::Scope::Scope(Tracer& tracer) : previous_(std::exchange(current_tracer, &tracer)) {
  if (!previous_) steps_taken = 0;
}

Tracer::Scope::~Scope() { current_tracer = previous_; }

Tracer& Tracer::current() {
  MOXIE_REQUIRE(current_tracer, "a Value was used outside the call or graph that it belongs to");
  return *current_tracer;
}

Values AbstractTracer::apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
                             std::span<const TensorType> outputs) {
  std::vector<TensorType> input_types;
  for (const Value& input : inputs) input_types.push_back(input.type());
  flops_ += primitive->flops(input_types, outputs);
  Values results;
  for (const TensorType& type : outputs) results.push_back(Value::abstract(type));
  return results;
}

Tracer::RandomStream AbstractTracer::random_stream() {
  return {Value::abstract({{2}, DType::kInt64})};
}

Values apply(const PrimitivePtr& primitive, const Values& inputs,
             const std::vector<TensorType>& outputs, GradientRule rule) {
  // Checking the size here lets everything downstream multiply extents without care.
  for (const TensorType& type : outputs) type.bytes();
  const bool is_fill = inputs.empty() && primitive->as<prim::Map>();
  if (!is_fill && (std::ranges::any_of(inputs, is_empty, &Value::type) || is_empty(outputs[0]))) {
    Values zeros;
    for (const TensorType& type : outputs) zeros.push_back(full(type, 0));
    return zeros;
  }
  Tracer& tracer = Tracer::current();
  require_within(Limit::kSteps, ++steps_taken);
  // A view or a fused result needs no memory, but the work on it grows with its size all the same.
  for (const TensorType& type : outputs) {
    if (type.bytes() > limit_value(Limit::kArrayBytes) && !dynamic_cast<AbstractTracer*>(&tracer)) {
      require_within(Limit::kArrayBytes, type.bytes());
    }
  }
  Values results = tracer.apply(primitive, inputs, outputs);
  if (auto* tape = tracer.tape(); tape && rule) tape->push_back({inputs, results, std::move(rule)});
  return results;
}

Value stop_gradient(const Value& value) {
  if (!Tracer::current().tape()) return value;
  return apply(share(prim::Reshape{}), {value}, {value.type()})[0];
}

Values with_gradient(Derivation derivation) {
  auto* tape = Tracer::current().tape();
  if (!tape) return std::move(derivation.outputs);
  for (Value& output : derivation.outputs) output = stop_gradient(output);
  return tape->emplace_back(std::move(derivation)).outputs;
}

}  // namespace moxie

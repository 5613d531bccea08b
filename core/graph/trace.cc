#include "graph/trace.h"

#include <utility>

#include "ops/host_call.h"

namespace moxie {
namespace {

struct RecordedBody : Value::Body {
  int number;
  int step;  // the one that made it, or -1
  bool is_stable;
};

const RecordedBody& body_of(const Value& value) {
  return *static_cast<const RecordedBody*>(value.body());
}

}  // namespace

std::vector<int> Trace::use_counts() const {
  std::vector<int> counts(types.size());
  std::vector<const Step*> last_user(types.size());
  for (const Step& step : steps) {
    for (const int input : step.inputs) {
      if (std::exchange(last_user[input], &step) != &step) ++counts[input];
    }
  }
  for (const Write& write : writes) ++counts[write.value];
  return counts;
}

Value Recorder::add_value(const TensorType& type, bool is_stable, int step) {
  const auto number = static_cast<int>(trace_.types.size());
  trace_.types.push_back(type);
  origins_.push_back(nullptr);
  return Value(std::make_shared<const RecordedBody>(RecordedBody{{type}, number, step, is_stable}));
}

Value Recorder::add_slot(const TensorType& type, bool is_stable) {
  Value value = add_value(type, is_stable, -1);
  trace_.slots.push_back({body_of(value).number, is_stable});
  return value;
}

void Recorder::write(int slot, const Value& value, Phase phase) {
  const int number = body_of(value).number;
  if (number != trace_.slots[slot].value) trace_.writes.push_back({slot, number, phase});
}

const std::string& Recorder::label_of(const Value& value) const {
  const int step = body_of(value).step;
  return step < 0 ? label_ : trace_.steps[step].label;
}

const Primitive* Recorder::origin_of(const Value& value) const {
  return origins_[body_of(value).number];
}

bool Recorder::is_stable(const Value& value) { return body_of(value).is_stable; }

std::vector<Derivation> Recorder::take_tape() {
  is_taping_ = false;
  return std::exchange(tape_, {});
}

Values Recorder::apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
                       std::span<const TensorType> outputs) {
  Trace::Step step{primitive, {}, {}, label_};
  for (const Value& input : inputs) step.inputs.push_back(body_of(input).number);
  const bool stable = std::ranges::all_of(inputs, is_stable) && !primitive->as<HostCall>();
  Values results;
  for (const TensorType& type : outputs) {
    results.push_back(add_value(type, stable, trace_.steps.size()));
    step.outputs.push_back(body_of(results.back()).number);
    origins_.back() = primitive->as<prim::View>() ? origin_of(inputs[0]) : primitive.get();
  }
  trace_.steps.push_back(std::move(step));
  return results;
}

Tracer::RandomStream Recorder::random_stream() {
  if (!random_key_) {
    random_key_ = add_value({{2}, DType::kInt64}, false, -1);
    trace_.random_key = body_of(random_key_).number;
  }
  return {random_key_, trace_.random_streams++};
}

}  // namespace moxie

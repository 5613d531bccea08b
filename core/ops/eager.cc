#include "ops/eager.h"

#include "backend/backend.h"
#include "base/random.h"
#include "ops/registry.h"

namespace moxie {
namespace {

// Elements in storage. Unlike an Array's, they may lie in any order.
struct Location {
  std::shared_ptr<Storage> storage;
  int64_t byte_offset = 0;
};

struct ArrayBody : Value::Body {
  Layout layout;
  Location location;
};

const ArrayBody& body_of(const Value& value) {
  return *static_cast<const ArrayBody*>(value.body());
}

Value make_value(const Layout& layout, Location location) {
  return Value(std::make_shared<const ArrayBody>(ArrayBody{{layout}, layout, std::move(location)}));
}

Location location_of(const Array& array) { return {array.storage(), array.byte_offset()}; }

// Hands each primitive to the engine as soon as the body asks for it.
class EagerTracer final : public Tracer {
 public:
  EagerTracer(const Device& device, bool is_training)
      : Tracer(is_training), device_(device), backend_(backend_for(device)) {}

  static Value wrap(const Array& array) {
    return make_value(Layout::row_major(array.type()), location_of(array));
  }

  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override {
    if (const auto* view = primitive->as<prim::View>()) return {look(*view, inputs[0], outputs[0])};
    if (outputs[0].shape.contains(0)) return {wrap(Array(outputs[0], device_))};
    KernelPlan plan;
    for (const Value& input : inputs) plan.inputs.push_back(body_of(input).layout);
    for (const TensorType& output : outputs) plan.outputs.push_back(Layout::row_major(output));
    plan.prefer_row_major = true;
    plan.is_stable.resize(inputs.size());
    backend_.plan(*primitive, plan);

    std::vector<Location> operands;
    operands.reserve(inputs.size() + outputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const ArrayBody& given = body_of(inputs[i]);
      operands.push_back(given.location);
      for (const Conversion& conversion : backend_.conversions(plan, i, given.layout)) {
        operands.back() = convert(conversion, operands.back());
      }
    }
    Values results;
    for (const Layout& layout : plan.outputs) {
      results.push_back(make_value(layout, operands.emplace_back(allocate(layout.bytes()))));
    }
    launch(std::move(plan.kernel), std::move(operands), inputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].dtype() != outputs[i].dtype) results[i] = to_row_major(results[i], outputs[i]);
    }
    return results;
  }

  RandomStream random_stream() override {
    const RandomKey key = reserve_random_streams(device_, 1);
    const Array array({{2}, DType::kInt64});
    array.copy_from_host(&key, 2);
    return {wrap(array)};
  }

  // The value in an array that shares its storage with nothing that was given or returned before.
  Array release(const Value& value) {
    const ArrayBody& body = body_of(value);
    const auto& storage = body.location.storage;
    if (body.layout.is_row_major() && storage->size() == body.type.bytes() &&
        std::erase(fresh_, storage->id()) > 0) {
      return {storage, 0, body.type};
    }
    return body.type.shape.contains(0) ? Array(body.type, device_)
                                       : release(to_row_major(value, body.type));
  }

 private:
  Location allocate(int64_t bytes) {
    auto storage = std::make_shared<Storage>(device_, bytes);
    fresh_.push_back(storage->id());
    return {std::move(storage)};
  }

  void launch(KernelPtr kernel, std::vector<Location> operands, size_t input_count) const {
    std::vector<engine::Variable*> variables;
    variables.reserve(operands.size());
    for (const Location& operand : operands) variables.push_back(operand.storage.get());
    const std::span all(variables);
    engine::run({all.first(input_count), all.subspan(input_count)},
                [kernel = std::move(kernel), operands = std::move(operands), input_count,
                 device = device_] {
                  std::vector<std::byte*> pointers;
                  pointers.reserve(operands.size());
                  for (const auto& [storage, offset] : operands) {
                    pointers.push_back(storage->data() + offset);
                  }
                  const int64_t bytes = kernel->scratch_bytes();
                  const Buffer scratch = bytes > 0 ? Buffer(device, bytes) : Buffer();
                  kernel->run({pointers.data(), pointers.data() + input_count, scratch.data()});
                });
  }

  Location convert(const Conversion& conversion, const Location& source) {
    Location result = allocate(conversion.bytes);
    launch(conversion.kernel, {source, result}, 1);
    return result;
  }

  Value to_row_major(const Value& value, const TensorType& type) {
    const ArrayBody& body = body_of(value);
    const Layout layout = Layout::row_major(type);
    return make_value(layout, convert(backend_.conversion(body.layout, layout), body.location));
  }

  Value look(const prim::View& view, const Value& input, const TensorType& output) {
    const ArrayBody& body = body_of(input);
    const auto seen = view.of(body.layout, output.shape);
    if (!seen) return look(view, to_row_major(input, input.type()), output);
    return make_value(
        seen->layout,
        {body.location.storage, body.location.byte_offset + seen->offset * size_of(output.dtype)});
  }

  Device device_;
  const Backend& backend_;
  std::vector<uint64_t> fresh_;  // the storages made here that nobody else has seen
};

// Results are always computed into new storage, so no kernel meets an output that overlaps an
// input. Where it can, the destination then takes that memory over rather than copying it.
void store(const Array& result, const Array& destination) {
  const auto& target = destination.storage();
  if (target->size() != result.storage()->size() || target->device() != result.device()) {
    return destination.copy_from(result);
  }
  engine::Variable* const variables[] = {result.storage().get(), target.get()};
  engine::run({std::span(variables).first(1), variables},
              [source = result.storage(), target] { target->take_contents(*source); });
}

// What the rules say about the outputs, given the inputs and the destinations.
std::vector<TensorType> check_operands(const Operation& operation, std::span<const Array> inputs,
                                       std::span<const Array> outputs) {
  const Signature& signature = operation.signature();
  MOXIE_REQUIRE(inputs.size() == signature.inputs.size(), "expected {} inputs, found {}",
                signature.inputs.size(), inputs.size());
  MOXIE_REQUIRE(outputs.empty() || outputs.size() == signature.visible_outputs() ||
                    outputs.size() == signature.outputs.size(),
                "expected {} outputs, found {}", signature.visible_outputs(), outputs.size());
  std::vector<Shape> input_shapes;
  std::vector<DType> input_types;
  for (size_t i = 0; i < inputs.size(); ++i) {
    MOXIE_REQUIRE(!inputs[i].is_none(), "input '{}': expected an array, found one without a shape",
                  signature.inputs[i].name);
    input_shapes.push_back(inputs[i].shape());
    input_types.push_back(inputs[i].dtype());
  }
  std::vector<Shape> output_shapes(signature.outputs.size(), Shape::unknown());
  std::vector<DType> output_types(signature.outputs.size(), DType::kUnknown);
  for (size_t i = 0; i < outputs.size(); ++i) {
    output_shapes[i] = outputs[i].shape();
    output_types[i] = outputs[i].dtype();
  }
  ShapeFacts shapes(signature, std::move(input_shapes), std::move(output_shapes));
  TypeFacts types(signature, std::move(input_types), std::move(output_types));
  operation.infer_shapes(shapes);
  operation.infer_types(types);
  std::vector<TensorType> expected;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const DType dtype = types.output(i);
    expected.push_back({shapes.output(i), dtype == DType::kUnknown ? DType::kFloat32 : dtype});
  }
  return expected;
}

Device device_of(const Operation& operation, std::span<const Array> inputs,
                 std::span<const Array> outputs) {
  if (!inputs.empty()) return inputs[0].device();
  if (!outputs.empty() && !outputs[0].is_none()) return outputs[0].device();
  return operation.device().empty() ? Device{} : Device::parse(operation.device());
}

void run_operation(const Operation& operation, std::span<const Array> inputs,
                   std::vector<Array>& outputs, bool is_training) {
  const Signature& signature = operation.signature();
  Inputs in;
  in.expected = check_operands(operation, inputs, outputs);
  EagerTracer tracer(device_of(operation, inputs, outputs), is_training);
  const Tracer::Scope scope(tracer);
  for (const Array& input : inputs) in.push_back(EagerTracer::wrap(input));
  const Values before = in;
  const Values values = operation.evaluate(in);

  // Everything is computed and checked before anything is overwritten.
  std::vector<Array> destinations = outputs;
  if (destinations.empty()) destinations.resize(signature.visible_outputs());
  std::vector<std::pair<Array, Array>> stores;
  for (size_t i = 0; i < destinations.size(); ++i) {
    if (destinations[i].is_none()) {
      destinations[i] = tracer.release(values[i]);
      continue;
    }
    MOXIE_REQUIRE(destinations[i].type() == values[i].type(), "output '{}': expected {}, found {}",
                  signature.outputs[i], values[i].type(), destinations[i].type());
    stores.emplace_back(tracer.release(values[i]), destinations[i]);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (signature.inputs[i].role == InputRole::kState && in[i].body() != before[i].body()) {
      stores.emplace_back(tracer.release(in[i]), inputs[i]);
    }
  }
  for (const auto& [result, destination] : stores) store(result, destination);
  outputs = std::move(destinations);
}

}  // namespace

void invoke(const Operation& operation, std::span<const Array> inputs, std::vector<Array>& outputs,
            bool is_training) {
  in_context([&] { return operation.op().name(); },
             [&] { run_operation(operation, inputs, outputs, is_training); });
}

std::vector<Array> invoke(std::string_view name, const std::vector<Array>& inputs,
                          const AttributeMap& attributes, std::vector<Array> outputs) {
  invoke(*operator_named(name).configure(attributes), inputs, outputs);
  return outputs;
}

std::vector<Array> evaluate_eagerly(const Device& device, std::span<const Array> inputs,
                                    FunctionRef<Values(const Values&)> body) {
  EagerTracer tracer(device, false);
  const Tracer::Scope scope(tracer);
  Values wrapped;
  for (const Array& input : inputs) wrapped.push_back(EagerTracer::wrap(input));
  std::vector<Array> results;
  for (const Value& value : body(wrapped)) results.push_back(tracer.release(value));
  return results;
}

}  // namespace moxie

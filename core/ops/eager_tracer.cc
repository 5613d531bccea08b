#include "ops/eager_tracer.h"

#include "base/random.h"
#include "ops/host_call.h"

namespace moxie {
namespace {

using Location = EagerTracer::Location;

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

}  // namespace

Value EagerTracer::wrap(const Array& array) {
  return make_value(Layout::row_major(array.type()), location_of(array));
}

Value EagerTracer::adopt(const Array& array) {
  const Array here = array.reachable_from(device_);
  fresh_.push_back(here.storage()->id());
  return wrap(here);
}

Values EagerTracer::apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
                          std::span<const TensorType> outputs) {
  if (const auto* view = primitive->as<prim::View>()) return {look(*view, inputs[0], outputs[0])};
  if (const auto* call = primitive->as<HostCall>()) return call_host(*call, inputs, outputs);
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

Values EagerTracer::call_host(const HostCall& call, std::span<const Value> inputs,
                              std::span<const TensorType> outputs) {
  give_up_transcript();
  std::vector<Array> operands;
  for (const Value& input : inputs) {
    // An earlier failure is reported as itself, and not as one of the host's code.
    operands.emplace_back(peek(input)).wait_to_read();
  }
  std::vector<Array> results;
  for (const TensorType& type : outputs) results.push_back(Array::zeros(type, device_));
  call.run(*call.site, device_, operands, results);
  Values values;
  for (const Array& result : results) values.push_back(adopt(result));
  return values;
}

Tracer::RandomStream EagerTracer::random_stream() {
  const RandomKey key = replayed_key_ ? *replayed_key_ : reserve_random_streams(device_, 1);
  const Array array({{2}, DType::kInt64}, device_);
  array.copy_from_host(&key, 2);
  return {wrap(array), replayed_key_ ? replayed_streams_++ : 0};
}

void EagerTracer::give_up_transcript() {
  if (transcript_) *std::exchange(transcript_, nullptr) = {.is_whole = false};
}

Array EagerTracer::peek(const Value& value) {
  give_up_transcript();
  const ArrayBody& body = body_of(value);
  if (!body.layout.is_row_major()) return release(value);
  return {body.location.storage, body.location.byte_offset, body.type};
}

Array EagerTracer::release(const Value& value) {
  const ArrayBody& body = body_of(value);
  const auto& storage = body.location.storage;
  if (body.layout.is_row_major() && storage->size() == body.type.bytes() &&
      std::erase(fresh_, storage->id()) > 0) {
    return {storage, 0, body.type};
  }
  return body.type.shape.contains(0) ? Array(body.type, device_)
                                     : release(to_row_major(value, body.type));
}

Location EagerTracer::allocate(int64_t bytes) {
  auto storage = std::make_shared<Storage>(device_, bytes);
  fresh_.push_back(storage->id());
  return {std::move(storage)};
}

void EagerTracer::launch(KernelPtr kernel, std::vector<Location> operands, size_t input_count) {
  // A transcript keeps temporaries alive, and large work gains nothing from it.
  constexpr size_t kMostLaunches = 16;
  constexpr int64_t kLargestOutput = 1 << 20;
  if (transcript_ && transcript_->launches.size() < kMostLaunches &&
      operands.back().storage->size() <= kLargestOutput) {
    transcript_->launches.push_back({kernel, operands, input_count});
  } else {
    give_up_transcript();
  }
  std::vector<engine::Variable*> variables;
  variables.reserve(operands.size());
  for (const Location& operand : operands) {
    require_reachable(operand.storage->device(), device_);
    variables.push_back(operand.storage.get());
  }
  const std::span all(variables);
  engine::run(
      {all.first(input_count), all.subspan(input_count)},
      [kernel = std::move(kernel), operands = std::move(operands), input_count, device = device_] {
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

Location EagerTracer::convert(const Conversion& conversion, const Location& source) {
  Location result = allocate(conversion.bytes);
  launch(conversion.kernel, {source, result}, 1);
  return result;
}

Value EagerTracer::to_row_major(const Value& value, const TensorType& type) {
  const ArrayBody& body = body_of(value);
  const Layout layout = Layout::row_major(type);
  return make_value(layout, convert(backend_.conversion(body.layout, layout), body.location));
}

Value EagerTracer::look(const prim::View& view, const Value& input, const TensorType& output) {
  const ArrayBody& body = body_of(input);
  const auto seen = view.of(body.layout, output.shape);
  if (!seen) return look(view, to_row_major(input, input.type()), output);
  return make_value(
      seen->layout,
      {body.location.storage, body.location.byte_offset + seen->offset * size_of(output.dtype)});
}

}  // namespace moxie

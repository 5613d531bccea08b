#include "ops/custom.h"

#include "base/process.h"
#include "base/text.h"
#include "ops/host_call.h"
#include "ops/primitives/elementwise.h"
#include "ops/registry.h"

namespace moxie {
namespace {

struct Factories {
  ProcessMutex mutex;
  std::map<std::string, CustomFactory> by_name;
};

CustomFactory find_factory(const std::string& op_type) {
  auto& factories = immortal<Factories>();
  const std::lock_guard lock(factories.mutex);
  const auto found = factories.by_name.find(op_type);
  return found == factories.by_name.end() ? nullptr : found->second;
}

struct CustomCall : HostCall {
  std::shared_ptr<const CustomOperator> op;
  std::string op_type;
  bool is_training = false;
  // For the backward pass, whose inputs are the heads' gradients, the inputs and the outputs.
  size_t head_count = 0;
  std::vector<bool> needed;

  void run(Site& state, const Device& device, std::span<const Array> inputs,
           std::span<const Array> outputs) const override {
    in_context([&] { return "custom operator " + quoted(op_type); },
               [&] {
                 if (!state) state = op->create(device, inputs);
                 run_pass(*static_cast<CustomKernel*>(state.get()), inputs, outputs);
               });
  }

  void run_pass(CustomKernel& kernel, std::span<const Array> inputs,
                std::span<const Array> outputs) const {
    if (is_forward) return kernel.forward(inputs, outputs, is_training);
    kernel.backward(inputs.first(head_count),
                    inputs.subspan(head_count, inputs.size() - 2 * head_count),
                    inputs.last(head_count), outputs, needed, is_training);
  }
};

[[noreturn]] void fail_unregistered(std::string_view op_type) {
  fail("no custom operator is registered as {}; register it before making or loading the symbol",
       quoted(op_type));
}

Values differentiate(CustomCall call, const Signature& signature, const std::vector<bool>& heads,
                     const Backward& backward) {
  MOXIE_REQUIRE(!Tracer::current().tape(), ErrorKind::kNotImplemented,
                "a custom operator has no higher-order gradients");
  call.is_forward = false;
  call.head_count = heads.size();
  Values operands;
  for (size_t i = 0; i < heads.size(); ++i) {
    operands.push_back(heads[i] ? backward.gradient(i) : full(backward.outputs[i].type(), 0));
  }
  std::vector<TensorType> types;
  for (size_t i = 0; i < backward.inputs.size(); ++i) {
    operands.push_back(backward.inputs[i]);
    if (signature.inputs[i].is_state()) continue;
    types.push_back(backward.inputs[i].type());
    call.needed.push_back(backward.needed[i]);
  }
  operands.insert(operands.end(), backward.outputs.begin(), backward.outputs.end());
  Values gradients = Tracer::current().apply(share(std::move(call)), operands, types);
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (signature.inputs[i].is_state()) gradients.insert(gradients.begin() + i, Value());
  }
  return gradients;
}

struct Custom : HostOperation {
  void declare(Declaration& op) override {
    op.name("Custom", {"_npi_Custom"});
    op.doc("Runs an operator that is written in the host's language. Other attributes go to it.");
    op.ignore_other_attributes();
    op.input_list("data", "That operator's arguments, and then its auxiliary states.");
    op.attribute("op_type", op_type, "The name under which it is registered.").required();
  }

  void configure(Signature& signature) override {
    if (const CustomFactory make = find_factory(op_type)) {
      AttributeMap own = attributes();
      std::erase_if(own, [](const auto& entry) {
        return entry.first == "op_type" || is_annotation(entry.first);
      });
      host = make(own);
      signature = host->signature();
      MOXIE_REQUIRE(!signature.outputs.empty(), "expected {} to list an output", quoted(op_type));
      return;
    }
    const auto count = attributes().find(kCustomInputCount);
    if (count == attributes().end()) fail_unregistered(op_type);
    signature.inputs.assign(
        std::clamp<int64_t>(parse_integer(count->second).value_or(0), 0, Declaration::kMaxPorts),
        {"data"});
  }
};

const Register<Custom> custom;

}  // namespace

void HostOperation::infer_shapes(ShapeFacts& shapes) const {
  if (!host) return;
  // Users' rules index into the shapes, so they would fail if none were known.
  bool is_ready = shapes.input_count() == 0;
  for (size_t i = 0; i < shapes.input_count(); ++i) is_ready |= shapes.input(i).has_rank();
  if (is_ready) host->infer_shapes(shapes);
}

void HostOperation::infer_types(TypeFacts& types) const {
  if (host) host->infer_types(types);
}

Values HostOperation::compute(Inputs& in) const {
  if (!host) fail_unregistered(op_type);
  for (size_t i = 0; i < in.expected.size(); ++i) {
    MOXIE_REQUIRE(in.expected[i].shape.is_complete(),
                  "output '{}': expected {} to infer its shape, found {}", signature().outputs[i],
                  quoted(op_type), in.expected[i].shape);
  }
  CustomCall call;
  call.site = std::make_shared<HostCall::Site>();
  call.op = host;
  call.op_type = op_type;
  call.is_training = is_training();
  Tracer& tracer = Tracer::current();
  Values outputs = tracer.apply(share(call), in, in.expected);
  if (!tracer.tape()) return outputs;

  const std::vector<bool> heads = host->needed_head_gradients();
  const auto rule = [this, call, heads](const Backward& backward) {
    return differentiate(call, signature(), heads, backward);
  };
  return with_gradient({in, std::move(outputs), rule, std::ranges::count(heads, true) == 0});
}

void register_custom_operator(const std::string& op_type, CustomFactory make) {
  auto& factories = immortal<Factories>();
  const std::lock_guard lock(factories.mutex);
  factories.by_name[op_type] = std::move(make);
}

}  // namespace moxie

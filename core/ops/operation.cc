#include "ops/operation.h"

#include "ops/registry.h"

namespace moxie {
namespace {

bool merge(Shape& known, const Shape& fact) { return known.merge(fact); }

bool merge(DType& known, DType fact) {
  if (known == DType::kUnknown) known = fact;
  return fact == DType::kUnknown || fact == known;
}

template <class Fact>
void merge_or_fail(Fact& known, const Fact& fact, std::string_view side, std::string_view name) {
  MOXIE_REQUIRE(merge(known, fact), "{} '{}': expected {} {}, found {}", side, name,
                std::is_same_v<Fact, Shape> ? "shape" : "dtype", fact, known);
}

}  // namespace

void Signature::drop_input(std::string_view name) {
  std::erase_if(inputs, [&](const Input& input) { return input.name == name; });
}

void Declaration::name(std::string name, std::vector<std::string> aliases) {
  name_ = std::move(name);
  aliases_ = std::move(aliases);
}

void Declaration::doc(std::string text) { doc_ = std::move(text); }

void Declaration::list_inputs_first() {
  for (size_t i = 0; i < input_descriptions_.size(); ++i) input_descriptions_[i].position = i;
}

void Declaration::subgraph(std::string name, std::string doc) {
  subgraphs_.emplace_back(std::move(name), std::move(doc));
}

void Declaration::input(std::string name, std::string doc, InputRole role,
                        std::string initializer) {
  input_descriptions_.push_back({std::move(doc), signature_.inputs.size() + attributes().size()});
  signature_.inputs.push_back({std::move(name), role, std::move(initializer)});
}

void Declaration::variadic_input(std::string name, std::string doc) {
  input_list(std::move(name), std::move(doc));
  is_variadic_ = true;
}

void Declaration::input_list(std::string name, std::string doc) {
  input(std::move(name), std::move(doc));
  ends_with_list_ = true;
}

void Declaration::outputs(std::vector<std::string> names, size_t hidden) {
  signature_.outputs = std::move(names);
  signature_.hidden_outputs = hidden;
}

void Declaration::loss_head() { is_loss_head_ = true; }

template <class Fact>
void Facts<Fact>::set_input(size_t i, const Fact& fact) {
  merge_or_fail(inputs_[i], fact, "input", signature_.inputs[i].name);
}

template <class Fact>
void Facts<Fact>::set_output(size_t i, const Fact& fact) {
  merge_or_fail(outputs_[i], fact, "output", signature_.outputs[i]);
}

template <class Fact>
void Facts<Fact>::unify(size_t inputs, size_t outputs) {
  inputs = std::min(inputs, inputs_.size());
  outputs = std::min(outputs, outputs_.size());
  if (inputs + outputs == 0) return;
  // The first pass gathers what is known, and the second hands it to the earlier operands.
  Fact common = inputs > 0 ? inputs_[0] : outputs_[0];
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t i = 0; i < inputs; ++i) {
      set_input(i, common);
      common = inputs_[i];
    }
    for (size_t i = 0; i < outputs; ++i) {
      set_output(i, common);
      common = outputs_[i];
    }
  }
}

template class Facts<Shape>;
template class Facts<DType>;

std::vector<TensorType> expected_outputs(const Operation& operation,
                                         std::span<const TensorType> inputs,
                                         std::span<const TensorType> known) {
  const Signature& signature = operation.signature();
  std::vector<Shape> input_shapes;
  std::vector<DType> input_types;
  for (const TensorType& input : inputs) {
    input_shapes.push_back(input.shape);
    input_types.push_back(input.dtype);
  }
  std::vector<Shape> output_shapes(signature.outputs.size(), Shape::unknown());
  std::vector<DType> output_types(signature.outputs.size(), DType::kUnknown);
  for (size_t i = 0; i < known.size(); ++i) {
    output_shapes[i] = known[i].shape;
    output_types[i] = known[i].dtype;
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

bool Operation::needs_arrays() const { return op_->reads_elements(); }

Values Operation::evaluate(Inputs& in) const {
  if (!op_->has_own_gradient() || !Tracer::current().tape()) return compute(in);
  Values inputs = in;
  Values outputs = compute(in);
  return with_gradient({std::move(inputs), std::move(outputs),
                        [this](const Backward& backward) { return gradient(backward); },
                        op_->is_loss_head()});
}

}  // namespace moxie

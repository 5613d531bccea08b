#include "ops/control/control_flow.h"

#include "ops/host_values.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/lists.h"

namespace moxie {

Positions positions_from(std::string_view attribute, const OptionalDims& given, size_t limit) {
  Positions positions;
  for (const std::optional<int64_t> position : given) {
    MOXIE_REQUIRE(position >= 0 && std::cmp_less(*position, limit),
                  "attribute '{}': expected positions below {}, found {}", attribute, limit,
                  position ? std::to_string(*position) : "None");
    positions.push_back(*position);
  }
  return positions;
}

Branch::Branch(std::string_view name, const Subgraph& graph, Positions sources, Signature& whole)
    : name_(name), graph_(&graph), sources_(std::move(sources)) {
  const std::vector<Input>& own = graph.signature().inputs;
  MOXIE_REQUIRE(sources_.size() == own.size(),
                "subgraph '{}': expected a position for each of its {} inputs, found {}", name,
                own.size(), sources_.size());
  for (size_t i = 0; i < own.size(); ++i) {
    // As in MXNet, a state inside is an argument outside.
    if (own[i].is_stored()) whole.inputs[sources_[i]].role = InputRole::kWeight;
  }
}

// Only an eager call can change what is not declared as a state.
bool Branch::needs_arrays() const {
  return graph_->needs_arrays() ||
         std::ranges::any_of(graph_->signature().inputs, &Input::is_state);
}

template <class Fact>
std::vector<Fact> Branch::infer(std::vector<Fact>& inputs, std::vector<Fact> outputs) const {
  if constexpr (std::is_same_v<Fact, Shape>) {
    outputs.resize(output_count(), Shape::unknown());
  } else {
    outputs.resize(output_count(), DType::kUnknown);
  }
  std::vector<Fact> own;
  for (const size_t source : sources_) own.push_back(inputs[source]);
  Facts<Fact> facts(graph_->signature(), std::move(own), outputs);
  in_context([&] { return fmt::format("subgraph '{}'", name_); }, [&] { graph_->infer(facts); });
  for (size_t i = 0; i < sources_.size(); ++i) inputs[sources_[i]] = facts.input(i);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = facts.output(i);
  return outputs;
}

template std::vector<Shape> Branch::infer(std::vector<Shape>&, std::vector<Shape>) const;
template std::vector<DType> Branch::infer(std::vector<DType>&, std::vector<DType>) const;

Values Branch::run(Values& inputs) const {
  Values own;
  for (const size_t source : sources_) own.push_back(inputs[source]);
  Values outputs = in_context([&] { return fmt::format("subgraph '{}'", name_); },
                              [&] { return graph_->run(own); });
  for (size_t i = 0; i < own.size(); ++i) {
    if (graph_->signature().inputs[i].is_state()) inputs[sources_[i]] = own[i];
  }
  return outputs;
}

void ControlFlow::declare_operands(Declaration& op) const {
  op.variadic_input("data", "All that the subgraphs read.");
  op.attribute("num_args", num_args, "The number of subgraphs and inputs.").required();
  op.attribute("num_outputs", num_outputs, "The number of outputs.")
      .required()
      .range(1, 0.5 * Declaration::kMaxPorts);
}

void ControlFlow::configure(Signature& signature) {
  MOXIE_REQUIRE(signature.inputs.size() >= subgraphs().size(),
                "attribute 'num_args': expected at least {}, found {}", subgraphs().size(),
                num_args);
  signature.inputs.resize(signature.inputs.size() - subgraphs().size());
  if (num_outputs > 1) number_outputs(signature, num_outputs);
}

Shape stacked(int64_t count, Shape shape) {
  if (shape.has_rank()) shape.insert(0, count);
  return shape;
}

Value stack(const Values& steps) {
  Values rows;
  for (const Value& step : steps) {
    MOXIE_REQUIRE(step.type() == steps[0].type(),
                  "expected each step to give {}, as the first does, found {}", steps[0].type(),
                  step.type());
    rows.push_back(reshape(step, stacked(1, step.shape())));
  }
  return concatenate(rows, 0);
}

bool is_true(const Value& condition) {
  MOXIE_REQUIRE(condition.shape().count() == 1,
                "expected a condition of one element, found shape {}", condition.shape());
  return nonzero_positions(stop_gradient(condition)).extent(0) > 0;
}

}  // namespace moxie

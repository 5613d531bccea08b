#include "autograd/cached_op.h"

#include "autograd/interpreter.h"
#include "autograd/operators.h"
#include "graph/lowering.h"
#include "graph/storage_inference.h"
#include "ops/eager_tracer.h"

namespace moxie::autograd {
namespace {

class ProgramCall final : public Call {
 public:
  ProgramCall(std::shared_ptr<Network> network, std::unique_ptr<Executor> executor,
              std::vector<size_t> argument_inputs, std::vector<Array> operands)
      : network_(std::move(network)),
        executor_(std::move(executor)),
        argument_inputs_(std::move(argument_inputs)),
        operands_(std::move(operands)),
        is_training_(mode().is_training) {}

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const BackwardOptions& options) override {
    if (options.create_graph) {
      RecordedCall replayed(replay(), network_, "cached operator");
      replayed.inputs = inputs;
      return replayed.backward(gradients, needed, options);
    }
    std::vector<Array> heads = arrays_in(gradients);
    for (size_t i = 0; i < heads.size(); ++i) {
      if (heads[i].is_none())
        heads[i] = Array::zeros(executor_->outputs()[i].type(), executor_->device());
    }
    executor_->backward(heads);

    std::vector<Array> by_input(operands_.size());
    for (size_t i = 0; i < argument_inputs_.size(); ++i) {
      by_input[argument_inputs_[i]] = executor_->bindings().gradients[i];
    }
    std::vector<Tracked> results;
    for (size_t i = 0; i < needed.size(); ++i) {
      if (!needed[i]) continue;
      const Array& gradient = by_input[i];
      // Another backward pass would overwrite the executor's arrays.
      results.push_back({gradient.is_none()
                             ? Array::zeros(operands_[i].type(), operands_[i].device())
                         : options.retain_graph ? gradient.clone(gradient.device())
                                                : gradient});
    }
    return results;
  }

  Symbol express(const std::string& /*name*/, std::span<const Symbol> operands) const override {
    const Graph copy(network_->graph().symbol().clone());
    std::unordered_map<const moxie::Node*, Entry> replacements;
    for (size_t i = 0; i < operands.size(); ++i) {
      replacements[copy.variables()[i]] = operands[i].outputs()[0];
    }
    const auto substitute = [&](Entry& entry) {
      if (entry.node->is_variable()) entry = replacements.at(entry.node.get());
    };
    for (const NodePtr& node : copy.nodes()) std::ranges::for_each(node->inputs, substitute);
    std::vector<Entry> outputs = copy.symbol().outputs();
    std::ranges::for_each(outputs, substitute);
    return Symbol(std::move(outputs));
  }

 private:
  // A Program keeps no gradient rules, so for higher orders the forward pass is run again as eager
  // work, with the same random numbers. This also does what the backward pass does to states.
  Recording replay() const {
    const Graph& graph = network_->graph();
    Recording recording{executor_->device()};
    Values values(graph.entry_count());
    std::unordered_map<const moxie::Node*, Array> bound;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const moxie::Node& variable = *graph.variables()[i];
      bound[&variable] = operands_[i];
      recording.inputs.push_back(values[graph.entry_id(variable)] =
                                     EagerTracer::wrap(operands_[i]));
    }
    std::vector<TensorType> types;
    for (const auto* variables : {&graph.arguments(), &graph.auxiliary_states()}) {
      for (const moxie::Node* variable : *variables) types.push_back(bound[variable].type());
    }

    EagerTracer tracer(recording.device, is_training_, &recording.tape);
    tracer.replay(executor_->last_random_key());
    const Tracer::Scope scope(tracer);
    LoweringObserver nobody;
    const Lowered lowered = lower(graph, *network_->infer(types), std::move(values), nobody);
    for (const auto& [variable, value, phase] : lowered.updates) {
      if (phase == Phase::kBackward) bound[variable].copy_from(tracer.peek(value));
    }
    recording.outputs = lowered.outputs;
    return recording;
  }

  std::shared_ptr<Network> network_;
  std::unique_ptr<Executor> executor_;
  std::vector<size_t> argument_inputs_;
  std::vector<Array> operands_;
  bool is_training_;
};

}  // namespace

CachedOp::CachedOp(const Symbol& symbol) : graph_(symbol.clone()) {
  graph_.require_composed();
  const std::vector<const moxie::Node*>& arguments = graph_.arguments();
  for (size_t i = 0; i < graph_.variables().size(); ++i) {
    const size_t next = argument_inputs_.size();
    const bool is_argument = next < arguments.size() && arguments[next] == graph_.variables()[i];
    (is_argument ? argument_inputs_ : state_inputs_).push_back(i);
  }
  is_compiled_ = !needs_interpreter(graph_);
}

void CachedOp::set_monitor(Monitor monitor) {
  const std::lock_guard lock(mutex_);
  monitor_ = std::move(monitor);
}

Monitor CachedOp::monitor() {
  const std::lock_guard lock(mutex_);
  return monitor_;
}

std::shared_ptr<Network> CachedOp::network_on(const Device& device) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(networks_, device, &Network::device);
  if (known != networks_.end()) return *known;
  return networks_.emplace_back(std::make_shared<Network>(graph_.symbol(), device));
}

void CachedOp::invoke(std::span<const Tracked> inputs, std::vector<Tracked>& outputs) {
  const size_t output_count = graph_.symbol().outputs().size();
  MOXIE_REQUIRE(inputs.size() == graph_.variables().size(),
                "cached operator: expected {} inputs, found {}", graph_.variables().size(),
                inputs.size());
  MOXIE_REQUIRE(outputs.empty() || outputs.size() == output_count,
                "cached operator: expected {} outputs, found {}", output_count, outputs.size());
  const bool records = should_record(inputs, outputs);
  const auto is_sparse = [records](const Tracked& input) {
    const Leaf* leaf = records && input.origin.node ? input.origin.node->leaf() : nullptr;
    return input.array.is_sparse() || (leaf && leaf->gradient.is_sparse());
  };
  const std::vector<Tracked> results = is_compiled_ && std::ranges::none_of(inputs, is_sparse)
                                           ? run_compiled(inputs, records)
                                           : interpret(graph_, inputs, monitor());
  outputs.resize(output_count);
  for (size_t i = 0; i < output_count; ++i) {
    auto& [array, origin] = outputs[i];
    if (array.is_none()) {
      array = results[i].array;
    } else {
      array.copy_from(results[i].array);
    }
    if (records) origin = results[i].origin;
  }
}

std::vector<Tracked> CachedOp::run_compiled(std::span<const Tracked> inputs, bool records) {
  const Device device = inputs.empty() ? Device{} : inputs[0].array.device();
  Bindings bindings;
  for (const size_t i : state_inputs_) bindings.auxiliary_states.push_back(inputs[i].array);
  for (const size_t i : argument_inputs_) {
    const auto& [array, origin] = inputs[i];
    bindings.arguments.push_back(array);
    const bool is_wanted = records && origin.is_live();
    bindings.gradients.push_back(is_wanted ? Array(array.type(), device) : Array());
    bindings.requests.push_back(GradientRequest::kWrite);
  }
  const std::shared_ptr<Network> network = network_on(device);
  auto executor = std::make_unique<Executor>(network, std::move(bindings));
  if (Monitor watching = monitor(); watching.show) executor->set_monitor(std::move(watching));
  executor->forward(mode().is_training);
  if (!mode().is_training) {
    auto packed = executor->packed_weights();
    const std::lock_guard lock(mutex_);
    packed_weights_.swap(packed);
  }

  std::vector<Tracked> results = untracked(executor->outputs());
  if (records) {
    record(std::make_shared<ProgramCall>(network, std::move(executor), argument_inputs_,
                                         arrays_in(inputs)),
           inputs, results);
  }
  return results;
}

}  // namespace moxie::autograd

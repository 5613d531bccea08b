#include "autograd/cached_op.h"

namespace moxie::autograd {
namespace {

class ProgramCall final : public Call {
 public:
  ProgramCall(std::unique_ptr<Executor> executor, std::vector<size_t> argument_inputs,
              std::vector<Array> operands)
      : executor_(std::move(executor)),
        argument_inputs_(std::move(argument_inputs)),
        operands_(std::move(operands)) {}

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const BackwardOptions& options) override {
    MOXIE_REQUIRE(
        !options.create_graph, ErrorKind::kNotImplemented,
        "higher-order gradients of a cached operator are not implemented; do not hybridize");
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

 private:
  std::unique_ptr<Executor> executor_;
  std::vector<size_t> argument_inputs_;
  std::vector<Array> operands_;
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
  auto executor = std::make_unique<Executor>(network_on(device), std::move(bindings));
  executor->forward(mode().is_training);
  if (!mode().is_training) {
    auto packed = executor->packed_weights();
    const std::lock_guard lock(mutex_);
    packed_weights_.swap(packed);
  }

  outputs.resize(output_count);
  for (size_t i = 0; i < output_count; ++i) {
    Array& output = outputs[i].array;
    if (output.is_none()) {
      output = executor->outputs()[i];
    } else {
      output.copy_from(executor->outputs()[i]);
    }
  }
  if (!records) return;
  record(std::make_shared<ProgramCall>(std::move(executor), argument_inputs_, arrays_in(inputs)),
         inputs, outputs);
}

}  // namespace moxie::autograd

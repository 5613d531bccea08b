#include "executor/network.h"

#include <unordered_map>

#include "graph/inference.h"
#include "graph/lowering.h"
#include "graph/scaled_gradient.h"
#include "graph/storage_inference.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

constexpr size_t kCacheSize = 32;

template <class Key, class Entry, class Make>
Entry find_or_make(std::list<std::pair<Key, Entry>>& recent, const Key& key, const Make& make) {
  const auto known = std::ranges::find(recent, key, &std::pair<Key, Entry>::first);
  if (known != recent.end()) {
    recent.splice(recent.begin(), recent, known);
  } else {
    recent.emplace_front(key, make());
    if (recent.size() > kCacheSize) recent.pop_back();
  }
  return recent.front().second;
}

// Records what a request asks of a graph.
class Builder : LoweringObserver {
 public:
  Builder(const Graph& graph, const Device& device, const Network::Request& request)
      : graph_(graph),
        request_(request),
        recorder_(request.is_training, device, request.precision) {}

  Trace build(const std::vector<TensorType>& types) && {
    const Tracer::Scope scope(recorder_);
    const bool differentiates = !request_.gradients.empty() || request_.update;
    // Weights that are being trained change on every run, so nothing made from them is kept.
    const std::vector<bool> is_weight = find_weights(graph_);
    const bool keeps_weights = !differentiates && !request_.is_training;
    Values values(graph_.entry_count());
    std::unordered_map<const Node*, int> slot_of;
    for (const auto* variables : {&graph_.arguments(), &graph_.auxiliary_states()}) {
      for (const Node* variable : *variables) {
        const size_t entry = graph_.entry_id(*variable);
        slot_of[variable] = add_slot(types[entry], keeps_weights && is_weight[entry]);
        values[entry] = slots_.back();
      }
    }

    if (differentiates) recorder_.start_tape();
    const Lowered lowered = lower(graph_, types, std::move(values), *this);
    outputs_ = lowered.outputs;
    for (const Value& output : outputs_) {
      recorder_.write(add_slot(output.type()), output, Phase::kForward);
    }
    for (const auto& [variable, value, phase] : lowered.updates) {
      if (phase == Phase::kBackward && !differentiates) continue;
      const int slot = slot_of[variable];
      recorder_.write(slot, unless_overflowed(value, slots_[slot]),
                      request_.update ? Phase::kForward : phase);
    }
    if (request_.update) {
      add_update(*request_.update);
    } else if (differentiates) {
      add_backward();
    }
    return std::move(recorder_).finish();
  }

 private:
  void before(const Node& node) override { recorder_.set_label(node.name); }

  void after(const Node& node, const Values& operands) override {
    for (const Monitor::Subject& subject : subjects_of(node, request_.monitored)) {
      tap(subject, operands[subject.operand]);
    }
  }

  int add_slot(const TensorType& type, bool is_stable = false) {
    slots_.push_back(recorder_.add_slot(type, is_stable));
    return static_cast<int>(slots_.size()) - 1;
  }

  // A batch that float16 cannot hold is skipped, so it must not spoil a moving statistic either.
  Value unless_overflowed(const Value& state, const Value& before) const {
    if (request_.precision != DType::kFloat16) return state;
    return fuse_one([&] { return select(equal(state * 0, 0), state, before); });
  }

  // Adds the slots of the head gradients, and that of the request's loss scale.
  Values gradients_of(const Values& targets, Value loss_scale = {}) {
    Values head_gradients;
    for (const Value& output : outputs_) head_gradients.push_back(slots_[add_slot(output.type())]);
    if (request_.scales_loss) loss_scale = slots_[add_slot({})];
    std::vector<Derivation> tape = recorder_.take_tape();
    const auto announce = [this](const Derivation& next) {
      recorder_.set_label(recorder_.label_of(next.outputs[0]) + " (backward)");
    };
    if (!loss_scale) return backpropagate(tape, outputs_, head_gradients, targets, announce);
    return backpropagate_scaled(loss_scale, std::move(tape), outputs_, head_gradients, targets,
                                announce);
  }

  void add_backward() {
    const auto first_gradient = static_cast<int>(slots_.size());
    std::vector<int> wanted;
    Values targets;
    for (int i = 0; i < std::ssize(request_.gradients); ++i) {
      add_slot(request_.variables[i]);
      if (request_.gradients[i] == GradientRequest::kNone) continue;
      wanted.push_back(i);
      targets.push_back(slots_[i]);
    }
    const Values gradients = gradients_of(targets);
    for (size_t k = 0; k < wanted.size(); ++k) {
      const int slot = first_gradient + wanted[k];
      const bool adds = request_.gradients[wanted[k]] == GradientRequest::kAdd;
      recorder_.write(slot, adds ? slots_[slot] + gradients[k] : gradients[k], Phase::kBackward);
    }
  }

  void add_update(const Update& update) {
    const auto first_state = static_cast<int>(slots_.size());
    Values state;
    for (const Array& array : update.state) state.push_back(slots_[add_slot(array.type())]);
    Values weights;
    for (const size_t argument : update.trained) weights.push_back(slots_.at(argument));
    const Values gradients =
        gradients_of(weights, update.loss_scale ? state[*update.loss_scale] : Value());
    recorder_.set_label("update");
    update.rule(weights, gradients, state);
    const auto write = [this](int slot, const Value& value) {
      MOXIE_REQUIRE(value.type() == slots_[slot].type(), "expected an update of {}, found {}",
                    slots_[slot].type(), value.type());
      recorder_.write(slot, value, Phase::kForward);
    };
    for (size_t i = 0; i < weights.size(); ++i) write(update.trained[i], weights[i]);
    for (size_t i = 0; i < state.size(); ++i) write(first_state + i, state[i]);
  }

  const Graph& graph_;
  const Network::Request& request_;
  Recorder recorder_;
  Values slots_;
  Values outputs_;
};

}  // namespace

Network::Network(const Symbol& symbol, const Device& device)
    : graph_(symbol.clone()), device_(device) {
  require_available(device);
  graph_.require_composed();
  needs_interpreter_ = moxie::needs_interpreter(graph_);
}

Network::Types Network::infer(const std::vector<TensorType>& variables) {
  const std::lock_guard lock(mutex_);
  return find_or_make(inferences_, variables, [&] {
    std::vector<Shape> shapes(graph_.entry_count(), Shape::unknown());
    std::vector<DType> dtypes(graph_.entry_count(), DType::kUnknown);
    auto given = variables.begin();
    for (const auto* nodes : {&graph_.arguments(), &graph_.auxiliary_states()}) {
      for (const Node* node : *nodes) {
        shapes[graph_.entry_id(*node)] = given->shape;
        dtypes[graph_.entry_id(*node)] = (given++)->dtype;
      }
    }
    return std::make_shared<const std::vector<TensorType>>(
        infer_completely(graph_, std::move(shapes), std::move(dtypes)));
  });
}

std::shared_ptr<const Program> Network::program(const Request& request,
                                                const std::vector<TensorType>& types) {
  const std::lock_guard lock(mutex_);
  // A Program for an earlier update would keep that optimizer's state alive.
  std::erase_if(programs_, [&](const auto& entry) {
    return request.update && entry.first.update && entry.first.update != request.update;
  });
  return find_or_make(programs_, request, [&] {
    return std::make_shared<const Program>(Builder(graph_, device_, request).build(types), device_);
  });
}

}  // namespace moxie

#include "executor/interpretation.h"

#include <unordered_map>

#include "array/sparse.h"
#include "autograd/backward.h"
#include "autograd/interpreter.h"
#include "base/text.h"
#include "ops/eager.h"

namespace moxie {
namespace autograd {
namespace {

class TapedPass final : public Interpretation {
 public:
  TapedPass(const Graph& graph, const Placement& placement, const Bindings& bindings,
            const std::vector<GradientRequest>& requests, bool is_training, const Monitor& monitor)
      : graph_(graph), is_training_(is_training) {
    std::unordered_map<const moxie::Node*, Tracked> bound;
    for (size_t i = 0; i < bindings.arguments.size(); ++i) {
      auto& [array, origin] = bound[graph.arguments()[i]] = {bindings.arguments[i]};
      if (requests.empty() || requests[i] == GradientRequest::kNone) continue;
      origin = leaves_.emplace_back(mark_variable(array, bindings.gradients[i], requests[i]));
    }
    for (size_t i = 0; i < bindings.auxiliary_states.size(); ++i) {
      bound[graph.auxiliary_states()[i]] = {bindings.auxiliary_states[i]};
    }
    std::vector<Tracked> inputs;
    for (const moxie::Node* variable : graph.variables()) inputs.push_back(bound[variable]);
    const ModeScope scope({!requests.empty(), is_training});
    outputs_ = interpret(graph, inputs, monitor, placement);
  }

  const Array& output(size_t i) const override { return outputs_[i].array; }

  void backward(std::span<const Array> head_gradients) override {
    const bool has_loss = std::ranges::any_of(
        graph_.nodes(), [](const NodePtr& node) { return node->op && node->op->is_loss_head(); });
    std::vector<Tracked> heads;
    std::vector<Tracked> arriving;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!outputs_[i].origin.is_live()) continue;
      const Array& head = heads.emplace_back(outputs_[i]).array;
      const bool is_given = i < head_gradients.size() && !head_gradients[i].is_none();
      MOXIE_REQUIRE(is_given || has_loss,
                    "output {} is not a loss, so the backward pass needs its head gradient",
                    quoted(output_name(graph_.symbol().outputs()[i])));
      arriving.push_back({is_given
                              ? head_gradients[i].reachable_from(head.device())
                              : zeros_stored_as(head.storage_type(), head.type(), head.device())});
    }
    autograd::backward(heads, arriving, {.retain_graph = true, .is_training = is_training_});
    for (const Origin& origin : leaves_) {
      Leaf& leaf = *origin.node->leaf();
      if (leaf.has_fresh_gradient || leaf.request == GradientRequest::kAdd) continue;
      const Array& gradient = leaf.gradient;
      move_into(gradient,
                zeros_stored_as(gradient.storage_type(), gradient.type(), gradient.device()));
    }
  }

 private:
  const Graph& graph_;
  bool is_training_;
  std::vector<Origin> leaves_;
  std::vector<Tracked> outputs_;
};

}  // namespace
}  // namespace autograd

std::unique_ptr<Interpretation> Interpretation::run(const Graph& graph, const Device& device,
                                                    const std::vector<TensorType>& types,
                                                    const Bindings& bindings,
                                                    const std::vector<GradientRequest>& requests,
                                                    bool is_training, const Monitor& monitor) {
  return std::make_unique<autograd::TapedPass>(graph, autograd::Placement{device, types}, bindings,
                                               requests, is_training, monitor);
}

}  // namespace moxie

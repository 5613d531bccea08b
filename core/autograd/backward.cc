#include "autograd/backward.h"

#include <map>
#include <ranges>

#include "array/sparse.h"
#include "autograd/operators.h"
#include "ops/eager.h"
#include "ops/registry.h"

namespace moxie::autograd {
namespace {

Tracked call(std::string_view name, const std::vector<Tracked>& inputs) {
  std::vector<Tracked> outputs;
  invoke(operator_named(name).configure({}), inputs, outputs);
  return outputs[0];
}

Array like_dense(const Array& array) {
  return array.is_sparse() ? Array(array.type(), array.device()) : array;
}

// One pass over the part of the tape that leads to some heads.
class Sweep {
 public:
  Sweep(std::span<const Tracked> heads, FunctionRef<bool(const Node&)> is_target,
        const BackwardOptions& options)
      : options_(options), mode_({options.create_graph, options.is_training}) {
    std::vector<std::shared_ptr<Node>> open;
    for (const Tracked& head : heads) {
      MOXIE_REQUIRE(head.origin.is_live(),
                    "cannot differentiate an array that is not on the tape: compute it while "
                    "recording, from an array with a gradient attached, and set retain_graph to "
                    "differentiate it twice");
      open.push_back(head.origin.node);
    }
    while (!open.empty()) {
      const std::shared_ptr<Node> node = std::move(open.back());
      open.pop_back();
      const auto [entry, is_new] = visits_.try_emplace(node->number(), Visit{node, node->call()});
      const auto& recorded = entry->second.call;
      if (!is_new || node->leaf()) continue;
      MOXIE_REQUIRE(recorded,
                    "an earlier backward pass has freed part of this tape; set retain_graph in it");
      for (const Origin& input : recorded->inputs) {
        if (input.node) open.push_back(input.node);
      }
    }
    for (Visit& visit : std::views::values(visits_)) {
      visit.gradients.resize(visit.call ? visit.call->output_count : 1);
      visit.is_needed =
          visit.call ? std::ranges::any_of(visit.call->inputs,
                                           [this](const Origin& input) { return is_needed(input); })
                     : is_target(*visit.node);
    }
  }

  // Hands each target that the heads depend on its gradient, which nothing else refers to unless it
  // has an origin.
  void run(std::span<const Tracked> heads, std::span<const Tracked> head_gradients,
           FunctionRef<void(Node&, const Tracked&)> deliver) {
    MOXIE_REQUIRE(head_gradients.empty() || head_gradients.size() == heads.size(),
                  "expected a gradient for each of the {} heads, found {}", heads.size(),
                  head_gradients.size());
    for (size_t i = 0; i < heads.size(); ++i) {
      const bool is_given = !head_gradients.empty() && !head_gradients[i].array.is_none();
      const Array& head = heads[i].array;
      MOXIE_REQUIRE(!is_given || head_gradients[i].array.type() == head.type(),
                    "expected a head gradient of {}, found {}", head.type(),
                    head_gradients[i].array.type());
      accumulate(heads[i].origin, is_given ? call("_copy", {head_gradients[i]})
                                           : call("ones_like", {{like_dense(head)}}));
    }
    while (!visits_.empty()) {
      Visit visit = std::move(visits_.extract(std::prev(visits_.end())).mapped());
      if (visit.is_needed) visit.call ? pass_on(visit) : deliver(*visit.node, visit.gradients[0]);
      if (!options_.retain_graph) visit.node->release();
    }
  }

 private:
  struct Visit {
    std::shared_ptr<Node> node;
    std::shared_ptr<Call> call;
    std::vector<Tracked> gradients;  // of each output
    bool is_needed = false;          // whether it leads to a target
  };

  bool is_needed(const Origin& origin) const {
    return origin.node && visits_.at(origin.node->number()).is_needed;
  }

  void accumulate(const Origin& origin, const Tracked& part) {
    Tracked& total = visits_.at(origin.node->number()).gradients[origin.output];
    total = total.array.is_none() ? part : call("elemwise_add", {total, part});
  }

  void pass_on(Visit& visit) {
    const std::vector<Origin>& inputs = visit.call->inputs;
    std::vector<bool> needed;
    for (const Origin& input : inputs) needed.push_back(is_needed(input));
    if (!visit.call->takes_sparse_gradients()) make_dense(visit.gradients);
    const std::vector<Tracked> parts = visit.call->backward(visit.gradients, needed, options_);
    auto part = parts.begin();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (needed[i]) accumulate(inputs[i], *part++);
    }
  }

  BackwardOptions options_;
  ModeScope mode_;
  std::map<uint64_t, Visit> visits_;  // in the order of recording
};

void store_gradient(Node& node, const Tracked& gradient) {
  Leaf& leaf = *node.leaf();
  if (leaf.request == GradientRequest::kAdd) {
    moxie::invoke("elemwise_add", {leaf.gradient, gradient.array}, {}, {leaf.gradient});
  } else if (gradient.origin.node) {
    leaf.gradient.copy_from(gradient.array);
  } else {
    move_into(leaf.gradient, gradient.array);
  }
  leaf.has_fresh_gradient = true;
}

}  // namespace

void backward(std::span<const Tracked> heads, std::span<const Tracked> head_gradients,
              const BackwardOptions& options) {
  const auto is_target = [](const Node& node) {
    return node.leaf()->request != GradientRequest::kNone;
  };
  Sweep(heads, is_target, options)
      .run(heads, head_gradients,
           [](Node& node, const Tracked& gradient) { store_gradient(node, gradient); });
}

std::vector<Tracked> gradients(std::span<const Tracked> heads,
                               std::span<const Tracked> head_gradients,
                               std::span<const Tracked> variables, const BackwardOptions& options) {
  std::map<const Node*, Tracked> found;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Node* node = variables[i].origin.node.get();
    MOXIE_REQUIRE(node && node->leaf(), "variable {}: expected an array with a gradient attached",
                  i);
    found[node];
  }
  Sweep(
      heads, [&](const Node& node) { return found.contains(&node); }, options)
      .run(heads, head_gradients,
           [&](Node& node, const Tracked& gradient) { found[&node] = gradient; });
  std::vector<Tracked> results;
  for (const auto& [array, origin] : variables) {
    const Tracked& gradient = found[origin.node.get()];
    results.push_back(gradient.array.is_none() ? Tracked{Array::zeros(array.type(), array.device())}
                                               : gradient);
  }
  return results;
}

}  // namespace moxie::autograd

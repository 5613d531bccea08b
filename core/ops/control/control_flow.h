// What the operators that run subgraphs share.
#pragma once

#include <utility>

#include "ops/registry.h"
#include "ops/subgraph.h"

namespace moxie {

using Positions = std::vector<size_t>;

// Throws unless each is below `limit`.
Positions positions_from(std::string_view attribute, const OptionalDims& given, size_t limit);

// A subgraph, and which of the operator's inputs each of its own is.
class Branch {
 public:
  Branch() = default;
  // Throws unless there is a source for each input. Passes on to `whole` which ones are weights.
  Branch(std::string_view name, const Subgraph& graph, Positions sources, Signature& whole);

  size_t output_count() const { return graph_->signature().outputs.size(); }
  size_t source(size_t input) const { return sources_[input]; }
  bool needs_arrays() const;

  // What follows inside from `inputs`, which are all of the operator's, and which learn from it.
  template <class Fact>
  std::vector<Fact> infer(std::vector<Fact>& inputs, std::vector<Fact> outputs = {}) const;
  // Likewise it takes all of the operator's inputs, and updates the states among them.
  Values run(Values& inputs) const;

 private:
  std::string_view name_;
  const Subgraph* graph_ = nullptr;
  Positions sources_;
};

struct ControlFlow : Operation {
  int num_args = 0;
  int num_outputs = 0;

  // After the subgraphs.
  void declare_operands(Declaration& op) const;
  void configure(Signature& signature) override;

  template <class Fact>
  static void set_inputs(Facts<Fact>& facts, const std::vector<Fact>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) facts.set_input(i, inputs[i]);
  }
};

// The shape of so many arrays on top of each other, and those arrays. They must be alike.
Shape stacked(int64_t count, Shape shape);
Value stack(const Values& steps);

// Waits for a Value of one element, in an eager call.
bool is_true(const Value& condition);

}  // namespace moxie

// How an Executor runs a graph that cannot be compiled. core/autograd implements it.
#pragma once

#include "executor/executor.h"

namespace moxie {

// One forward pass, node by node, and what its backward pass needs.
class Interpretation {
 public:
  // `types` has the type of every entry, as far as it is known. `requests` may be empty.
  static std::unique_ptr<Interpretation> run(const Graph& graph, const Device& device,
                                             const std::vector<TensorType>& types,
                                             const Bindings& bindings,
                                             const std::vector<GradientRequest>& requests,
                                             bool is_training, const Monitor& monitor);
  virtual ~Interpretation() = default;

  // Only to be read.
  virtual const Array& output(size_t i) const = 0;
  // As Executor::backward.
  virtual void backward(std::span<const Array> head_gradients) = 0;
};

}  // namespace moxie

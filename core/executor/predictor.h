// A trained network, ready for inference on inputs of fixed shapes.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/simple_bind.h"

namespace moxie {

// Any thread may call any method. Different predictors run concurrently.
class Predictor {
 public:
  // Binds the parameters themselves, not copies. Inputs are float32 unless `dtypes` says otherwise.
  // Any other variable, such as a label or a recurrent state, holds zeros; but a weight or an
  // auxiliary state that is neither a parameter nor an input is an error.
  Predictor(const Symbol& symbol, const Device& device, const ByName<Array>& parameters,
            const ByName<Shape>& input_shapes, const ByName<DType>& dtypes);
  // Shares the sibling's parameters and compiled Programs. Its other arrays are copied if their
  // shapes stay the same. Inputs left out of `input_shapes` follow the rest, or else keep theirs.
  Predictor(const Predictor& sibling, const ByName<Shape>& input_shapes);

  // The array of any variable.
  const Array& input(std::string_view name) const;
  void forward() { executor_->forward(false); }
  void set_monitor(Monitor monitor) { executor_->set_monitor(std::move(monitor)); }
  const std::vector<Array>& outputs() const { return executor_->outputs(); }

 private:
  Bindings bind(const Graph& graph, const Device& device, const VariableTypes& types,
                const ByName<Array>& initial_values);

  ByName<Array> parameters_;
  ByName<Array> inputs_;  // every variable that is not a parameter
  std::unique_ptr<Executor> executor_;
};

// The outputs of inner layers, each named as "fc1" or "fc1_output".
Symbol select_layers(const Symbol& symbol, std::span<const std::string> names);

}  // namespace moxie

// Operators that are written in the host's language, which the operator Custom runs.
#pragma once

#include <functional>

#include "array/array.h"
#include "ops/operation.h"

namespace moxie {

// An operator that is ready for operands of certain types, and may keep state between calls.
class CustomKernel {
 public:
  using Arrays = std::span<const Array>;

  virtual ~CustomKernel() = default;
  // Both passes may change the auxiliary states among the inputs.
  virtual void forward(Arrays inputs, Arrays outputs, bool is_training) = 0;
  // `needed` and `gradients` have an entry for each argument.
  virtual void backward(Arrays output_gradients, Arrays inputs, Arrays outputs, Arrays gradients,
                        const std::vector<bool>& needed, bool is_training) = 0;
};

// An operator with its attributes.
class CustomOperator {
 public:
  virtual ~CustomOperator() = default;

  virtual Signature signature() const = 0;
  virtual void infer_shapes(ShapeFacts& shapes) const = 0;
  virtual void infer_types(TypeFacts& types) const = 0;
  // For each output, whether the backward pass reads its gradient.
  virtual std::vector<bool> needed_head_gradients() const = 0;
  virtual std::unique_ptr<CustomKernel> create(const Device& device,
                                               std::span<const Array> inputs) const = 0;
};

// An operation that one of those does.
class HostOperation : public Operation {
 public:
  void infer_shapes(ShapeFacts& shapes) const override;
  void infer_types(TypeFacts& types) const override;
  Values compute(Inputs& in) const override;

 protected:
  std::string op_type;
  std::shared_ptr<const CustomOperator> host;  // null if it is not registered
};

using CustomFactory = std::function<std::shared_ptr<const CustomOperator>(const AttributeMap&)>;

// Replaces any earlier one of that name.
void register_custom_operator(const std::string& op_type, CustomFactory make);

// With this annotation, an op_type that is not registered gives a node that has so many inputs and
// one output, and cannot run. So a file that uses one can still be opened, listed and cut.
inline constexpr const char* kCustomInputCount = "__input_count__";

}  // namespace moxie

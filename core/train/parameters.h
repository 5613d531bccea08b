// The variables of a module that are not its inputs, and their values.
#pragma once

#include <span>
#include <vector>

#include "executor/executor.h"
#include "formats/checkpoint.h"
#include "train/initializer.h"

namespace moxie {

struct Parameter {
  const Node* variable = nullptr;
  bool is_auxiliary = false;
  size_t position = 0;  // among the graph's arguments, or its auxiliary states
  bool is_fixed = false;
  TensorType type{Shape::unknown(), DType::kUnknown};  // known once the module is bound
  Array value;  // none at first; once `type` is known too, always the same storage
};

struct Leniency {
  bool allow_missing = false;
  bool allow_extra = false;
};

class ParameterSet {
 public:
  // `inputs` are positions among the arguments of the graph, which must outlive this.
  ParameterSet(const Graph& graph, const Device& device, std::span<const size_t> inputs,
               std::span<const std::string> fixed_names);

  // Given the shapes and dtypes of the inputs, by entry, returns the type of every entry. Throws if
  // a parameter's value does not fit.
  std::vector<TensorType> infer(std::vector<Shape> shapes, std::vector<DType> dtypes) const;
  // From now on, values must have these types.
  void settle(const std::vector<TensorType>& types);

  // Nothing changes if one of these two throws.
  void initialize(const Initializer& initializer);
  void assign(const ArrayMap& values, Leniency leniency);

  // The rest throw unless every parameter has a value.
  void require_values() const;
  // The arrays themselves, not copies.
  Parameters values() const;
  // With none in the places of the inputs.
  Bindings bindings() const;
  std::vector<const Parameter*> trained() const;

 private:
  void refuse_extra(const ArrayMap& values) const;

  const Graph& graph_;
  Device device_;
  std::vector<Parameter> parameters_;
};

}  // namespace moxie

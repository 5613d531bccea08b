// What an operator's declaration is made of. docs/adding-an-operator.md walks through one.
#pragma once

#include <string>
#include <vector>

#include "base/attributes.h"
#include "base/error.h"
#include "ops/value.h"

namespace moxie {

class Array;
class Operator;
class Subgraph;
using Subgraphs = std::vector<std::shared_ptr<const Subgraph>>;

enum class InputRole {
  kData,
  kKnown,   // the body reads its elements, with `known_elements`, as it does those of a shape
  kWeight,  // learned; inference keeps what it derives from these, such as packed copies
  kState,   // changed by the call, and listed by symbols as an auxiliary state
  kStateUpdatedInBackward,  // likewise, but the change takes effect with the backward pass
};

struct Input {
  std::string name;
  InputRole role = InputRole::kData;
  std::string initializer;  // the __init__ that a variable gets when it becomes this input

  bool is_stored() const { return role >= InputRole::kWeight; }
  bool is_state() const { return role >= InputRole::kState; }
};

// The inputs and outputs of an operation, which may depend on its attributes.
struct Signature {
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  size_t hidden_outputs = 0;  // how many of the last outputs a symbol or call does not show

  size_t visible_outputs() const { return outputs.size() - hidden_outputs; }
  bool reads_known_inputs() const {
    return std::ranges::count(inputs, InputRole::kKnown, &Input::role) > 0;
  }
  void drop_input(std::string_view name);
};

// What an operator says about itself, once.
class Declaration : public Schema {
 public:
  // Inputs and outputs together; far above any real use.
  static constexpr int kMaxPorts = 1 << 16;

  using Schema::Schema;

  void name(std::string name, std::vector<std::string> aliases = {});
  void doc(std::string text);
  // A graph that the operator runs (ops/subgraph.h). Symbols pass these first, as if they were
  // inputs, and `num_args` counts them too.
  void subgraph(std::string name, std::string doc);
  void input(std::string name, std::string doc, InputRole role = InputRole::kData,
             std::string initializer = "");
  // Any number of inputs, named arg0, arg1, ..., whose count is the attribute `num_args`. Declare
  // that attribute too, or leave it out if MXNet does not list it.
  void variadic_input(std::string name, std::string doc);
  // Any number of inputs, which `configure` puts into the signature in place of this one.
  void input_list(std::string name, std::string doc);
  // Moves the inputs so far ahead of the attributes, in the order that bindings see.
  void list_inputs_first();
  // One output called "output" unless this is used. The last `hidden` of them are not shown.
  void outputs(std::vector<std::string> names, size_t hidden = 0);
  // The gradient rule applies whether or not a gradient arrives.
  void loss_head();
  // The shapes of the outputs, or the work, depend on the inputs' elements, which the body gets
  // with ops/host_values.h. So it runs only on arrays, and inference has nothing but
  // `infer_shapes`.
  void reads_elements() { reads_elements_ = true; }
  // The body gets Inputs::destinations.
  void reads_destinations() { reads_destinations_ = true; }
  // Attributes that are not declared are somebody else's, and no error.
  void ignore_other_attributes() { unknown_keys_ = UnknownKeys::kIgnore; }

 private:
  friend class Operator;
  struct InputDescription {
    std::string doc;
    size_t position;  // among inputs and attributes together
  };

  std::string name_;
  std::vector<std::string> aliases_;
  std::string doc_;
  Signature signature_{{}, {"output"}};
  std::vector<InputDescription> input_descriptions_;
  std::vector<std::pair<std::string, std::string>> subgraphs_;  // names and docs
  UnknownKeys unknown_keys_ = UnknownKeys::kRefuse;
  bool ends_with_list_ = false;
  bool is_variadic_ = false;
  bool is_loss_head_ = false;
  bool reads_elements_ = false;
  bool reads_destinations_ = false;
};

// What is known about the shapes or dtypes around a node. A rule adds to it, in any direction.
template <class Fact>
class Facts {
 public:
  Facts(const Signature& signature, std::vector<Fact> inputs, std::vector<Fact> outputs)
      : signature_(signature), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  const Fact& input(size_t i) const { return inputs_[i]; }
  std::vector<Fact> inputs(size_t most = SIZE_MAX) const {
    return {inputs_.begin(), inputs_.begin() + std::min(most, inputs_.size())};
  }
  const Fact& output(size_t i = 0) const { return outputs_[i]; }

  // These merge, and throw an error that names the input or output if there is a contradiction.
  void set_input(size_t i, const Fact& fact);
  void set_output(size_t i, const Fact& fact);
  // Makes the first `inputs` inputs and the first `outputs` outputs agree; by default, all.
  void unify(size_t inputs = SIZE_MAX, size_t outputs = SIZE_MAX);

 private:
  const Signature& signature_;
  std::vector<Fact> inputs_;
  std::vector<Fact> outputs_;
};

// Shapes may be partly known; an unknown dtype is DType::kUnknown.
using ShapeFacts = Facts<Shape>;
using TypeFacts = Facts<DType>;

// The operands of a body. Assigning to an input whose role is a state gives it its new value.
struct Inputs : Values {
  // What the rules found out about the outputs. It is all that an operator without inputs has.
  std::vector<TensorType> expected;
  // What the arrays that an eager call is to write hold now; empty if it was given none.
  Values destinations;
  // In a graph, the elements of those inputs that follow from constants and shapes. May be empty.
  std::vector<std::shared_ptr<const Array>> known;
};

// What the elements of an operation's outputs can be worked out from, ahead of any run.
enum class Predictability { kNone, kFromShapes, kFromElements };

// A layer that multiplies its first input by its second, whose first axis counts the outputs.
enum class QuantizableProduct { kNone, kDense, kConvolution };

// An operator together with its attributes, which are the fields of a struct derived from this.
// Immutable once configured.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual void declare(Declaration& op) = 0;
  // After parsing: checks how attributes fit together, fills in dependent defaults, and adapts the
  // signature.
  virtual void configure(Signature& /*signature*/) {}

  // All outputs, hidden ones too. Shapes are complete, and have passed the two rules below.
  virtual Values compute(Inputs& in) const = 0;
  // Override this only if the gradient is not simply that of the body.
  virtual Values gradient(const Backward& /*backward*/) const { return {}; }

  // Needed only to infer anything but complete outputs from complete inputs.
  virtual void infer_shapes(ShapeFacts& /*shapes*/) const {}
  virtual void infer_types(TypeFacts& types) const { types.unify(); }
  // The text of a `ctx` attribute, for operators that have no input to take their device from.
  virtual std::string_view device() const { return ""; }

  // Whether a graph that holds it cannot be compiled, and is run node by node.
  virtual bool needs_arrays() const;
  virtual Predictability predictability() const { return Predictability::kNone; }
  // Only of a layer whose product the back end can take in bytes.
  virtual QuantizableProduct quantizable_product() const { return QuantizableProduct::kNone; }

  const Operator& op() const { return *op_; }
  const Signature& signature() const { return signature_; }
  const Subgraphs& subgraphs() const { return subgraphs_; }
  // The text that it was configured from.
  const AttributeMap& attributes() const { return attributes_; }

  // Runs the body with the current tracer, and attaches the gradient.
  Values evaluate(Inputs& in) const;

 private:
  friend class Operator;
  const Operator* op_ = nullptr;
  AttributeMap attributes_;
  Subgraphs subgraphs_;
  Signature signature_;
};

using OperationPtr = std::shared_ptr<const Operation>;

// What the rules say about the outputs, given the inputs and whatever is `known` of the outputs. A
// shape may stay unknown, and a dtype that does is float32.
std::vector<TensorType> expected_outputs(const Operation& operation,
                                         std::span<const TensorType> inputs,
                                         std::span<const TensorType> known = {});

}  // namespace moxie

// What the update operators share: how their inputs are arranged, and mixed precision.
#pragma once

#include "ops/optimizer/update_rules.h"
#include "ops/registry.h"

namespace moxie {

// A mixed-precision update computes with a float32 copy of the weight, and has float32 states.
enum class Precision { kOwn, kMixed };

// The inputs are a group for each weight, and then some that all weights share. A group is the
// weight, its gradient, the rule's states and, in mixed precision, the copy. Each weight has an
// output, for which callers pass the weight itself.
class UpdateOperation : public Operation {
 public:
  struct Port {
    const char* name;
    const char* doc;
  };
  using Ports = std::vector<Port>;

  static constexpr Port kLastStep{"mom", "The last step, which is updated."};
  static constexpr Port kMean{"mean", "The moving average of the gradient, which is updated."};
  static constexpr Port kVariance{"var", "The moving average of its square, which is updated."};
  static constexpr Port kCopy{"weight32", "The weight in float32, which is updated."};

  void configure(Signature& signature) override;
  void infer_shapes(ShapeFacts& shapes) const override;
  void infer_types(TypeFacts& types) const override;
  Values compute(Inputs& in) const final;

 protected:
  UpdateOperation(Precision precision, Ports states, Ports shared = {});

  // The output for one weight, and then the new values of all the states in its group.
  virtual Values step(size_t index, const Operands& group, std::span<const Value> shared) const = 0;

  // A group as rules want it, and a rule's results as `step` returns them. Both are elementwise.
  Operands widened(const Operands& group) const;
  Values narrowed(Values results, const Operands& group) const;
  // One pass over memory that does both around a rule.
  Values fused(const Operands& group, FunctionRef<Values(const Operands&)> rule) const;

  bool is_mixed() const { return precision_ == Precision::kMixed; }
  size_t group_size() const { return 2 + states_.size(); }

  // These declare the name, which is prefix + rule or prefix + "mp_" + rule, and the inputs.
  void declare_one(Declaration& op, std::string_view prefix, std::string_view rule, std::string doc,
                   std::vector<std::string> aliases = {});
  void declare_several(Declaration& op, std::string_view prefix, std::string_view rule,
                       std::string doc);

  void declare_count(Declaration& op, std::string name);
  void declare_scale(Declaration& op);
  void declare_limit(Declaration& op, std::string name = "clip_gradient");
  void require_one_per_weight(std::string_view attribute, size_t found) const;

  int count_ = 1;
  double scale_ = 1;
  double limit_ = -1;

 private:
  std::string full_name(std::string_view prefix, std::string_view rule) const;
  std::vector<Input> group_inputs(std::string_view suffix) const;

  Precision precision_;
  Ports states_;
  Ports shared_;
};

// Registers an operator and its mixed-precision form.
template <class T>
struct BothPrecisions : Register<T> {
  BothPrecisions() : Register<T>{T(Precision::kOwn), T(Precision::kMixed)} {}
};

// Appended to the description of the mixed-precision form of an operator.
inline constexpr const char* kMixedPrecisionDoc = " It computes with float32 copies of weights.";

}  // namespace moxie

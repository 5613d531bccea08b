// Value, the tensor that operators and gradients are written against.
//
// What a Value is depends on the Tracer that is active on the thread: a real array in an eager
// call, a node of the graph that is being compiled, or only a shape and a type during inference.
// Code cannot tell which, so one body serves all three.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backend/primitives.h"
#include "base/device.h"

namespace moxie {

// Immutable, and cheap to copy. A default-constructed Value is absent, which as a gradient means 0.
class Value {
 public:
  // Tracers derive from this to attach what they need.
  struct Body {
    TensorType type;
  };

  Value() = default;
  explicit Value(std::shared_ptr<const Body> body) : body_(std::move(body)) {}
  // A Value that is only a shape and a type.
  static Value abstract(const TensorType& type) {
    return Value(std::make_shared<const Body>(Body{type}));
  }

  explicit operator bool() const { return body_ != nullptr; }
  // Also the Value's identity.
  const Body* body() const { return body_.get(); }

  const TensorType& type() const { return body_->type; }
  const Shape& shape() const { return type().shape; }
  DType dtype() const { return type().dtype; }
  int rank() const { return shape().rank(); }
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t extent(int64_t axis) const { return shape()[normalize_axis(axis, rank())]; }

 private:
  std::shared_ptr<const Body> body_;
};

using Values = std::vector<Value>;

// What a gradient rule is given.
struct Backward {
  const Values& inputs;
  const Values& outputs;
  const Values& output_gradients;   // absent where nothing arrived
  const std::vector<bool>& needed;  // for each input

  // The gradient of an output; zeros if nothing arrived.
  Value gradient(size_t output = 0) const;
};

// Returns the gradient of each input, of that input's type. Absent and omitted ones are 0.
using GradientRule = std::function<Values(const Backward&)>;

// How gradients pass from some Values back to others.
struct Derivation {
  Values inputs;
  Values outputs;
  GradientRule rule;
  bool is_source = false;  // the rule applies even if no gradient arrives, as for a loss head
};

class Tracer {
 public:
  // Makes a tracer the thread's current one for its own lifetime.
  class Scope {
   public:
    explicit Scope(Tracer& tracer);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Tracer* previous_;
  };

  // A RandomKey as two int64, and the distance from its stream to one that nothing else uses.
  struct RandomStream {
    Value key;
    int64_t offset = 0;
  };

  explicit Tracer(bool is_training) : is_training_(is_training) {}
  virtual ~Tracer() = default;
  static Tracer& current();

  bool is_training() const { return is_training_; }

  virtual Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
                       std::span<const TensorType> outputs) = 0;
  virtual RandomStream random_stream() = 0;
  // Where the primitives will run, for a body that has a better form on a GPU.
  virtual Device device() const { return {}; }
  // Where derivations go; null if nobody will ask for gradients.
  virtual std::vector<Derivation>* tape() { return nullptr; }

 private:
  bool is_training_;
};

// Computes nothing but shapes and types, and counts the work that it would have been.
class AbstractTracer final : public Tracer {
 public:
  using Tracer::Tracer;
  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override;
  RandomStream random_stream() override;
  double flops() const { return flops_; }

 private:
  double flops_ = 0;
};

inline bool is_training() { return Tracer::current().is_training(); }

// Applies a primitive with the current tracer. If any operand is empty the outputs are zeros, so
// kernels never meet one. Without a rule, no gradient passes.
Values apply(const PrimitivePtr& primitive, const Values& inputs,
             const std::vector<TensorType>& outputs, GradientRule rule = nullptr);

// The same numbers, through which no gradient passes.
Value stop_gradient(const Value& value);

// Returns the derivation's outputs with its rule in place of the gradients that they had.
Values with_gradient(Derivation derivation);

}  // namespace moxie

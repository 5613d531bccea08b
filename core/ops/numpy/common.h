// What the operators behind MXNet's `np` namespace have in common.
#pragma once

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {

inline Value flattened(const Value& x) { return reshape(x, {x.shape().count()}); }

inline Shape joined(Shape front, const Dims& back) {
  front.append(back);
  return front;
}

// With axes of extent 1 in front.
inline Value with_rank(const Value& x, int rank) {
  return reshape(x, joined(Dims::filled(std::max(rank - x.rank(), 0), 1), x.shape()));
}

// What a mean or a quotient of such numbers is.
inline DType real_type(DType dtype) {
  return is_floating(dtype) || dtype == DType::kUnknown ? dtype : DType::kFloat32;
}

// Where integers lose nothing as reals, and narrow floats have room for sums.
inline Value widened(const Value& x) {
  return cast(x, is_floating(x.dtype()) ? compute_type(x.dtype()) : DType::kFloat64);
}

// 1 where `condition` is not 0, ready to select among values of that dtype.
inline Value truths_as(const Value& condition, DType dtype) {
  return cast(condition.dtype() == DType::kBool ? condition : not_equal(condition, 0), dtype);
}

// Another name and other arguments for one of the classic operators.
class Borrowing : public Operation {
 public:
  void infer_shapes(ShapeFacts& shapes) const override { classic_->infer_shapes(shapes); }
  void infer_types(TypeFacts& types) const override { classic_->infer_types(types); }
  Values compute(Inputs& in) const override { return classic_->evaluate(in); }

 protected:
  const Operation& borrow(std::string_view name, const AttributeMap& attributes = {}) {
    classic_ = operator_named(name).configure(attributes);
    return *classic_;
  }

 private:
  OperationPtr classic_;
};

}  // namespace moxie

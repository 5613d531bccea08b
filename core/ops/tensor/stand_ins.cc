#include "ops/tensor/stand_ins.h"

#include <algorithm>
#include <optional>

namespace moxie {
namespace {

constexpr int64_t kStandIn = 5040;  // a multiple of most numbers that an operator divides by

// Nothing if the body refuses these shapes.
std::optional<Values> outputs_with(int64_t stand_in, const Operation& operation,
                                   const ShapeFacts& shapes) {
  try {
    Inputs in;
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      Shape shape = shapes.input(i);
      std::ranges::replace(shape, kUnknownExtent, stand_in);
      in.push_back(Value::abstract({shape}));
    }
    in.expected.assign(shapes.output_count(), {Shape::unknown()});
    AbstractTracer tracer(false);
    const Tracer::Scope scope(tracer);
    return operation.compute(in);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Shape common_part(Shape a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::unknown();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) a[axis] = kUnknownExtent;
  }
  return a;
}

}  // namespace

void infer_with_stand_ins(const Operation& operation, ShapeFacts& shapes) {
  bool is_complete = true;
  for (size_t i = 0; i < shapes.input_count(); ++i) {
    if (!shapes.input(i).has_rank()) return;
    is_complete = is_complete && shapes.input(i).is_complete();
  }
  if (is_complete) return;
  const auto large = outputs_with(kStandIn, operation, shapes);
  const auto larger = outputs_with(2 * kStandIn, operation, shapes);
  if (!large || !larger) return;
  // This one shows where the result is the lesser of an unknown extent and something else.
  const auto small = outputs_with(1, operation, shapes);
  for (size_t i = 0; i < large->size(); ++i) {
    const Shape shape = common_part((*large)[i].shape(), (*larger)[i].shape());
    shapes.set_output(i, small ? common_part(shape, (*small)[i].shape()) : shape);
  }
}

}  // namespace moxie

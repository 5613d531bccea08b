// Operators that test a condition on all elements, or find where it holds.
#include "ops/host_values.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

// A scalar: 1 if no element is 0.
Value holds_everywhere(const Value& condition) {
  if (condition.shape().contains(0)) return full({{}, condition.dtype()}, 1);
  return reshape(reduce(Reduction::kMinimum, condition, Dims::range(condition.rank())), {});
}

struct BooleanMask : Operation {
  int axis = 0;

  void declare(Declaration& op) override {
    op.name("_contrib_boolean_mask", {"_npi_boolean_mask"});
    op.doc("The slices of the data for which the index is not 0.");
    op.input("data", "Any array.");
    op.input("index", "A vector with an element for each slice.");
    op.attribute("axis", axis, "The axis that counts the slices.");
    op.reads_elements();
  }

  void infer_types(TypeFacts& types) const override { share_type(types, {0}); }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(in[1].shape() == Shape{in[0].extent(axis)},
                  "input 'index': expected shape ({},), found {}", in[0].extent(axis),
                  in[1].shape());
    return {take(in[0], nonzero_positions(in[1]), axis)};
  }
};

struct Nonzero : Operation {
  void declare(Declaration& op) override {
    op.name("_npx_nonzero", {"_npi_nonzero"});
    op.doc("A row of int64 coordinates for each element that is not 0, in row-major order.");
    op.input("x", "Any array. A scalar counts as a vector.");
    op.reads_elements();
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    const Shape shape = or_vector(in[0].shape());
    const Value positions = along_axis(nonzero_positions(in[0]), 0, 2);
    Values columns;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const auto stride = static_cast<double>(shape.from(axis + 1).product());
      columns.push_back(
          fuse_one([&] { return modulo(positions / stride, static_cast<double>(shape[axis])); }));
    }
    return {concatenate(columns, 1)};
  }
};

struct ConstraintCheck : Operation {
  std::string msg = "Constraint violated.";

  void declare(Declaration& op) override {
    op.name("_npx_constraint_check");
    op.doc("A scalar that is true. If an element is false, the next wait fails instead.");
    op.input("input", "Booleans.");
    op.attribute("msg", msg, "What the error says.");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {}); }

  void infer_types(TypeFacts& types) const override {
    types.set_input(0, DType::kBool);
    types.set_output(0, DType::kBool);
  }

  Values compute(Inputs& in) const override {
    return {checked(holds_everywhere(in[0]), 1, 1,
                    fmt::format("{}: {} Expected 1 everywhere", op().name(), msg),
                    ErrorKind::kValue)};
  }
};

struct AllClose : Operation {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = true;

  void declare(Declaration& op) override {
    op.name("_contrib_allclose");
    op.doc(
        "A uint8 scalar: 1 if abs(a - b) <= atol + rtol * abs(b) everywhere. An infinity is close "
        "only to itself.");
    op.input("a", "Any array.");
    op.input("b", "An array of the same shape.");
    op.attribute("rtol", rtol, "The relative tolerance.");
    op.attribute("atol", atol, "The absolute tolerance.");
    op.attribute("equal_nan", equal_nan, "Whether NaN is close to NaN.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(2, 0);
    shapes.set_output(0, {});
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(2, 0);
    types.set_output(0, DType::kUInt8);
  }

  Values compute(Inputs& in) const override {
    const Value is_close = fuse_one([&] {
      const Value a = cast(in[0], DType::kFloat64);
      const Value b = cast(in[1], DType::kFloat64);
      const Value is_near = less_equal(abs(a - b), abs(b) * rtol + atol) * equal(b * 0, 0);
      const Value close = maximum(is_near, equal(a, b));
      return cast(equal_nan ? close + not_equal(a, a) * not_equal(b, b) : close, DType::kUInt8);
    });
    return {holds_everywhere(is_close)};
  }
};

const Register<BooleanMask> boolean_mask;
const Register<Nonzero> nonzero;
const Register<ConstraintCheck> constraint_check;
const Register<AllClose> all_close;

}  // namespace
}  // namespace moxie

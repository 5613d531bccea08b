// Functions of one array, element by element.
#include <cmath>
#include <numbers>

#include "ops/primitives/elementwise.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

using UnaryFunction = Value (*)(const Value&);

struct Unary : SameShapeOperation {
  Unary(Names names, const char* doc, UnaryFunction function)
      : names_(names), doc_(doc), function_(function) {}

  void declare(Declaration& op) override {
    declare_names(op, names_);
    op.doc(doc_);
    op.input("data", "Any array.");
  }

  Values compute(Inputs& in) const override { return {function_(in[0])}; }

 private:
  Names names_;
  const char* doc_;
  UnaryFunction function_;
};

Value rsqrt(const Value& x) {
  return fuse_one([&] { return 1 / sqrt(x); });
}

// Fused code in which integers count as reals, until the result is cut to their dtype.
Value through_reals(const Value& x, FunctionRef<Value(const Value&)> body) {
  const DType real = is_floating(x.dtype()) ? x.dtype() : DType::kFloat64;
  return fuse_one([&] { return cast(body(cast(x, real)), x.dtype()); });
}

Value rcbrt(const Value& x) {
  return through_reals(x, [](const Value& real) { return 1 / cbrt(real); });
}

Value scaled(const Value& x, double factor) {
  return through_reals(x, [&](const Value& real) { return real * factor; });
}

Value divide_by_root_of_width(const Value& x) {
  return scaled(x, 1 / std::sqrt(static_cast<double>(x.extent(-1))));
}

Value degrees(const Value& x) { return scaled(x, 180 / std::numbers::pi); }
Value radians(const Value& x) { return scaled(x, std::numbers::pi / 180); }

Value round_half_down(const Value& x) {
  return fuse_one([&] { return select(less_equal(x - floor(x), ceil(x) - x), floor(x), ceil(x)); });
}

// Large integers would not survive the way through floating point.
template <UnaryFunction kRound>
Value whole(const Value& x) {
  return is_floating(x.dtype()) ? kRound(x) : x;
}

const Register<Unary> unary{
    {{"_copy", "identity"}, "A copy of the data.", [](const Value& x) { return x; }},
    {{"BlockGrad", "stop_gradient", "_sparse_stop_gradient"},
     "A copy through which no gradient passes.",
     stop_gradient},
    {{"zeros_like", "_sparse_zeros_like"},
     "Zeros shaped like the data.",
     [](const Value& x) { return full(x.type(), 0); }},
    {{"ones_like"}, "Ones shaped like the data.", [](const Value& x) { return full(x.type(), 1); }},
    {{"negative", "_sparse_negative"}, "-x for each element.", [](const Value& x) { return -x; }},
    {{"reciprocal"}, "1 / x for each element.", [](const Value& x) { return 1 / x; }},
    {{"abs", "_sparse_abs"}, "The absolute value of each element.", abs},
    {{"sign", "_sparse_sign"}, "-1, 0 or 1, by the sign of each element.", sign},
    {{"square", "_sparse_square"}, "The square of each element.", square},
    {{"sqrt", "_sparse_sqrt"}, "The square root of each element.", sqrt},
    {{"rsqrt", "_sparse_rsqrt"}, "1 / sqrt(x) for each element.", rsqrt},
    {{"exp", "_sparse_exp"}, "The exponential of each element.", exp},
    {{"log", "_sparse_log"}, "The natural logarithm of each element.", log},
    {{"erf", "_npx_erf"}, "The error function of each element.", erf},
    {{"tanh", "_sparse_tanh"}, "The hyperbolic tangent of each element.", tanh},
    {{"sigmoid", "_sparse_sigmoid"}, "1 / (1 + exp(-x)) for each element.", sigmoid},
    {{"softsign"}, "x / (1 + abs(x)) for each element.", softsign},
    {{"floor", "_sparse_floor"}, "Each element, rounded down.", whole<floor>},
    {{"ceil", "_sparse_ceil"}, "Each element, rounded up.", whole<ceil>},
    {{"trunc", "_sparse_trunc"}, "Each element, rounded towards 0.", whole<trunc>},
    {{"fix", "_sparse_fix"}, "Each element, rounded towards 0.", whole<trunc>},
    {{"round", "_sparse_round"}, "The nearest whole numbers. Halves go away from 0.", whole<round>},
    {{"rint", "_sparse_rint"},
     "The nearest whole numbers. Halves go down.",
     whole<round_half_down>},
    {{"cbrt", "_sparse_cbrt"}, "The cube root of each element.", cbrt},
    {{"rcbrt"}, "1 / cbrt(x) for each element.", rcbrt},
    {{"expm1", "_sparse_expm1"}, "exp(x) - 1 for each element, accurate near 0.", expm1},
    {{"log1p", "_sparse_log1p"}, "log(1 + x) for each element, accurate near 0.", log1p},
    {{"log2", "_sparse_log2"}, "The logarithm to base 2 of each element.", log2},
    {{"log10", "_sparse_log10"}, "The logarithm to base 10 of each element.", log10},
    {{"sin", "_sparse_sin"}, "The sine of each angle in radians.", sin},
    {{"cos", "_sparse_cos"}, "The cosine of each angle in radians.", cos},
    {{"tan", "_sparse_tan"}, "The tangent of each angle in radians.", tan},
    {{"arcsin", "_sparse_arcsin"}, "The inverse sine of each element.", asin},
    {{"arccos", "_sparse_arccos"}, "The inverse cosine of each element.", acos},
    {{"arctan", "_sparse_arctan"}, "The inverse tangent of each element.", atan},
    {{"sinh", "_sparse_sinh"}, "The hyperbolic sine of each element.", sinh},
    {{"cosh", "_sparse_cosh"}, "The hyperbolic cosine of each element.", cosh},
    {{"arcsinh", "_sparse_arcsinh"}, "The inverse hyperbolic sine of each element.", asinh},
    {{"arccosh", "_sparse_arccosh"}, "The inverse hyperbolic cosine of each element.", acosh},
    {{"arctanh", "_sparse_arctanh"}, "The inverse hyperbolic tangent of each element.", atanh},
    {{"degrees", "_sparse_degrees"}, "Converts angles from radians to degrees.", degrees},
    {{"radians", "_sparse_radians"}, "Converts angles from degrees to radians.", radians},
    {{"erfinv", "_npx_erfinv"}, "The inverse error function of each element.", erfinv},
    {{"gamma", "_npx_gamma", "_sparse_gamma"}, "The gamma function of each element.", tgamma},
    {{"gammaln", "_npx_gammaln", "_sparse_gammaln"},
     "log(abs(gamma(x))) for each element, without overflow.",
     log_gamma},
    {{"logical_not"},
     "1 where the data is 0, and 0 elsewhere.",
     [](const Value& x) { return equal(x, 0); }},
    {{"_contrib_div_sqrt_dim"},
     "Divides by the square root of the last extent.",
     divide_by_root_of_width},
};

// A step function that training treats as the identity.
struct StraightThrough : Unary {
  using Unary::Unary;
  Values gradient(const Backward& backward) const override { return {backward.gradient()}; }
};

const Register<StraightThrough> straight_through{
    {{"_contrib_round_ste", "_sparse__contrib_round_ste"},
     "Like round, but the gradient passes unchanged.",
     whole<round>},
    {{"_contrib_sign_ste", "_sparse__contrib_sign_ste"},
     "Like sign, but the gradient passes unchanged.",
     sign},
};

// Unlike the layer, whose speed matters more, this has the gradient NaN at NaN.
struct Relu : Unary {
  Relu() : Unary({"relu", "_sparse_relu"}, "max(x, 0) for each element.", relu) {}

  Values gradient(const Backward& backward) const override {
    const Value& y = backward.outputs[0];
    const Value g = backward.gradient();
    return {fuse_one([&] { return select(greater(y, 0), g, y); })};
  }
};

const Register<Relu> relu_operator;

struct NumpyCopy : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_np_copy");
    op.doc("A copy of the array.");
    op.input("a", "Any array.");
  }

  Values compute(Inputs& in) const override { return {in[0]}; }
};

struct GradientMultiplier : SameShapeOperation {
  double scalar = 1;
  bool is_int = true;

  void declare(Declaration& op) override {
    op.name("_contrib_gradientmultiplier");
    op.doc("A copy of the data, whose gradient is multiplied by a number on its way back.");
    op.input("data", "Any array.");
    op.attribute("scalar", scalar, "The number.");
    op.attribute("is_int", is_int, "Has no effect.");
  }

  Values compute(Inputs& in) const override { return {in[0]}; }
  Values gradient(const Backward& backward) const override {
    return {backward.gradient() * scalar};
  }
};

struct HardSigmoid : SameShapeOperation {
  double alpha = 0.2;
  double beta = 0.5;

  void declare(Declaration& op) override {
    op.name("hard_sigmoid");
    op.doc("alpha * x + beta, limited to the interval from 0 to 1.");
    op.input("data", "Floating-point numbers.");
    op.attribute("alpha", alpha, "The slope.");
    op.attribute("beta", beta, "The result for 0.");
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    // Unlike clip, this passes no gradient at the two corners.
    return {fuse_one([&] {
      const Value line = in[0] * alpha + beta;
      return select(greater_equal(line, 1), 1, relu(line));
    })};
  }
};

struct SmoothL1 : SameShapeOperation {
  double scalar = 1;

  void declare(Declaration& op) override {
    op.name("smooth_l1", {"_npx_smooth_l1"});
    op.doc("(s * x)^2 / 2 where abs(x) < 1 / s^2, and abs(x) - 0.5 / s^2 elsewhere.");
    op.input("data", "Any array.");
    op.attribute("scalar", scalar, "The number s.");
  }

  Values compute(Inputs& in) const override {
    const double corner = 1 / (scalar * scalar);
    return {through_reals(in[0], [&](const Value& x) {
      return select(greater(abs(x), corner), abs(x) - corner / 2, square(x) * (0.5 / corner));
    })};
  }
};

struct Quadratic : SameShapeOperation {
  double a = 0;
  double b = 0;
  double c = 0;

  void declare(Declaration& op) override {
    op.name("_contrib_quadratic");
    op.doc("a * x^2 + b * x + c for each element.");
    op.input("data", "Any array.");
    op.attribute("a", a, "The factor of x^2.");
    op.attribute("b", b, "The factor of x.");
    op.attribute("c", c, "The constant term.");
  }

  Values compute(Inputs& in) const override {
    return {through_reals(in[0], [&](const Value& x) { return (x * a + b) * x + c; })};
  }
};

struct Clip : SameShapeOperation {
  double a_min = 0;
  double a_max = 0;

  void declare(Declaration& op) override {
    op.name("clip", {"_npi_clip", "_sparse_clip"});
    op.doc("Limits each element to an interval.");
    op.input("data", "Any array.");
    op.attribute("a_min", a_min, "The lower bound.").required();
    op.attribute("a_max", a_max, "The upper bound.").required();
  }

  Values compute(Inputs& in) const override {
    return {fuse_one([&] { return clip(in[0], a_min, a_max); })};
  }
};

const Register<Clip> clip_operator;
const Register<NumpyCopy> numpy_copy;
const Register<GradientMultiplier> gradient_multiplier;
const Register<HardSigmoid> hard_sigmoid;
const Register<SmoothL1> smooth_l1;
const Register<Quadratic> quadratic;

}  // namespace
}  // namespace moxie

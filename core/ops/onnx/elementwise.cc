#include <cmath>

#include "backend/integer_function.h"
#include "ops/nn/activation.h"
#include "ops/nn/dropout.h"
#include "ops/onnx/call.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/quantization.h"

namespace moxie::onnx_ops {
namespace {

using enum Function;
using Bits = prim::IntegerFunction::Kind;

constexpr TypeRule kBoolean = always<DType::kBool>;

template <Function kFunction>
Values unary(const Call& c) {
  return {map(kFunction, {c[0]})};
}

template <Function kFunction, size_t kFirst = 0>
Values binary(const Call& c) {
  return {map(kFunction, {c[kFirst], c[1 - kFirst]})};
}

template <Function kFunction>
Values folded(const Call& c) {
  Value result = c[0];
  for (size_t i = 1; i < c.size(); ++i) result = map(kFunction, {result, c[i]});
  return {result};
}

template <Value (*kFormula)(const Call&, const Value&)>
Values formula(const Call& c) {
  const Value x = c.real(0);
  return {fuse_one([&] { return kFormula(c, x); })};
}

// The formula of the first operand, times the second.
template <Value (*kFormula)(const Call&, const Value&)>
Values gated(const Call& c) {
  return {formula<kFormula>(c)[0] * c.real(1)};
}

Value approximable_gelu(const Call& c, const Value& x) {
  if (c.choice("approximate", {"none", "tanh"}) == "none") return gelu(x);
  return 0.5 * x * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Value swish(const Call& c, const Value& x) { return x * sigmoid(x * c.number("alpha", 1)); }
Value plain_elu(const Call& c, const Value& x) { return elu(x, c.number("alpha", 1)); }
Value mish(const Call& /*c*/, const Value& x) { return x * tanh(softplus(x)); }
Value hard_swish(const Call& /*c*/, const Value& x) { return x * clip(x * (1.0 / 6) + 0.5, 0, 1); }
Value leaky(const Call& c, const Value& x) { return leaky_relu(x, c.number("alpha", 0.01F)); }

Value celu(const Call& c, const Value& x) {
  const double alpha = c.number("alpha", 1);
  return select(greater(x, 0), x, alpha * expm1(minimum(x, 0) / alpha));
}

Value selu(const Call& c, const Value& x) {
  return c.number("gamma", 1.05070102214813232) * elu(x, c.number("alpha", 1.67326319217681885));
}

Value hard_sigmoid(const Call& c, const Value& x) {
  return clip(x * c.number("alpha", 0.2F) + c.number("beta", 0.5), 0, 1);
}

Value thresholded(const Call& c, const Value& x) {
  return select(greater(x, c.number("alpha", 1)), x, 0);
}

Value shrink(const Call& c, const Value& x) {
  const double bound = c.number("lambd", 0.5);
  const double bias = c.number("bias", 0);
  return select(less(x, -bound), x + bias, select(greater(x, bound), x - bias, 0));
}

Value is_infinite(const Call& c, const Value& x) {
  return equal(x, HUGE_VAL) * c.flag("detect_positive", true) +
         equal(x, -HUGE_VAL) * c.flag("detect_negative", true);
}

Values clamp(const Call& c) {
  Value x = c[0];
  if (c.has(1) || c.has_attribute("min")) x = maximum(x, c.has(1) ? Term(c[1]) : c.number("min"));
  if (c.has(2) || c.has_attribute("max")) x = minimum(x, c.has(2) ? Term(c[2]) : c.number("max"));
  return {x};
}

Values raise(const Call& c) {
  const DType dtype = compute_type(c[0].dtype(), DType::kFloat32);
  return {power(cast(c[0], dtype), cast(c[1], dtype))};
}

Values remainder(const Call& c) {
  const Value& a = c[0];
  const Value& b = c[1];
  const bool is_real = is_floating(a.dtype());
  return {fuse_one([&] {
    const Value magnitude = c.flag("fmod") ? modulo(abs(a), abs(b)) : Value();
    const Value rest = magnitude ? select(less(a, 0), -magnitude, magnitude) : modulo(a, b);
    return is_real ? select(equal(b, 0), NAN, rest) : rest;
  })};
}

template <Bits kKind>
Values bitwise(const Call& c) {
  const TensorType type{broadcast_shapes(c[0].shape(), c[1].shape()), DType::kInt64};
  prim::IntegerFunction primitive;
  primitive.kind = kKind;
  const auto spread = [&](const Value& x) { return broadcast_to(cast(x, type.dtype), type.shape); };
  return apply(share(primitive), {spread(c[0]), spread(c[1])}, {type});
}

Values shift_bits(const Call& c) {
  constexpr double kGreatestShift = 62;  // whose power of two is an int64
  const bool is_left = c.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  const auto bits = static_cast<double>(8 * size_of(c[0].dtype()));
  const Value x = cast(c[0], DType::kInt64);
  const Value count = cast(c[1], DType::kInt64);
  return {fuse_one([&] {
    const Value factor = power(2, clip(count, 0, kGreatestShift));
    const Value is_inside = greater_equal(count, 0) * less(count, bits);
    const Value is_short = less_equal(count, kGreatestShift);
    if (is_left) return is_inside * x * factor * (2 - is_short);
    return select(is_inside * is_short, (x - modulo(x, factor)) / factor, -less(x, 0));
  })};
}

Values choose(const Call& c) { return {select(cast(c[0], c[1].dtype()), c[1], c[2])}; }

Values same(const Call& c) { return {c[0]}; }

DType cast_type(const Attributes& node, std::span<const DType> /*operands*/, size_t /*result*/) {
  return dtype_from_onnx(node.integer("to"));
}

// Unless the model decides, it drops elements whenever it is being trained.
Values dropout(const Call& c) {
  const double ratio = c.has(1) ? c.known_number(1) : c.number("ratio", 0.5);
  MOXIE_REQUIRE(ratio >= 0 && ratio < 1, "expected a ratio from 0 to below 1, found {}", ratio);
  const bool drops = c.has(2) ? c.known_integer(2) != 0 : is_training();
  if (!drops || ratio == 0) return {c[0], full({c[0].shape(), DType::kBool}, 1)};
  const Value mask = dropout_mask(c[0].type(), ratio);
  return {c[0] * mask, mask};
}

const Define definitions{
    {"Abs", unary<kAbs>},
    {"Acos", unary<kAcos>},
    {"Acosh", unary<kAcosh>},
    {"Asin", unary<kAsin>},
    {"Asinh", unary<kAsinh>},
    {"Atan", unary<kAtan>},
    {"Atanh", unary<kAtanh>},
    {"Ceil", unary<kCeil>},
    {"Cos", unary<kCos>},
    {"Cosh", unary<kCosh>},
    {"Erf", unary<kErf>},
    {"Exp", unary<kExp>},
    {"Expm1", unary<kExpm1>},
    {"Floor", unary<kFloor>},
    {"Log", unary<kLog>},
    {"Log1p", unary<kLog1p>},
    {"Neg", unary<kNegate>},
    {"Relu", unary<kRelu>},
    {"Sigmoid", unary<kSigmoid>},
    {"Sign", unary<kSign>},
    {"Sin", unary<kSin>},
    {"Sinh", unary<kSinh>},
    {"Softplus", unary<kSoftplus>},
    {"Sqrt", unary<kSqrt>},
    {"Tan", unary<kTan>},
    {"Tanh", unary<kTanh>},
    {"Reciprocal", [](const Call& c) { return Values{1 / c[0]}; }},
    {"Round", [](const Call& c) { return Values{round_to_even(c[0])}; }},
    {"Softsign", [](const Call& c) { return Values{softsign(c[0])}; }},

    {"Celu", formula<celu>, "alpha"},
    {"Elu", formula<plain_elu>, "alpha"},
    {"Gelu", formula<approximable_gelu>, "approximate"},
    {"GeGLU", gated<approximable_gelu>, "approximate"},
    {"HardSigmoid", formula<hard_sigmoid>, "alpha beta"},
    {"HardSwish", formula<hard_swish>},
    {"LeakyRelu", formula<leaky>, "alpha"},
    {"Mish", formula<mish>},
    {"PRelu",
     [](const Call& c) { return Values{fuse_one([&] { return leaky_relu(c[0], c[1]); })}; }},
    {"Selu", formula<selu>, "alpha gamma"},
    {"Shrink", formula<shrink>, "bias lambd"},
    {"Swish", formula<swish>, "alpha"},
    {"SwiGLU", gated<swish>, "alpha"},
    {"ThresholdedRelu", formula<thresholded>, "alpha"},
    {"Clip", clamp, "min max"},

    {"Add", binary<kAdd>},
    {"Sub", binary<kSubtract>},
    {"Mul", binary<kMultiply>},
    {"Div", binary<kDivide>},
    {"Pow", raise},
    {"Mod", remainder, "fmod"},
    {"Sum", folded<kAdd>},
    {"Max", folded<kMaximum>},
    {"Min", folded<kMinimum>},
    {"Mean",
     [](const Call& c) { return Values{folded<kAdd>(c)[0] / static_cast<double>(c.size())}; }},

    {"Equal", binary<kEqual>, "", kBoolean},
    {"Less", binary<kLess>, "", kBoolean},
    {"LessOrEqual", binary<kLessEqual>, "", kBoolean},
    {"Greater", binary<kLess, 1>, "", kBoolean},
    {"GreaterOrEqual", binary<kLessEqual, 1>, "", kBoolean},
    {"IsNaN", [](const Call& c) { return Values{not_equal(c[0], c[0])}; }, "", kBoolean},
    {"IsInf", formula<is_infinite>, "detect_negative detect_positive", kBoolean},
    {"And", binary<kMinimum>},
    {"Or", binary<kMaximum>},
    {"Xor", binary<kNotEqual>},
    {"Not", [](const Call& c) { return Values{equal(c[0], 0)}; }},
    {"Where", choose, "", like<1>},

    {"BitwiseAnd", bitwise<Bits::kAnd>},
    {"BitwiseOr", bitwise<Bits::kOr>},
    {"BitwiseXor", bitwise<Bits::kXor>},
    {"BitwiseNot", [](const Call& c) { return Values{-1 - cast(c[0], DType::kInt64)}; }},
    {"BitShift", shift_bits, "direction"},

    {"Identity", same},
    // The other attributes concern only types of 8-bit floats.
    {"Cast", same, "to saturate round_mode", cast_type},
    {"CastLike", same, "saturate round_mode", like<1>},
    {"Dropout",
     dropout,
     "ratio seed",
     data_then<DType::kBool>,
     {1, 2},
     Definition::Nature::kRandom},
};

}  // namespace
}  // namespace moxie::onnx_ops

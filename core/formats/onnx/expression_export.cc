// The table of scalar functions, in ONNX's operators.
#include <numbers>

#include "formats/onnx/fragment.h"

namespace moxie::onnx_format {
namespace {

using enum Function;

constexpr std::pair<Function, std::string_view> kSame[] = {
    {kIdentity, "Identity"}, {kNegate, "Neg"},   {kAbs, "Abs"},      {kSign, "Sign"},
    {kAdd, "Add"},           {kSubtract, "Sub"}, {kMultiply, "Mul"}, {kDivide, "Div"},
    {kMaximum, "Max"},       {kMinimum, "Min"}};
constexpr std::pair<Function, std::string_view> kSameOnReals[] = {
    {kRelu, "Relu"},   {kFloor, "Floor"}, {kCeil, "Ceil"},       {kSqrt, "Sqrt"},
    {kExp, "Exp"},     {kLog, "Log"},     {kSin, "Sin"},         {kCos, "Cos"},
    {kTan, "Tan"},     {kAsin, "Asin"},   {kAcos, "Acos"},       {kAtan, "Atan"},
    {kSinh, "Sinh"},   {kCosh, "Cosh"},   {kTanh, "Tanh"},       {kAsinh, "Asinh"},
    {kAcosh, "Acosh"}, {kAtanh, "Atanh"}, {kSigmoid, "Sigmoid"}, {kSoftplus, "Softplus"},
    {kErf, "Erf"},     {kPower, "Pow"}};
constexpr std::pair<Function, std::string_view> kComparisons[] = {
    {kEqual, "Equal"}, {kNotEqual, "Equal"}, {kLess, "Less"}, {kLessEqual, "LessOrEqual"}};

std::string_view name_in(std::span<const std::pair<Function, std::string_view>> table,
                         Function function) {
  const auto found =
      std::ranges::find(table, function, &std::pair<Function, std::string_view>::first);
  return found == table.end() ? "" : found->second;
}

struct Speller {
  Fragment& out;
  DType dtype;

  template <class... Operands>
  std::string of(std::string_view type, const Operands&... operands) const {
    return out.add(type, {operand(operands)...});
  }
  std::string operand(const std::string& name) const { return name; }
  std::string operand(double number) const { return out.scalar(number, dtype); }

  std::string on_reals(Function function, const std::vector<std::string>& x) const {
    if (const std::string_view same = name_in(kSameOnReals, function); !same.empty())
      return out.add(same, x);
    const std::string& a = x[0];
    const auto with_sign = [&](const std::string& magnitude) {
      return of("Mul", of("Sign", a), magnitude);
    };
    switch (function) {
      case kTrunc:
        return with_sign(of("Floor", of("Abs", a)));
      case kRound:
        return with_sign(of("Floor", of("Add", of("Abs", a), 0.5)));
      case kCbrt:
        return with_sign(of("Pow", of("Abs", a), 1.0 / 3));
      case kExpm1:
        return of("Sub", of("Exp", a), 1.0);
      case kLog1p:
        return of("Log", of("Add", a, 1.0));
      case kLog2:
        return of("Div", of("Log", a), std::numbers::ln2);
      case kLog10:
        return of("Div", of("Log", a), std::numbers::ln10);
      case kHypot:
        return of("Sqrt", of("Add", of("Mul", a, a), of("Mul", x[1], x[1])));
      case kModulo:
        return of("Sub", a, of("Mul", of("Floor", of("Div", a, x[1])), x[1]));
      default:
        return out.refuse("a special function");
    }
  }

  std::string spell(Function function, std::vector<std::string> x) const {
    if (const std::string_view same = name_in(kSame, function); !same.empty())
      return out.add(same, x);
    if (const std::string_view comparison = name_in(kComparisons, function); !comparison.empty()) {
      const std::string truth = out.add(comparison, x);
      return out.cast(function == kNotEqual ? of("Not", truth) : truth, DType::kBool, dtype);
    }
    if (function == kSelect) return of("Where", out.cast(x[0], dtype, DType::kBool), x[1], x[2]);
    if (is_floating(dtype)) return on_reals(function, x);
    if (function == kModulo) return out.add("Mod", x);
    for (std::string& name : x) name = out.cast(name, dtype, DType::kFloat64);
    return out.cast(Speller{out, DType::kFloat64}.on_reals(function, x), DType::kFloat64, dtype);
  }
};

}  // namespace

std::vector<std::string> write_expression(Fragment& fragment, const Expression& expression,
                                          const std::vector<std::string>& inputs) {
  const Speller speller{fragment, expression.compute_type};
  std::vector<std::string> names;
  for (const auto& [function, operands, constant] : expression.instructions) {
    std::vector<std::string> arguments;
    for (int i = 0; i < arity(function); ++i) arguments.push_back(names[operands[i]]);
    names.push_back(function == kInput      ? inputs[operands[0]]
                    : function == kConstant ? speller.operand(constant)
                                            : speller.spell(function, arguments));
  }
  std::vector<std::string> results;
  for (const int result : expression.results) results.push_back(names[result]);
  return results;
}

}  // namespace moxie::onnx_format

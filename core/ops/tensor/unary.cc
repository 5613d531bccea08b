// Functions of one array, element by element.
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

const Register<Unary> unary{
    {{"_copy", "identity"}, "A copy of the data.", [](const Value& x) { return x; }},
    {{"BlockGrad", "stop_gradient"}, "A copy through which no gradient passes.", stop_gradient},
    {{"zeros_like"},
     "Zeros shaped like the data.",
     [](const Value& x) { return full(x.type(), 0); }},
    {{"ones_like"}, "Ones shaped like the data.", [](const Value& x) { return full(x.type(), 1); }},
    {{"negative"}, "-x for each element.", [](const Value& x) { return -x; }},
    {{"reciprocal"}, "1 / x for each element.", [](const Value& x) { return 1 / x; }},
    {{"abs"}, "The absolute value of each element.", abs},
    {{"sign"}, "-1, 0 or 1, by the sign of each element.", sign},
    {{"square"}, "The square of each element.", square},
    {{"sqrt"}, "The square root of each element.", sqrt},
    {{"rsqrt"}, "1 / sqrt(x) for each element.", rsqrt},
    {{"exp"}, "The exponential of each element.", exp},
    {{"log"}, "The natural logarithm of each element.", log},
    {{"erf"}, "The error function of each element.", erf},
    {{"tanh"}, "The hyperbolic tangent of each element.", tanh},
    {{"sigmoid"}, "1 / (1 + exp(-x)) for each element.", sigmoid},
    {{"relu"}, "max(x, 0) for each element.", relu},
    {{"softsign"}, "x / (1 + abs(x)) for each element.", softsign},
};

struct Clip : SameShapeOperation {
  double a_min = 0;
  double a_max = 0;

  void declare(Declaration& op) override {
    op.name("clip");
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

}  // namespace
}  // namespace moxie

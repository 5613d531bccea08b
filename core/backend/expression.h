// Elementwise computations, as short programs over one table of scalar functions.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/dtype.h"

// name, number of operands, domain, formula in a, b and c of type T.
// An Exact function is computed in integers for integer operands; a Real one in floating point.
// Each back end generates its kernels from this table, and ops/primitives holds the derivatives.
// clang-format off
#define MOXIE_SCALAR_FUNCTIONS(X)                                   \
  X(Identity,  1, Exact, a)                                         \
  X(Negate,    1, Exact, -a)                                        \
  X(Abs,       1, Exact, a <= T(0) ? T(0) - a : a)                  \
  X(Sign,      1, Exact, T(a > T(0)) - T(a < T(0)))                 \
  X(Relu,      1, Exact, a <= T(0) ? T(0) : a)                      \
  X(Trunc,     1, Real,  trunc(a))                                  \
  X(Floor,     1, Real,  floor(a))                                  \
  X(Ceil,      1, Real,  ceil(a))                                   \
  X(Round,     1, Real,  round(a))                                  \
  X(Sqrt,      1, Real,  sqrt(a))                                   \
  X(Cbrt,      1, Real,  cbrt(a))                                   \
  X(Exp,       1, Real,  exp(a))                                    \
  X(Expm1,     1, Real,  expm1(a))                                  \
  X(Log,       1, Real,  log(a))                                    \
  X(Log1p,     1, Real,  log1p(a))                                  \
  X(Log2,      1, Real,  log2(a))                                   \
  X(Log10,     1, Real,  log10(a))                                  \
  X(Sin,       1, Real,  sin(a))                                    \
  X(Cos,       1, Real,  cos(a))                                    \
  X(Tan,       1, Real,  tan(a))                                    \
  X(Asin,      1, Real,  asin(a))                                   \
  X(Acos,      1, Real,  acos(a))                                   \
  X(Atan,      1, Real,  atan(a))                                   \
  X(Sinh,      1, Real,  sinh(a))                                   \
  X(Cosh,      1, Real,  cosh(a))                                   \
  X(Tanh,      1, Real,  tanh(a))                                   \
  X(Asinh,     1, Real,  asinh(a))                                  \
  X(Acosh,     1, Real,  acosh(a))                                  \
  X(Atanh,     1, Real,  atanh(a))                                  \
  X(Sigmoid,   1, Real,  T(1) / (T(1) + exp(-a)))                   \
  X(Softplus,  1, Real,  a > T(20) ? a + exp(-a) : log1p(exp(a)))   \
  X(Erf,       1, Real,  erf(a))                                    \
  X(Erfinv,    1, Real,  erfinv(a))                                 \
  X(Gamma,     1, Real,  tgamma(a))                                 \
  X(LogGamma,  1, Real,  log_gamma(a))                              \
  X(Digamma,   1, Real,  digamma(a))                                \
  X(Add,       2, Exact, a + b)                                     \
  X(Subtract,  2, Exact, a - b)                                     \
  X(Multiply,  2, Exact, a * b)                                     \
  X(Divide,    2, Exact, divide(a, b))                              \
  X(Modulo,    2, Exact, modulo(a, b))                              \
  X(Power,     2, Real,  pow(a, b))                                 \
  X(Hypot,     2, Real,  hypot(a, b))                               \
  X(Zeta,      2, Real,  zeta(a, b))                                \
  X(Maximum,   2, Exact, ((a > b) | (a != a)) ? a : b)              \
  X(Minimum,   2, Exact, ((a < b) | (a != a)) ? a : b)              \
  X(Equal,     2, Exact, a == b ? T(1) : T(0))                      \
  X(NotEqual,  2, Exact, a != b ? T(1) : T(0))                      \
  X(Less,      2, Exact, a < b ? T(1) : T(0))                       \
  X(LessEqual, 2, Exact, a <= b ? T(1) : T(0))                      \
  X(Select,    3, Exact, a != T(0) ? b : c)
// clang-format on

namespace moxie {

enum class Function : uint8_t {
#define MOXIE_ENUMERATOR(name, ...) k##name,
  MOXIE_SCALAR_FUNCTIONS(MOXIE_ENUMERATOR)
#undef MOXIE_ENUMERATOR
      kInput,
  kConstant,
};

// 0 for an input or a constant.
int arity(Function function);

struct Instruction {
  Function function;
  std::array<int, 3> operands{};  // earlier instructions; for an input, its index
  double constant = 0;

  bool operator==(const Instruction&) const = default;
};

// Inputs are converted to one compute type on loading, and results from it on storing.
struct Expression {
  static constexpr int kMaxOperands = 16;  // inputs and results together
  static constexpr int kMaxInstructions = 96;

  std::vector<Instruction> instructions;
  std::vector<int> results;
  DType compute_type = DType::kFloat32;

  // These return the index of the instruction, which is an old one if an equal one exists.
  int add(const Instruction& instruction);
  int input(int index) { return add({Function::kInput, {index}}); }
  int constant(double value) { return add({Function::kConstant, {}, value}); }
  // Appends `other`, with its inputs replaced by the given instructions. Returns its results.
  std::vector<int> splice(const Expression& other, std::span<const int> inputs);

  bool operator==(const Expression&) const = default;
};

// "Add(x0, 2)"; an instruction that is used again gets a name.
std::string format_as(const Expression& expression);

// float32, float64 or int64: the narrowest that holds every value of both types well enough.
DType compute_type(DType a, DType b);
inline DType compute_type(DType dtype) { return compute_type(dtype, dtype); }

}  // namespace moxie

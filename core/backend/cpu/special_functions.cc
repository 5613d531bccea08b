#include "backend/cpu/special_functions.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace moxie::cpu {
namespace {

using std::numbers::pi;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The Bernoulli numbers B2, B4 and so on. Asymptotic series in them reach full precision from
// kAsymptotic, to which recurrences move smaller arguments.
constexpr std::array kBernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                5.0 / 66, -691.0 / 2730, 7.0 / 6};
constexpr double kAsymptotic = 16;

}  // namespace

double erfinv(double y) {
  const double size = std::abs(y);
  if (size == 1) return y * kInfinity;
  // Winitzki's approximation has three digits, and each step of Halley's method triples them.
  constexpr double kFit = 0.147;
  const double logarithm = std::log1p(-size) + std::log1p(size);
  const double shift = 2 / (pi * kFit) + logarithm / 2;
  double x = size < 0.01 ? size : std::sqrt(std::sqrt(shift * shift - logarithm / kFit) - shift);
  for (int i = 0; i < 3; ++i) {
    const double excess = size < 0.5 ? std::erf(x) - size : (1 - size) - std::erfc(x);
    x -= excess / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x) + x * excess);
  }
  return std::copysign(x, y);
}

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double digamma(double x) {
  if (x <= 0) {
    const double fraction = x - std::round(x);
    return fraction == 0 ? kInfinity : digamma(1 - x) - pi / std::tan(pi * fraction);
  }
  double sum = 0;
  while (x < kAsymptotic) sum -= 1 / x++;
  sum += std::log(x) - 0.5 / x;
  double factor = 1;
  double degree = 0;
  for (const double bernoulli : kBernoulli) {
    factor /= x * x;
    degree += 2;
    sum -= bernoulli * factor / degree;
  }
  return sum;
}

double zeta(double x, double order) {
  if (x <= 0) {
    const double fraction = x - std::floor(x);
    if (fraction == 0) return kInfinity;
    const double rest = std::ceil(x) - x;
    // The terms left of 0 mirror those from `rest` up to -x.
    const double mirrored = zeta(rest, order) - zeta(1 - x, order);
    return zeta(fraction, order) + std::pow(-1, order) * mirrored;
  }
  double sum = 0;
  while (x < kAsymptotic) sum += std::pow(x++, -order);
  // The Euler-Maclaurin formula gives the remaining terms.
  sum += std::pow(x, 1 - order) / (order - 1) + std::pow(x, -order) / 2;
  double factor = order * std::pow(x, -order - 1) / 2;
  double degree = 0;
  for (const double bernoulli : kBernoulli) {
    sum += bernoulli * factor;
    degree += 2;
    factor *= (order + degree - 1) * (order + degree) / ((degree + 1) * (degree + 2) * x * x);
  }
  return sum;
}

}  // namespace moxie::cpu

// Full double precision, which the sample table's tolerance cannot show.
#include "backend/cpu/special_functions.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <numbers>

namespace moxie::cpu {
namespace {

using std::numbers::egamma, std::numbers::ln2, std::numbers::pi;

auto close_to(double expected) { return Catch::Matchers::WithinRel(expected, 1e-13); }

}  // namespace

TEST_CASE("erfinv undoes erf, near 0 and in the tails") {
  for (const double x : {1e-300, 1e-9, 0.005, 0.01, 0.3, 0.5, 1.0, -1.5}) {
    CHECK_THAT(erfinv(std::erf(x)), close_to(x));
  }
  for (const double tail : {0x1p-10, 0x1p-30, 0x1p-53}) {
    CHECK_THAT(std::erfc(erfinv(1 - tail)), close_to(tail));
  }
}

TEST_CASE("digamma has its closed forms") {
  CHECK_THAT(digamma(0.5), close_to(-egamma - 2 * ln2));
  CHECK_THAT(digamma(-0.75), close_to(-egamma - pi / 2 - 3 * ln2 + 4.0 / 3));
  double harmonic = 0;
  for (int n = 1; n < 40; ++n) {
    CHECK_THAT(digamma(n), close_to(harmonic - egamma));
    harmonic += 1.0 / n;
  }
}

TEST_CASE("zeta has its closed forms, and loses one term with each step to the right") {
  CHECK_THAT(zeta(1, 2), close_to(pi * pi / 6));
  CHECK_THAT(zeta(0.5, 4), close_to(std::pow(pi, 4) / 6));
  for (const double order : {2, 3, 4}) {
    for (const double x : {-7.25, -0.75, 0.25, 15.5, 30.0}) {
      CHECK_THAT(zeta(x + 1, order) + std::pow(x, -order), close_to(zeta(x, order)));
    }
  }
}

}  // namespace moxie::cpu

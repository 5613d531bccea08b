// Operators that draw random numbers: their distributions, and gradients that follow the draw.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "ops/running.h"

namespace test {
namespace {

constexpr int64_t kCount = 40000;

// The mean and deviation must be within five standard errors of the mean.
void check_moments(const Doubles& values, double mean, double deviation) {
  double total = 0;
  double squares = 0;
  for (const double value : values) {
    total += value;
    squares += (value - mean) * (value - mean);
  }
  const auto count = static_cast<double>(values.size());
  CHECK(std::abs(total / count - mean) < 5 * deviation / std::sqrt(count));
  CHECK(std::abs(std::sqrt(squares / count) - deviation) < 5 * deviation / std::sqrt(count));
}

void check_uniform(const Doubles& values, double low, double high) {
  CHECK(std::ranges::min(values) >= low);
  CHECK(std::ranges::max(values) <= high);
  check_moments(values, (low + high) / 2, (high - low) / std::sqrt(12));
}

Tensor constant(const Shape& shape, double value) {
  return {.shape = shape, .values = Doubles(count_of(shape), value)};
}

}  // namespace

TEST_CASE("Samplers follow their distributions", "[random]") {
  ok(MXRandomSeed(1));
  for (const int dtype : {kFloat16, kFloat32, kFloat64}) {
    CAPTURE(dtype);
    const Array out = Array::empty({kCount}, dtype);
    invoke("_random_uniform", {}, {{"low", "-1"}, {"high", "3"}}, {out});
    check_uniform(Tensor::of(out).values, -1, 3);
    invoke("_random_normal", {}, {{"loc", "2"}, {"scale", "0.5"}}, {out});
    check_moments(Tensor::of(out).values, 2, 0.5);
  }
}

TEST_CASE("A seed repeats a draw, and each call or run makes a new one", "[random]") {
  const Sample sample{.op = "_random_uniform", .attributes = {{"shape", "8"}}};
  const Compiled compiled(sample);
  const auto draws = [&] {
    ok(MXRandomSeed(2));
    return std::vector{Tensor::of(invoke(sample.op, {}, sample.attributes)[0]).values,
                       Tensor::of(invoke(sample.op, {}, sample.attributes)[0]).values,
                       compiled.forward()[0].values, compiled.forward()[0].values};
  };
  const std::vector<Doubles> first = draws();
  CHECK(draws() == first);
  CHECK(std::set(first.begin(), first.end()).size() == first.size());
}

TEST_CASE("Dropout keeps the mean, and its gradient drops the same elements", "[random]") {
  ok(MXRandomSeed(3));
  const Tensor ones = constant({kCount}, 1);
  const Compiled compiled({.op = "Dropout", .inputs = {ones}, .attributes = {{"p", "0.75"}}});
  for (int turn = 0; turn < 2; ++turn) {
    const Tensors outputs = compiled.forward();
    CHECK(std::set(outputs[0].values.begin(), outputs[0].values.end()) == std::set{0.0, 4.0});
    check_moments(outputs[0].values, 1, std::sqrt(3));
    check_close("gradient", compiled.backward({ones}), outputs, 0);
  }
}

TEST_CASE("Dropout shares one draw along its axes", "[random]") {
  ok(MXRandomSeed(4));
  const Floats y =
      invoke("Dropout", {Array::filled({2, 64}, 1)}, {{"mode", "always"}, {"axes", "(0,)"}})[0]
          .values();
  CHECK(std::set(y.begin(), y.end()) == std::set{0.0F, 2.0F});
  CHECK(Floats(y.begin(), y.begin() + 64) == Floats(y.begin() + 64, y.end()));
}

TEST_CASE("rrelu draws slopes between its bounds, and they are its gradient", "[random]") {
  ok(MXRandomSeed(5));
  const Compiled compiled(
      {.op = "LeakyReLU",
       .inputs = {constant({kCount}, -1)},
       .attributes = {{"act_type", "rrelu"}, {"lower_bound", "0.25"}, {"upper_bound", "0.5"}}});
  const Tensors outputs = compiled.forward();
  check_uniform(outputs[0].values, -0.5, -0.25);
  check_close("gradient", compiled.backward({constant({kCount}, -1), constant({kCount}, 0)}),
              {outputs[0]}, 0);
}

}  // namespace test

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

using Cdf = std::function<double(double)>;

// Kolmogorov's test. Chance exceeds its bound less than once in 10,000 times.
void check_distribution(Doubles values, const Cdf& cdf) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (auto next = values.begin(); next != values.end();) {
    const double value = *next;
    next = std::upper_bound(next, values.end(), value);
    const auto share = static_cast<double>(next - values.begin()) / count;
    distance = std::max(distance, std::abs(share - cdf(value)));
  }
  CHECK(distance < 2.3 / std::sqrt(count));
}

Cdf cdf_of_counts(const std::function<double(double)>& log_mass) {
  return [=](double x) {
    double total = 0;
    for (int k = 0; k <= x; ++k) total += std::exp(log_mass(k));
    return total;
  };
}

Cdf poisson(double mean) {
  return cdf_of_counts([=](double k) { return k * std::log(mean) - mean - std::lgamma(k + 1); });
}

Cdf negative_binomial(double r, double p) {
  return cdf_of_counts([=](double k) {
    return std::lgamma(k + r) - std::lgamma(k + 1) - std::lgamma(r) + r * std::log(p) +
           k * std::log(1 - p);
  });
}

}  // namespace

TEST_CASE("Each distribution has its shape, from attributes and from arrays", "[random]") {
  struct Case {
    std::string name;
    Attributes attributes;
    Floats parameters;
    Cdf cdf;
  };
  const std::string generalized = "generalized_negative_binomial";
  const Case cases[] = {
      {"uniform", {{"low", "-1"}, {"high", "3"}}, {-1, 3}, [](double x) { return (x + 1) / 4; }},
      {"normal",
       {{"loc", "2"}, {"scale", "3"}},
       {2, 3},
       [](double x) { return std::erfc((2 - x) / std::sqrt(18)) / 2; }},
      {"exponential", {{"lam", "4"}}, {4}, [](double x) { return 1 - std::exp(-4 * x); }},
      {"gamma",
       {{"alpha", "0.5"}, {"beta", "2"}},
       {0.5, 2},
       [](double x) { return std::erf(std::sqrt(x / 2)); }},
      {"gamma", {{"alpha", "2"}}, {2, 1}, [](double x) { return 1 - (1 + x) * std::exp(-x); }},
      {"poisson", {{"lam", "3.5"}}, {3.5}, poisson(3.5)},
      {"poisson", {{"lam", "12"}}, {12}, poisson(12)},
      {"poisson", {{"lam", "400"}}, {400}, poisson(400)},
      {"negative_binomial", {{"k", "3"}, {"p", "0.25"}}, {3, 0.25}, negative_binomial(3, 0.25)},
      {generalized, {{"mu", "6"}, {"alpha", "0.5"}}, {6, 0.5}, negative_binomial(2, 0.25)},
      {generalized, {{"mu", "6"}, {"alpha", "0"}}, {6, 0}, poisson(6)}};
  ok(MXRandomSeed(6));
  for (const auto& [name, attributes, parameters, cdf] : cases) {
    CAPTURE(name, parameters);
    const Array out = Array::empty({kCount}, kFloat64);
    check_distribution(Tensor::of(invoke("_random_" + name, {}, attributes, {out})[0]).values, cdf);
    check_distribution(Tensor::of(invoke("_random_" + name + "_like", {out}, attributes)[0]).values,
                       cdf);
    // The first distribution is another one, whose draws must stay in their own row.
    Arrays inputs;
    for (const float parameter : parameters) inputs.push_back(Array::of({2}, {1, parameter}));
    const Floats rows =
        invoke("_sample_" + name, inputs, {{"shape", std::to_string(kCount)}})[0].values();
    check_distribution({rows.begin() + kCount, rows.end()}, cdf);
  }
}

TEST_CASE("Random integers are even, and exact at the ends of int64", "[random]") {
  ok(MXRandomSeed(7));
  const Attributes small = {{"low", "-2"}, {"high", "3"}, {"shape", std::to_string(kCount)}};
  check_distribution(Tensor::of(invoke("_random_randint", {}, small)[0]).values,
                     [](double x) { return (x + 3) / 5; });
  const Attributes large = {{"low", std::to_string(INT64_MAX - 2)},
                            {"high", std::to_string(INT64_MAX)},
                            {"shape", "64"},
                            {"dtype", "int64"}};
  const auto drawn = invoke("_random_randint", {}, large)[0].values<int64_t>();
  CHECK(std::set(drawn.begin(), drawn.end()) == std::set{INT64_MAX - 2, INT64_MAX - 1});
}

TEST_CASE("Multinomial draws follow the probabilities, and so does their gradient", "[random]") {
  ok(MXRandomSeed(8));
  const Doubles p = {0.125, 0, 0.5, 0.375, 0};
  const Compiled compiled(
      {.op = "_sample_multinomial",
       .inputs = {{.shape = {5}, .values = p}},
       .attributes = {{"shape", std::to_string(kCount)}, {"get_prob", "1"}, {"dtype", "float32"}}});
  const Tensors outputs = compiled.forward();
  check_distribution(outputs[0].values, cdf_of_counts([&](double k) { return std::log(p.at(k)); }));
  Tensor logarithms{.shape = {kCount}};
  Tensor gradient = constant({5}, 0);
  for (const double k : outputs[0].values) {
    logarithms.values.push_back(std::log(p.at(k)));
    gradient.values.at(k) += 1 / p.at(k);
  }
  check_close("logarithms", {outputs[1]}, {logarithms}, kTolerance);
  // Thousands of float32 terms go into each sum.
  check_close("gradient", compiled.backward({constant({kCount}, 1), constant({kCount}, 1)}),
              {gradient}, kCount * 0x1p-25);
}

TEST_CASE("Shuffling keeps rows whole, and makes every order equally likely", "[random]") {
  ok(MXRandomSeed(9));
  const Array rows = Array::of({3, 2}, {0, 1, 2, 3, 4, 5});
  std::map<Floats, int> counts;
  for (int turn = 0; turn < 1200; ++turn) ++counts[invoke("_shuffle", {rows})[0].values()];
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) {
    CHECK(std::ranges::is_permutation(order, rows.values()));
    CHECK((order[1] == order[0] + 1 && order[3] == order[2] + 1));
    CHECK(std::abs(count - 200) < 65);  // five standard deviations
  }
}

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

// Probability densities and masses. They are computed in float64, because their logarithms are
// small differences of large terms.
#include <cmath>
#include <numbers>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

// a * log(b), which is 0 if both are.
Value times_log(const Value& a, const Value& b) { return a * log(b + equal(a, 0) * equal(b, 0)); }

// Elementwise: the logarithm of the density at x, for one or two parameters.
using LogDensity = Value (*)(const Value& x, const Value& a, const Value& b);

Value uniform(const Value& x, const Value& low, const Value& high) {
  return select(less(x, low) + greater(x, high), kNever, -log(high - low));
}

Value normal(const Value& x, const Value& mean, const Value& deviation) {
  return square((x - mean) / deviation) * -0.5 - log(deviation) -
         std::log(2 * std::numbers::pi) / 2;
}

Value gamma_density(const Value& x, const Value& shape, const Value& rate) {
  return shape * log(rate) + times_log(shape - 1, x) - rate * x - log_gamma(shape);
}

Value exponential(const Value& x, const Value& rate, const Value& /*unused*/) {
  return log(rate) - rate * x;
}

Value poisson(const Value& x, const Value& mean, const Value& /*unused*/) {
  return times_log(x, mean) - mean - log_gamma(x + 1);
}

Value negative_binomial(const Value& x, const Value& k, const Value& p) {
  return log_gamma(x + k) - log_gamma(x + 1) - log_gamma(k) + k * log(p) + times_log(x, 1 - p);
}

Value generalized_negative_binomial(const Value& x, const Value& mean, const Value& dispersion) {
  const Value positive = select(dispersion, dispersion, 1);
  return select(dispersion, negative_binomial(x, 1 / positive, 1 / (mean * positive + 1)),
                poisson(x, mean, {}));
}

template <LogDensity kDensity>
Value from_zero(const Value& x, const Value& a, const Value& b) {
  const Value is_outside = less(x, 0);
  return select(is_outside, kNever, kDensity(select(is_outside, 1, x), a, b));
}

enum class Sample { kReal, kCount, kVector };

struct Density : Operation {
  struct Form {
    const char* name;
    const char* doc;
    Sample sample;
    LogDensity log_density;  // null for the Dirichlet distribution
    const char* first;
    const char* second = nullptr;
  };

  bool is_log = false;

  explicit Density(const Form& form) : form_(form) {}

  void declare(Declaration& op) override {
    const std::string name = fmt::format("random_pdf_{}", form_.name);
    op.name("_" + name, {name});
    op.doc(form_.doc);
    op.input("sample", "Where to evaluate. The leading axes are those of the parameters.");
    op.input(form_.first, "This parameter of each distribution.");
    op.attribute("is_log", is_log, "Give the logarithm.");
    if (form_.second) op.input(form_.second, "This parameter of each distribution.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (form_.sample != Sample::kVector) {
      shapes.unify(1, 1);
    } else if (shapes.input(0).rank() > 0) {
      shapes.set_output(0, or_vector(without_axes(shapes.input(0), {-1})));
    }
    if (!form_.second) return;
    shapes.set_input(2, shapes.input(1));
    shapes.set_input(1, shapes.input(2));
  }

  // The parameter, with axes of size 1 for the samples that share it.
  Value aligned(const Value& parameter, const Shape& samples) const {
    const int trailing = form_.sample == Sample::kVector ? 1 : 0;
    const int leading = parameter.rank() - trailing;
    Shape shape = parameter.shape();
    MOXIE_REQUIRE(leading >= 0 && shape.rank() <= samples.rank() &&
                      shape.slice(0, leading) == samples.slice(0, leading) &&
                      shape.from(leading) == samples.from(samples.rank() - trailing),
                  "parameters of shape {} do not fit samples of shape {}", shape, samples);
    while (shape.rank() < samples.rank()) shape.insert(leading, 1);
    return reshape(cast(parameter, DType::kFloat64), shape);
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const Value x =
        cast(form_.sample == Sample::kCount ? stop_gradient(in[0]) : in[0], DType::kFloat64);
    const Value a = aligned(in[1], x.shape());
    const Value b = form_.second ? aligned(in[2], x.shape()) : Value();
    const auto finished = [&](const Value& y) { return cast(is_log ? y : exp(y), in[0].dtype()); };
    if (form_.log_density) return {fuse_one([&] { return finished(form_.log_density(x, a, b)); })};
    const Value y =
        sum(times_log(a - 1, x), {-1}) + (log_gamma(sum(a, {-1})) - sum(log_gamma(a), {-1}));
    return {reshape(finished(y), or_vector(without_axes(x.shape(), {-1})))};
  }

 private:
  Form form_;
};

const Register<Density> densities{
    Density({"uniform", "The density of the uniform distribution from low to high.", Sample::kReal,
             uniform, "low", "high"}),
    Density({"normal", "The density of the normal distribution with mean mu and deviation sigma.",
             Sample::kReal, normal, "mu", "sigma"}),
    Density({"gamma", "The density of the gamma distribution with shape alpha and rate beta.",
             Sample::kReal, from_zero<gamma_density>, "alpha", "beta"}),
    Density({"exponential", "The density of the exponential distribution with rate lam.",
             Sample::kReal, from_zero<exponential>, "lam"}),
    Density({"poisson", "The probability of a count in the Poisson distribution with mean lam.",
             Sample::kCount, from_zero<poisson>, "lam"}),
    Density({"negative_binomial",
             "The probability of so many failures before k successes of probability p.",
             Sample::kCount, from_zero<negative_binomial>, "k", "p"}),
    Density({"generalized_negative_binomial",
             "The probability of a count in the negative binomial distribution with mean mu and "
             "variance mu + alpha * mu * mu.",
             Sample::kCount, from_zero<generalized_negative_binomial>, "mu", "alpha"}),
    Density({"dirichlet",
             "The density of the Dirichlet distribution, for vectors in the last axis of the "
             "samples and of alpha.",
             Sample::kVector, nullptr, "alpha"}),
};

}  // namespace
}  // namespace moxie

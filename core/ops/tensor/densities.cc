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

// The logarithm of a density, in two parts, so that the one without x is computed only once for
// each distribution. The other is elementwise code.
struct LogDensity {
  Value constant;
  std::function<Value(const Value& x)> rest;
};

LogDensity uniform(const Values& p) {
  return {-log(p[1] - p[0]),
          [=](const Value& x) { return select(less(x, p[0]) + greater(x, p[1]), kNever, 0); }};
}

LogDensity normal(const Values& p) {
  return {-log(p[1]) - std::log(2 * std::numbers::pi) / 2,
          [=](const Value& x) { return square((x - p[0]) / p[1]) * -0.5; }};
}

LogDensity gamma_density(const Values& p) {
  return {p[0] * log(p[1]) - log_gamma(p[0]),
          [=](const Value& x) { return times_log(p[0] - 1, x) - p[1] * x; }};
}

LogDensity exponential(const Values& p) {
  return {log(p[0]), [=](const Value& x) { return -p[0] * x; }};
}

LogDensity poisson(const Values& p) {
  return {-p[0], [=](const Value& x) { return times_log(x, p[0]) - log_gamma(x + 1); }};
}

LogDensity negative_binomial(const Values& p) {
  return {p[0] * log(p[1]) - log_gamma(p[0]), [=](const Value& x) {
            return log_gamma(x + p[0]) + times_log(x, 1 - p[1]) - log_gamma(x + 1);
          }};
}

// Without dispersion it is the Poisson distribution.
LogDensity generalized_negative_binomial(const Values& p) {
  const Value dispersion = select(p[1], p[1], 1);
  const LogDensity spread = negative_binomial({1 / dispersion, 1 / (p[0] * dispersion + 1)});
  const LogDensity limit = poisson(p);
  return {select(p[1], spread.constant, limit.constant),
          [=](const Value& x) { return select(p[1], spread.rest(x), limit.rest(x)); }};
}

template <LogDensity (*kDensity)(const Values&)>
LogDensity from_zero(const Values& p) {
  const LogDensity inside = kDensity(p);
  return {inside.constant, [=](const Value& x) {
            const Value is_outside = less(x, 0);
            return select(is_outside, kNever, inside.rest(select(is_outside, 1, x)));
          }};
}

enum class Sample { kReal, kCount, kVector };

struct Density : Operation {
  struct Form {
    const char* name;
    const char* doc;
    Sample sample;
    LogDensity (*log_density)(const Values& parameters);  // null for the Dirichlet distribution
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
    const auto finished = [&](const Value& y) { return cast(is_log ? y : exp(y), in[0].dtype()); };
    if (form_.log_density) {
      const LogDensity density =
          form_.log_density({a, form_.second ? aligned(in[2], x.shape()) : Value()});
      return {fuse_one([&] { return finished(density.rest(x) + density.constant); })};
    }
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

// Random numbers. Each distribution is a row of a table, and gives three operators: _random_NAME
// and _random_NAME_like take its parameters as attributes, and _sample_NAME takes them as arrays.
#include <cfloat>

#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/primitives/sampling.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/creation.h"
#include "ops/tensor/indices.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

struct Domain {
  const char* text;
  double least;
  double most = DBL_MAX;
};

constexpr Domain kAny{nullptr, 0};
constexpr Domain kPositive{"a number above 0", DBL_TRUE_MIN};
constexpr Domain kNotNegative{"a number of 0 or more", 0};
constexpr Domain kProbability{"a number above 0 and at most 1", DBL_TRUE_MIN, 1};
constexpr Domain kCount{"a count above 0", DBL_TRUE_MIN};
// Programs rely on MXNet's ways here: an array may have either sign, and the operator without
// inputs reports a negative attribute only at the next wait.
constexpr Domain kDeviation{"a deviation of 0 or more", 0};

struct Parameter {
  const char* attribute = nullptr;
  const char* input = nullptr;
  double initial = 0;
  const Domain* domain = &kAny;
  const char* doc = nullptr;

  // The same numbers, unless one of them turns out to be outside the domain.
  Value checked_when_run(const Value& numbers, std::string_view who, std::string_view name) const {
    return checked(numbers, domain->least, domain->most,
                   fmt::format("{}: {}: expected {}", who, name, domain->text));
  }
};

// The parameters have the dtype of `type`, float32 or float64, and broadcast to its shape. The
// result may be of either dtype.
using Draw = Value (*)(const TensorType& type, const Values& parameters);

struct Distribution {
  const char* name;
  const char* doc;
  Draw draw;
  Parameter first;
  Parameter second;

  size_t parameter_count() const { return second.attribute ? 2 : 1; }
  const Parameter& parameter(size_t i) const { return i == 0 ? first : second; }
};

Value draw_uniform(const TensorType& type, const Values& p) {
  const Value u = random_uniform(type);
  return fuse_one([&] { return u * (p[1] - p[0]) + p[0]; });
}

Value draw_normal(const TensorType& type, const Values& p) {
  const Value z = random_normal(type);
  return fuse_one([&] { return z * p[1] + p[0]; });
}

Value draw_exponential(const TensorType& type, const Values& p) {
  const Value u = random_uniform(type);
  return fuse_one([&] { return -log1p(-u) / p[0]; });
}

Value draw_gamma(const TensorType& type, const Values& p) {
  return random_gamma(broadcast_to(p[0], type.shape)) * cast(p[1], DType::kFloat64);
}

Value draw_poisson(const TensorType& type, const Values& p) {
  return random_poisson(broadcast_to(p[0], type.shape));
}

// Both are Poisson distributions whose mean follows a gamma distribution.
Value draw_negative_binomial(const TensorType& type, const Values& p) {
  return random_poisson(draw_gamma(type, {p[0], (1 - p[1]) / p[1]}));
}

Value draw_generalized_negative_binomial(const TensorType& type, const Values& p) {
  const Value mean = cast(p[0], DType::kFloat64);
  const Value dispersion = cast(p[1], DType::kFloat64);
  const Value mixed = draw_gamma(type, {1 / dispersion, dispersion * mean});
  return random_poisson(select(dispersion, mixed, mean));
}

// clang-format off
constexpr Distribution kDistributions[] = {
  {"uniform", "spread evenly over an interval", draw_uniform,
   {"low", "low", 0, &kAny, "The lower bound."},
   {"high", "high", 1, &kAny, "The upper bound."}},
  {"normal", "from a normal distribution", draw_normal,
   {"loc", "mu", 0, &kAny, "The mean."},
   {"scale", "sigma", 1, &kDeviation, "The standard deviation."}},
  {"exponential", "from an exponential distribution", draw_exponential,
   {"lam", "lam", 1, &kPositive, "The rate, which is 1 over the mean."}},
  {"gamma", "from a gamma distribution", draw_gamma,
   {"alpha", "alpha", 1, &kPositive, "The shape parameter."},
   {"beta", "beta", 1, &kPositive, "The scale."}},
  {"poisson", "from a Poisson distribution", draw_poisson,
   {"lam", "lam", 1, &kNotNegative, "The mean."}},
  {"negative_binomial", "that count the failures before the kth success", draw_negative_binomial,
   {"k", "k", 1, &kCount, "The number of successes."},
   {"p", "p", 1, &kProbability, "The chance of a success."}},
  {"generalized_negative_binomial", "from a negative binomial distribution of a given mean",
   draw_generalized_negative_binomial,
   {"mu", "mu", 1, &kNotNegative, "The mean."},
   {"alpha", "alpha", 1, &kNotNegative, "The dispersion: the variance is mu + alpha * mu * mu."}},
};
// clang-format on

// A distribution whose parameters are attributes.
class FixedDistribution {
 public:
  explicit FixedDistribution(const Distribution& row)
      : row_(&row), numbers_{row.first.initial, row.second.initial} {}

  const Distribution& row() const { return *row_; }

  void declare(Declaration& op) const {
    for (size_t i = 0; i < row_->parameter_count(); ++i) {
      const Parameter& parameter = row_->parameter(i);
      if (parameter.domain == &kCount) {
        op.attribute(parameter.attribute, count_, parameter.doc);
      } else {
        op.attribute(parameter.attribute, numbers_[i], parameter.doc);
      }
    }
  }

  // A number outside the domain `excused` is left for `sample` to report.
  void configure(const Domain* excused = nullptr) {
    for (size_t i = 0; i < row_->parameter_count(); ++i) {
      const Parameter& parameter = row_->parameter(i);
      if (parameter.domain == &kCount) numbers_[i] = count_;
      MOXIE_REQUIRE(is_valid(i) || parameter.domain == excused,
                    "attribute '{}': expected {}, found {}", parameter.attribute,
                    parameter.domain->text, numbers_[i]);
    }
  }

  Value sample(const TensorType& type, std::string_view who) const {
    MOXIE_REQUIRE(is_floating(type.dtype), "expected a floating-point dtype, found {}", type.dtype);
    const DType dtype = compute_type(type.dtype);
    Values parameters;
    for (size_t i = 0; i < row_->parameter_count(); ++i) {
      parameters.push_back(full({{}, dtype}, numbers_[i]));
      if (is_valid(i)) continue;
      const std::string name = fmt::format("attribute '{}'", row_->parameter(i).attribute);
      parameters[i] = row_->parameter(i).checked_when_run(parameters[i], who, name);
    }
    return cast(row_->draw({type.shape, dtype}, parameters), type.dtype);
  }

 private:
  bool is_valid(size_t i) const {
    const Domain& domain = *row_->parameter(i).domain;
    return &domain == &kAny || (numbers_[i] >= domain.least && numbers_[i] <= domain.most);
  }

  const Distribution* row_;
  std::array<double, 2> numbers_;
  int count_ = 1;
};

struct Random : Creation {
  explicit Random(const Distribution& row) : distribution_(row) { dtype = DType::kUnknown; }

  void declare(Declaration& op) override {
    const std::string name = distribution_.row().name;
    std::vector<std::string> aliases = {"random_" + name};
    if (name == "uniform" || name == "normal") aliases.push_back(name);
    op.name("_random_" + name, aliases);
    op.doc(fmt::format("Random numbers {}.", distribution_.row().doc));
    distribution_.declare(op);
    declare_result(op).choices({"None", "float16", "float32", "float64"});
  }

  void configure(Signature& /*signature*/) override { distribution_.configure(&kDeviation); }

  void infer_types(TypeFacts& types) const override {
    Creation::infer_types(types);
    if (types.output() == DType::kUnknown) types.set_output(0, DType::kFloat32);
  }

  Value create(const TensorType& type) const override {
    return distribution_.sample(type, op().name());
  }

 private:
  FixedDistribution distribution_;
};

struct RandomLike : SameShapeOperation {
  explicit RandomLike(const Distribution& row) : distribution_(row) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_random_{}_like", distribution_.row().name));
    op.doc(fmt::format("Random numbers {}, as many as in an array.", distribution_.row().doc));
    distribution_.declare(op);
    op.input("data", "An array with the shape and type of the result.");
  }

  void configure(Signature& /*signature*/) override { distribution_.configure(); }

  Values compute(Inputs& in) const override {
    return {distribution_.sample(in[0].type(), op().name())};
  }

 private:
  FixedDistribution distribution_;
};

// An operator that makes an array of draws from each of several distributions.
struct Sampler : ShapedByBody {
  Shape shape;
  DType dtype = DType::kUnknown;

  void declare_shape(Declaration& op) const {
    op.attribute("shape", shape, "The shape of the draws from each distribution.");
  }

  Shape result_shape(Shape distributions) const {
    MOXIE_REQUIRE(!shape.contains(kUnknownExtent),
                  "attribute 'shape': expected a complete shape, found {}", shape);
    distributions.append(shape);
    return distributions;
  }
};

struct Sample : Sampler {
  explicit Sample(const Distribution& row) : row_(&row) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_sample_{}", row_->name), {fmt::format("sample_{}", row_->name)});
    op.doc(fmt::format("Random numbers {}, for each element of the inputs.", row_->doc));
    op.input(row_->first.input, row_->first.doc);
    declare_shape(op);
    op.attribute("dtype", dtype, "The type of the result. None stands for float32.")
        .choices({"None", "float16", "float32", "float64"});
    if (row_->parameter_count() == 2) op.input(row_->second.input, row_->second.doc);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.unify(SIZE_MAX, 0);
    Sampler::infer_shapes(shapes);
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(SIZE_MAX, 0);
    types.set_output(0, dtype);
    if (types.output() == DType::kUnknown) types.set_output(0, DType::kFloat32);
  }

  Values compute(Inputs& in) const override {
    const TensorType type{result_shape(in[0].shape()), compute_type(in.expected[0].dtype)};
    Shape padded = in[0].shape();
    padded.append(Dims::filled(shape.rank(), 1));
    Values parameters;
    for (size_t i = 0; i < in.size(); ++i) {
      const Parameter& parameter = row_->parameter(i);
      parameters.push_back(reshape(cast(stop_gradient(in[i]), type.dtype), padded));
      if (parameter.domain == &kAny || parameter.domain == &kDeviation) continue;
      const std::string name = fmt::format("input '{}'", parameter.input);
      parameters[i] = parameter.checked_when_run(parameters[i], op().name(), name);
    }
    return {cast(row_->draw(type, parameters), in.expected[0].dtype)};
  }

 private:
  const Distribution* row_;
};

struct RandomInteger : Creation {
  int64_t low = 0;
  int64_t high = 0;

  RandomInteger() { dtype = DType::kUnknown; }

  void declare(Declaration& op) override {
    op.name("_random_randint", {"random_randint", "_npi_random_randint"});
    op.doc("Random integers, spread evenly over an interval. The default type is int32.");
    op.attribute("low", low, "The least that can occur.").required();
    op.attribute("high", high, "One more than the greatest.").required();
    declare_result(op).choices({"None", "int32", "int64"});
  }

  void infer_types(TypeFacts& types) const override {
    Creation::infer_types(types);
    if (types.output() == DType::kInt64) return;
    types.set_output(0, DType::kInt32);
    MOXIE_REQUIRE(low >= INT32_MIN && high <= int64_t{INT32_MAX} + 1,
                  "expected bounds that int32 can hold, or dtype int64, found {} and {}", low,
                  high);
  }

  Value create(const TensorType& type) const override {
    return cast(random_integer(type.shape, low, high), type.dtype);
  }
};

struct Multinomial : Sampler {
  bool get_prob = false;

  Multinomial() { dtype = DType::kInt32; }

  void declare(Declaration& op) override {
    op.name("_sample_multinomial", {"sample_multinomial"});
    op.doc("Random indices into the last axis, each as likely as the element there says.");
    op.input("data", "Probabilities. Draws follow their proportions if they do not add up to 1.");
    declare_shape(op);
    op.attribute("get_prob", get_prob,
                 "Also give the logarithm of each element drawn, which has a gradient.");
    op.attribute("dtype", dtype, "The type of the indices.")
        .choices({"float16", "float32", "float64", "int32", "uint8"});
  }

  void configure(Signature& signature) override {
    if (get_prob) signature.outputs = {"output0", "output1"};
  }

  void infer_types(TypeFacts& types) const override {
    types.set_output(0, dtype);
    if (get_prob) share_type(types, {0}, 1);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape& data = shapes.input(0);
    if (data.rank() < 1) return;
    shapes.set_output(0, or_vector(result_shape(data.slice(0, data.rank() - 1))));
    shapes.unify(0);
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const int64_t classes = in[0].extent(-1);
    const Shape batch = in[0].shape().slice(0, in[0].rank() - 1);
    const Shape result = or_vector(result_shape(batch));

    const Value rows = reshape(in[0], {batch.count(), classes});
    const Value weights = checked(cast(rows, DType::kFloat64), 0, DBL_MAX,
                                  op().name() + ": expected probabilities of 0 or more");
    const Value bounds = cumulative_sum(weights, 1);
    const Value total = checked(slice_axis(bounds, 1, classes - 1, 1), DBL_MIN, DBL_MAX,
                                op().name() + ": expected probabilities with a sum above 0");
    const Value u = random_uniform({{batch.count(), shape.product()}, DType::kFloat64});
    const Value drawn = upper_bound(bounds, u * total);

    Values outputs = {reshape(indices_as(dtype, drawn, classes), result)};
    if (get_prob) outputs.push_back(reshape(log(gather(rows, drawn, 1)), result));
    return outputs;
  }
};

struct Shuffle : SameShapeOperation {
  void declare(Declaration& op) override {
    op.name("_shuffle", {"shuffle", "_npi_shuffle"});
    op.doc("Puts the slices along the first axis into a random order.");
    op.input("data", "Any array.");
  }

  Values compute(Inputs& in) const override {
    const Value keys = random_integer({in[0].extent(0)}, INT64_MIN, INT64_MAX);
    return {take(in[0], sorting_indices(keys, 0, Order::kAscending), 0)};
  }
};

template <class Form>
struct RegisterEachDistribution {
  RegisterEachDistribution() {
    for (const Distribution& row : kDistributions) Register<Form>{Form(row)};
  }
};

const RegisterEachDistribution<Random> random;
const RegisterEachDistribution<RandomLike> random_like;
const RegisterEachDistribution<Sample> sample;
const Register<RandomInteger> randint;
const Register<Multinomial> multinomial;
const Register<Shuffle> shuffle;

}  // namespace
}  // namespace moxie

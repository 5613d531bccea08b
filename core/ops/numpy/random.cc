// NumPy's random numbers.
#include "ops/primitives/random.h"

#include <cfloat>

#include "ops/numpy/common.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/sampling.h"
#include "ops/primitives/scan.h"

namespace moxie {
namespace {

struct Sampler : ShapedByBody {
  std::optional<Dims> size;
  std::string ctx = "cpu";

  Attribute& declare_size(Declaration& op, const char* doc) const {
    return op.attribute("size", size, doc).at_least(0);
  }
  void declare_device(Declaration& op) const {
    op.attribute("ctx", ctx, "The device, such as cpu(0), if there is no input.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!size && shapes.input_count() > 0) return ShapedByBody::infer_shapes(shapes);
    shapes.set_output(0, size.value_or(Dims{}));
  }

  std::string_view device() const final {
    return ctx == "cpu" || ctx == "None" ? std::string_view() : ctx;
  }
};

struct Parameter {
  const char* name = nullptr;
  const char* doc = nullptr;
  double least = -HUGE_VAL;
  bool is_required = true;
  std::optional<double> initial;

  bool is_bounded() const { return least > -HUGE_VAL; }
  std::string expectation() const {
    return fmt::format("{}: expected a number {}", name, least > 0 ? "above 0" : "of 0 or more");
  }
};

// The parameters have the dtype of `type`, float32 or float64, and broadcast to its shape.
using Draw = Value (*)(const TensorType& type, const Values& parameters);

// Never 0, so that its logarithm is finite.
Value open_uniform(const TensorType& type) { return maximum(random_uniform(type), FLT_MIN); }
Value unit_exponential(const TensorType& type) { return -log1p(-random_uniform(type)); }

Value draw_uniform(const TensorType& type, const Values& p) {
  return random_uniform(type) * (p[1] - p[0]) + p[0];
}
Value draw_normal(const TensorType& type, const Values& p) {
  return random_normal(type) * p[1] + p[0];
}
Value draw_logistic(const TensorType& type, const Values& p) {
  const Value u = open_uniform(type);
  return (log(u) - log1p(-u)) * p[1] + p[0];
}
Value draw_gumbel(const TensorType& type, const Values& p) {
  return p[0] - log(-log(open_uniform(type))) * p[1];
}
Value draw_gamma(const TensorType& type, const Values& p) {
  return cast(random_gamma(broadcast_to(p[0], type.shape)), type.dtype) * p[1];
}
Value draw_exponential(const TensorType& type, const Values& p) {
  return unit_exponential(type) * p[0];
}
Value draw_rayleigh(const TensorType& type, const Values& p) {
  return sqrt(unit_exponential(type) * 2) * p[0];
}
Value draw_weibull(const TensorType& type, const Values& p) {
  return power(-log(open_uniform(type)), 1 / p[0]);
}
Value draw_pareto(const TensorType& type, const Values& p) {
  return expm1(unit_exponential(type) / p[0]);
}
Value draw_power(const TensorType& type, const Values& p) {
  return power(open_uniform(type), 1 / p[0]);
}

enum Trait { kPlain = 0, kHasDType = 1, kLacksDevice = 2, kBatched = 4, kNumberedOutput = 8 };

// Each parameter is an attribute or, if that is None, the next input.
struct Distribution : Sampler {
  std::array<std::optional<double>, 2> numbers;
  DType dtype = DType::kFloat32;

  Distribution(const char* name, const char* title, Draw draw, int traits, const Parameter& first,
               const Parameter& second = {})
      : numbers{first.initial, second.initial},
        name_(name),
        title_(title),
        draw_(draw),
        traits_(traits),
        parameters_{first, second} {}

  size_t parameter_count() const { return parameters_[1].name ? 2 : 1; }

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("Random numbers from {} distribution.", title_));
    op.input("input1", "The first parameter whose attribute is None.");
    if (parameter_count() == 2) op.input("input2", "The second.");
    if (traits_ & kNumberedOutput) op.outputs({"output0"});
    for (size_t i = 0; i < parameter_count(); ++i) {
      Attribute& attribute = op.attribute(parameters_[i].name, numbers[i], parameters_[i].doc);
      if (parameters_[i].is_required) attribute.required();
    }
    declare_size(op, traits_ & kBatched
                         ? "Axes that come before those of the parameters."
                         : "The shape of the result; by default, that of the parameters.");
    if (!(traits_ & kLacksDevice)) declare_device(op);
    if (traits_ & kHasDType) {
      op.attribute("dtype", dtype, "The type of the result.")
          .choices({"float16", "float32", "float64"});
    }
  }

  void configure(Signature& signature) override {
    size_t inputs = 0;
    for (size_t i = 0; i < parameter_count(); ++i) {
      const Parameter& parameter = parameters_[i];
      inputs += numbers[i] ? 0 : 1;
      MOXIE_REQUIRE(!numbers[i] || !parameter.is_bounded() || *numbers[i] >= parameter.least,
                    ErrorKind::kValue, "{}, found {}", parameter.expectation(), *numbers[i]);
    }
    signature.inputs.resize(inputs);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!(traits_ & kBatched) || shapes.input_count() == 0) return Sampler::infer_shapes(shapes);
    infer_with_stand_ins(*this, shapes);
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override {
    TensorType type{{}, compute_type(dtype)};
    Values values;
    for (size_t i = 0, input = 0; i < parameter_count(); ++i) {
      const Parameter& parameter = parameters_[i];
      Value x = numbers[i] ? full({{}, type.dtype}, *numbers[i]) : cast(in[input++], type.dtype);
      if (!numbers[i] && parameter.is_bounded()) {
        x = checked(x, parameter.least, HUGE_VAL,
                    fmt::format("{}: {}", name_, parameter.expectation()), ErrorKind::kValue);
      }
      type.shape = broadcast_shapes(type.shape, values.emplace_back(x).shape());
    }
    if (size) type.shape = traits_ & kBatched ? joined(*size, type.shape) : Shape(*size);
    for (const Value& x : values) broadcast_to(x, type.shape);  // fails before anything is drawn
    return {cast(broadcast_to(draw_(type, values), type.shape), dtype)};
  }

 private:
  const char* name_;
  const char* title_;
  Draw draw_;
  int traits_;
  std::array<Parameter, 2> parameters_;
};

constexpr Parameter kLow{"low", "The lower bound."};
constexpr Parameter kHigh{"high", "The upper bound."};
constexpr Parameter kCentre{"loc", "The centre."};
constexpr Parameter kScale{"scale", "The scale.", 0};
constexpr Parameter kUnitScale{"scale", "The scale.", 0, false, 1};
constexpr Parameter kShape{"shape", "The shape parameter.", DBL_TRUE_MIN};
constexpr Parameter kExponent{"a", "The shape parameter.", DBL_TRUE_MIN, false};

const Register<Distribution> distributions{
    {"_npi_uniform", "a uniform", draw_uniform, kHasDType, kLow, kHigh},
    {"_npi_uniform_n", "a uniform", draw_uniform, kHasDType | kBatched, kLow, kHigh},
    {"_npi_normal", "a normal", draw_normal, kHasDType | kNumberedOutput, kCentre, kScale},
    {"_npi_normal_n", "a normal", draw_normal, kHasDType | kNumberedOutput | kBatched, kCentre,
     kScale},
    {"_npi_logistic", "a logistic", draw_logistic, kNumberedOutput, kCentre, kScale},
    {"_npi_gumbel", "a Gumbel", draw_gumbel, kNumberedOutput, kCentre, kScale},
    {"_npi_gamma", "a gamma", draw_gamma, kHasDType, kShape, kScale},
    {"_npi_exponential", "an exponential", draw_exponential, kNumberedOutput, kUnitScale},
    {"_npi_rayleigh", "a Rayleigh", draw_rayleigh, kNumberedOutput, kUnitScale},
    {"_npi_weibull", "a Weibull", draw_weibull, kNumberedOutput, kExponent},
    {"_npi_pareto", "a Lomax", draw_pareto, kNumberedOutput, kExponent},
    {"_npi_powerd", "a power", draw_power, kLacksDevice, kExponent},
};

Value checked_probabilities(const Value& p, std::string_view who, double most = 1) {
  return checked(cast(stop_gradient(p), DType::kFloat64), 0, most,
                 fmt::format("{}: expected probabilities from 0 to 1", who), ErrorKind::kValue);
}

struct Bernoulli : Sampler {
  std::optional<double> prob;
  std::optional<double> logit;
  DType dtype = DType::kFloat32;
  bool is_logit = false;

  void declare(Declaration& op) override {
    op.name("_npi_bernoulli");
    op.doc("1 with a given probability, and otherwise 0.");
    op.input("input1", "The probabilities or logits, if both attributes are None.");
    op.attribute("prob", prob, "The probability.").required().range(0, 1);
    op.attribute("logit", logit, "The logarithm of the odds.").required();
    declare_size(op, "The shape of the result; by default, that of the input.");
    declare_device(op);
    op.attribute("dtype", dtype, "The type of the result.");
    op.attribute("is_logit", is_logit, "Whether logits are given.").required();
  }

  void configure(Signature& signature) override {
    if (prob || logit) signature.inputs.clear();
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override {
    const Value given = in.empty() ? full({{}, DType::kFloat64}, prob ? *prob : *logit) : in[0];
    const Value p = checked_probabilities(is_logit ? sigmoid(widened(given)) : given, op().name());
    const Value each = size ? broadcast_to(p, Shape(*size)) : p;
    return {cast(less(random_uniform(each.type()), each), dtype)};
  }
};

struct Choice : Sampler {
  std::optional<int64_t> a;
  bool replace = true;
  bool weighted = false;

  void declare(Declaration& op) override {
    op.name("_npi_choice");
    op.doc("Random int64 indices into a population.");
    op.input("input1", "The population as a vector, if a is None. Otherwise its probabilities.");
    op.input("input2", "Its probabilities, if the population is an input too.");
    op.attribute("a", a, "The size of the population.").required().at_least(0);
    declare_size(op, "The shape of the result. None means a scalar.").required();
    declare_device(op);
    op.attribute("replace", replace, "Whether an index may be drawn again.");
    op.attribute("weighted", weighted, "Whether there are probabilities.");
  }

  void configure(Signature& signature) override { signature.inputs.resize(!a + weighted); }
  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, size.value_or(Dims{}));
  }
  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    const int64_t population = a ? *a : in[0].extent(0);
    const Shape shape = size.value_or(Dims{});
    const int64_t count = shape.count();
    MOXIE_REQUIRE(population >= (replace ? std::min<int64_t>(count, 1) : count), ErrorKind::kValue,
                  "cannot draw {} from a population of {}", count, population);
    if (count == 0) return {full({shape, DType::kInt64}, 0)};
    if (replace && !weighted) return {random_integer(shape, 0, population)};
    const TensorType each{{population}, DType::kFloat64};
    MOXIE_REQUIRE(!weighted || in.back().shape() == each.shape,
                  "expected {} probabilities, found shape {}", population, in.back().shape());
    const Value p =
        weighted ? checked_probabilities(in.back(), op().name(), DBL_MAX) : full(each, 1);
    if (!replace) {
      // The first arrivals in a race, in which each member's rate is its probability.
      return {
          reshape(sorting_indices(unit_exponential(each) / p, 0, Order::kAscending, count), shape)};
    }
    const Value totals = cumulative_sum(p, 0);
    const Value marks =
        random_uniform({{count}, each.dtype}) * slice_axis(totals, 0, population - 1, 1);
    return {
        reshape(minimum(upper_bound(totals, marks), static_cast<double>(population - 1)), shape)};
  }
};

struct Multinomial : Sampler {
  static constexpr int kMaxTrials = 10'000'000;  // each takes memory

  int n = 0;
  std::string pvals = "None";

  void declare(Declaration& op) override {
    op.name("_npi_multinomial");
    op.doc(
        "How often each outcome occurs in n trials, as int64. The last has what the others leave.");
    op.input("a", "A vector of the outcomes' probabilities, if pvals is None.");
    op.attribute("n", n, "The number of trials.").required().range(0, kMaxTrials);
    op.attribute("pvals", pvals, "The probabilities, as a tuple.");
    declare_size(op, "The axes that count the experiments.");
  }

  void configure(Signature& signature) override {
    signature.inputs[0].name = "data";  // as MXNet's symbols list it
    if (pvals == "None") return;
    listed_ = parse_attributes<Listed>({{"pvals", pvals}});
    signature.inputs.clear();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const bool is_listed = shapes.input_count() == 0;
    if (!is_listed) shapes.set_input(0, Shape::of_rank(1));
    const int64_t outcomes = is_listed ? std::ssize(listed_.numbers) : shapes.input(0)[0];
    shapes.set_output(0, joined(size.value_or(Dims{}), {outcomes}));
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    Values parts = in;
    for (const double p : listed_.numbers) parts.push_back(full({{1}, DType::kFloat64}, p));
    MOXIE_REQUIRE(!parts.empty() && parts[0].rank() == 1 && parts[0].extent(0) > 0,
                  "expected a vector of one or more probabilities");
    const Value p = checked_probabilities(concatenate(parts, 0), op().name());
    const int64_t outcomes = p.extent(0);
    constexpr double kRounding = 1e-6;
    const Value totals = checked(
        cumulative_sum(slice_axis(p, 0, 0, outcomes - 1), 0), 0, 1 + kRounding,
        "_npi_multinomial: expected probabilities whose sum is at most 1", ErrorKind::kValue);
    const Shape experiments = size.value_or(Dims{});
    const Shape trials{experiments.count(), n};
    const Value drawn = upper_bound(totals, flattened(random_uniform({trials, DType::kFloat64})));
    const Value counts = scatter_add(background({{trials[0], outcomes}, DType::kInt64}),
                                     reshape(drawn, trials), full({{}, DType::kInt64}, 1), 1);
    return {reshape(counts, joined(experiments, {outcomes}))};
  }

 private:
  struct Listed {
    std::vector<double> numbers;
    void declare(Schema& schema) const { schema.attribute("pvals", numbers, "").range(0, 1); }
  };

  Listed listed_;
};

const Register<Bernoulli> bernoulli;
const Register<Choice> choice;
const Register<Multinomial> multinomial;

}  // namespace
}  // namespace moxie

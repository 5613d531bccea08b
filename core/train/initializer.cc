#include "train/initializer.h"

#include <cmath>

#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/primitives/reduce.h"
#include "train/catalog.h"
#include "train/init_annotation.h"

namespace moxie {
namespace {

struct NamedInitializer : Initializer {
  Array fill(const Blank& blank) const final {
    const std::optional<Array> annotated = annotated_value(blank, *this);
    return annotated ? *annotated : unannotated(blank);
  }
  virtual Array unannotated(const Blank& blank) const;
  // `outer` is the initializer that was asked: this one, unless an annotation named this one.
  virtual Array draw_weight(const Blank& blank, const Initializer& outer) const = 0;
};

// One whose weights depend on nothing but their type.
struct ValueInitializer : NamedInitializer {
  virtual Value draw(const TensorType& type) const = 0;

  Array draw_weight(const Blank& blank, const Initializer& /*outer*/) const final {
    return evaluate_eagerly(blank.device, {},
                            [&](const Values& /*inputs*/) { return Values{draw(blank.type)}; })[0];
  }
};

Array filled(const Blank& blank, double value) {
  return evaluate_eagerly(blank.device, {}, [&](const Values& /*inputs*/) {
    return Values{full(blank.type, value)};
  })[0];
}

TensorType drawn_type(const TensorType& type) {
  return {type.shape, type.dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32};
}

Value draw_uniform(const TensorType& type, double scale, double mean = 0) {
  return cast(random_uniform(drawn_type(type)) * (2 * scale) + (mean - scale), type.dtype);
}

Value draw_normal(const TensorType& type, double sigma, double mean = 0) {
  return cast(random_normal(drawn_type(type)) * sigma + mean, type.dtype);
}

struct Uniform : ValueInitializer {
  double scale = 0.07;
  double mu = 0;

  void declare(Schema& schema) {
    schema.attribute("scale", scale, "The greatest distance from the mean.").at_least(0);
    schema.attribute("mu", mu, "The mean.");
  }
  Value draw(const TensorType& type) const override { return draw_uniform(type, scale, mu); }
};

struct Normal : ValueInitializer {
  double sigma = 0.01;
  double mu = 0;

  void declare(Schema& schema) {
    schema.attribute("sigma", sigma, "The standard deviation.").at_least(0);
    schema.attribute("mu", mu, "The mean.");
  }
  Value draw(const TensorType& type) const override { return draw_normal(type, sigma, mu); }
};

void require_matrix(const Shape& shape) {
  MOXIE_REQUIRE(shape.rank() >= 2, ErrorKind::kValue,
                "expected a weight of at least 2 axes, found shape {}", shape);
}

// An initializer whose spread depends on how many inputs and outputs a unit has.
struct FanInitializer : ValueInitializer {
  std::string factor_type = "avg";

  void declare_fan(Schema& schema) {
    schema.attribute("factor_type", factor_type, "The fan that sets the scale.")
        .choices({"avg", "in", "out"});
  }

  double fan(const Shape& shape) const {
    require_matrix(shape);
    const double window = shape.from(2).product();
    if (factor_type == "in") return window * shape[1];
    if (factor_type == "out") return window * shape[0];
    return window * (shape[0] + shape[1]) / 2;
  }
};

struct Xavier : FanInitializer {
  std::string rnd_type = "uniform";
  double magnitude = 3;

  void declare(Schema& schema) {
    schema.attribute("rnd_type", rnd_type, "The distribution.").choices({"gaussian", "uniform"});
    declare_fan(schema);
    schema.attribute("magnitude", magnitude, "The scale is sqrt(magnitude / fan).").at_least(0);
  }

  Value draw(const TensorType& type) const override {
    const double scale = std::sqrt(magnitude / fan(type.shape));
    return rnd_type == "uniform" ? draw_uniform(type, scale) : draw_normal(type, scale);
  }
};

struct MsraPrelu : FanInitializer {
  double slope = 0.25;

  void declare(Schema& schema) {
    declare_fan(schema);
    schema.attribute("slope", slope, "That of the activation below 0.");
  }

  Value draw(const TensorType& type) const override {
    return draw_normal(type, std::sqrt(2 / (1 + slope * slope) / fan(type.shape)));
  }
};

// Gram-Schmidt by halves, so that matrix products do the work. There may not be more rows than
// columns.
Value orthonormal_rows(const Value& matrix) {
  const int64_t rows = matrix.extent(0);
  if (rows <= 1) return matrix / sqrt(sum(square(matrix), {1}));
  const Value top = orthonormal_rows(slice_axis(matrix, 0, 0, rows / 2));
  Value rest = slice_axis(matrix, 0, rows / 2, rows - rows / 2);
  // The second pass removes what rounding left of the first.
  for (int pass = 0; pass < 2; ++pass) {
    rest = rest - matmul(matmul(rest, swap_axes(top, 0, 1)), top);
  }
  return concatenate({top, orthonormal_rows(rest)}, 0);
}

struct Orthogonal : ValueInitializer {
  double scale = 1.414;
  std::string rand_type = "uniform";

  void declare(Schema& schema) {
    schema.attribute("scale", scale, "The length of each row, or column if those are fewer.");
    schema.attribute("rand_type", rand_type, "The distribution that is made orthogonal.")
        .choices({"normal", "uniform"});
  }

  Value draw(const TensorType& type) const override {
    require_matrix(type.shape);
    const int64_t rows = type.shape[0];
    const int64_t columns = type.shape.from(1).product();
    const TensorType wide{{std::min(rows, columns), std::max(rows, columns)}, DType::kFloat64};
    Value matrix =
        orthonormal_rows(rand_type == "uniform" ? draw_uniform(wide, 1) : draw_normal(wide, 1));
    if (rows > columns) matrix = swap_axes(matrix, 0, 1);
    return cast(reshape(matrix, type.shape) * scale, type.dtype);
  }
};

// Filters with which a transposed convolution interpolates linearly.
struct Bilinear : ValueInitializer {
  void declare(Schema& /*schema*/) {}

  Value draw(const TensorType& type) const override {
    MOXIE_REQUIRE(type.shape.rank() == 4, ErrorKind::kValue,
                  "expected a weight of 4 axes for bilinear, found shape {}", type.shape);
    const auto tent = [&](int axis) {
      const int64_t factor = ceil_div(type.shape[axis], 2);
      const double centre = factor - (1 + factor % 2) / 2.0;
      const Value position = along_axis(iota(type.shape[axis], DType::kFloat64), axis, 4);
      return 1 - abs(position - centre) / factor;
    };
    return cast(broadcast_to(tent(2) * tent(3), type.shape), type.dtype);
  }
};

struct LstmBias : ValueInitializer {
  double forget_bias = 1;

  void declare(Schema& schema) {
    schema.attribute("forget_bias", forget_bias, "The bias of the second of the four gates.");
  }

  Value draw(const TensorType& type) const override {
    MOXIE_REQUIRE(type.shape.rank() == 1 && type.shape[0] % 4 == 0, ErrorKind::kValue,
                  "expected a vector of biases for four gates, found shape {}", type.shape);
    const int64_t units = type.shape[0] / 4;
    return embed(full({{units}, type.dtype}, forget_bias), {units}, {1}, type.shape);
  }
};

struct Constant : ValueInitializer {
  double value = 0;

  void declare(Schema& schema) {
    schema.attribute("value", value, "The value of every element.").required();
  }
  Value draw(const TensorType& type) const override { return full(type, value); }
};

template <int kValue>
struct Filled : ValueInitializer {
  void declare(Schema& /*schema*/) {}
  Value draw(const TensorType& type) const override { return full(type, kValue); }
};

std::shared_ptr<const NamedInitializer> annotated_initializer(std::string_view annotation);

// The one vector of the RNN operator: the matrices of each layer, direction and gate, for the input
// and then for the state, followed by their biases in the same order.
struct FusedRnn : NamedInitializer {
  std::string init;
  int num_hidden = 0;
  int num_layers = 0;
  std::string mode;
  bool bidirectional = false;
  double forget_bias = 1;

  void declare(Schema& schema) {
    schema.attribute("init", init, "The initializer of each matrix, as __init__ spells it.");
    schema.attribute("num_hidden", num_hidden, "The size of the state.").required().at_least(1);
    schema.attribute("num_layers", num_layers, "The number of layers.").required().at_least(1);
    schema.attribute("mode", mode, "The kind of cell.")
        .required()
        .choices({"gru", "lstm", "rnn_relu", "rnn_tanh"});
    schema.attribute("bidirectional", bidirectional, "Whether layers run both ways.");
    schema.attribute("forget_bias", forget_bias, "Both biases of an LSTM's forget gate.");
  }

  std::vector<std::string_view> gates() const {
    if (mode == "lstm") return {"_i", "_f", "_c", "_o"};
    if (mode == "gru") return {"_r", "_z", "_o"};
    return {""};
  }
  int64_t directions() const { return bidirectional ? 2 : 1; }

  int64_t input_size(const Shape& shape) const {
    const auto names = gates();  // as a temporary, GCC 12 under TSan takes it to be used once freed
    const int64_t rows = directions() * std::ssize(names) * num_hidden;
    const int64_t later_layers =
        checked_multiply(num_layers - 1, (directions() + 1) * num_hidden + 2);
    const int64_t columns = shape.rank() == 1 && shape[0] % rows == 0 ? shape[0] / rows : 0;
    MOXIE_REQUIRE(columns - num_hidden - 2 > later_layers, ErrorKind::kValue,
                  "expected the parameter vector of {} {} layers of {} units, found shape {}",
                  num_layers, mode, num_hidden, shape);
    return columns - num_hidden - 2 - later_layers;
  }

  Array unannotated(const Blank& blank) const override {
    return blank.name.ends_with("parameters") ? draw_weight(blank, *this)
                                              : NamedInitializer::unannotated(blank);
  }

  Array draw_weight(const Blank& blank, const Initializer& outer) const override {
    MOXIE_REQUIRE(!init.empty() || &outer != this, ErrorKind::kValue,
                  "expected the option 'init', since no other initializer can draw the matrices");
    const InitializerPtr own = init.empty() ? nullptr : annotated_initializer(init);
    const Initializer& inner = own ? *own : outer;
    if (&outer == this && blank.type.shape.rank() != 1) return inner.fill(blank);

    const int64_t inputs = input_size(blank.type.shape);
    const Array whole(blank.type, blank.device);
    int64_t at = 0;
    for (const bool is_bias : {false, true}) {
      for (int64_t cell = 0; cell < num_layers * directions(); ++cell) {
        const int64_t layer = cell / directions();
        const std::pair<std::string_view, int64_t> sources[] = {
            {"i2h", layer == 0 ? inputs : directions() * num_hidden}, {"h2h", num_hidden}};
        for (const auto& [source, columns] : sources) {
          for (const std::string_view gate : gates()) {
            const Blank part{
                fmt::format("{}{}_{}{}_{}", cell % directions() == 0 ? 'l' : 'r', layer, source,
                            gate, is_bias ? "bias" : "weight"),
                {is_bias ? Shape{num_hidden} : Shape{num_hidden, columns}, blank.type.dtype},
                blank.device};
            const int64_t count = part.type.shape.count();
            whole.slice(at, at + count)
                .reshaped(part.type.shape)
                .copy_from(is_bias && gate == "_f" ? filled(part, forget_bias) : inner.fill(part));
            at += count;
          }
        }
      }
    }
    return whole;
  }
};

constexpr CatalogEntry<NamedInitializer> kInitializers[] = {
    {"bilinear", make_configured<NamedInitializer, Bilinear>},
    {"constant", make_configured<NamedInitializer, Constant>},
    {"fusedrnn", make_configured<NamedInitializer, FusedRnn>},
    {"lstmbias", make_configured<NamedInitializer, LstmBias>},
    {"msraprelu", make_configured<NamedInitializer, MsraPrelu>},
    {"normal", make_configured<NamedInitializer, Normal>},
    {"one", make_configured<NamedInitializer, Filled<1>>},
    {"ones", make_configured<NamedInitializer, Filled<1>>},
    {"orthogonal", make_configured<NamedInitializer, Orthogonal>},
    {"uniform", make_configured<NamedInitializer, Uniform>},
    {"xavier", make_configured<NamedInitializer, Xavier>},
    {"zero", make_configured<NamedInitializer, Filled<0>>},
    {"zeros", make_configured<NamedInitializer, Filled<0>>},
};

constexpr std::pair<std::string_view, double> kValuesBySuffix[] = {
    {"bias", 0},           {"beta", 0},       {"gamma", 1},        {"moving_mean", 0},
    {"moving_var", 1},     {"moving_avg", 0}, {"running_mean", 0}, {"running_var", 1},
    {"moving_inv_var", 0}, {"min", 0},        {"max", 1},
};

std::shared_ptr<const NamedInitializer> annotated_initializer(std::string_view annotation) {
  const InitAnnotation parsed = parse_init_annotation(annotation);
  return make_from_catalog<NamedInitializer>(kInitializers, "initializer", parsed.name,
                                             parsed.attributes);
}

Array NamedInitializer::unannotated(const Blank& blank) const {
  if (blank.name.ends_with("weight")) return draw_weight(blank, *this);
  for (const auto& [suffix, value] : kValuesBySuffix) {
    if (blank.name.ends_with(suffix)) return filled(blank, value);
  }
  fail(ErrorKind::kValue,
       "expected an __init__ annotation or a name that ends in weight, bias, gamma, beta, "
       "moving_mean or moving_var; if it is an input, list it among the data or labels");
}

}  // namespace

Array Initializer::initial_value(const Blank& blank) const {
  return in_context([&] { return fmt::format("initializing {}", quoted(blank.name)); },
                    [&] { return fill(blank); });
}

std::optional<Array> annotated_value(const Blank& blank, const Initializer& outer) {
  const auto annotation = blank.annotations.find("__init__");
  if (annotation == blank.annotations.end() || trim(annotation->second).empty())
    return std::nullopt;
  return annotated_initializer(annotation->second)->draw_weight(blank, outer);
}

InitializerPtr make_initializer(std::string_view name, const AttributeMap& attributes) {
  return make_from_catalog<NamedInitializer>(kInitializers, "initializer", name, attributes);
}

}  // namespace moxie

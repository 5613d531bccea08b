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

TensorType drawn_type(const TensorType& type) {
  return {type.shape, type.dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32};
}

Value draw_uniform(const TensorType& type, double scale, double mean = 0) {
  return cast(random_uniform(drawn_type(type)) * (2 * scale) + (mean - scale), type.dtype);
}

Value draw_normal(const TensorType& type, double sigma, double mean = 0) {
  return cast(random_normal(drawn_type(type)) * sigma + mean, type.dtype);
}

struct Uniform : Initializer {
  double scale = 0.07;
  double mu = 0;

  void declare(Schema& schema) {
    schema.attribute("scale", scale, "The greatest distance from the mean.").at_least(0);
    schema.attribute("mu", mu, "The mean.");
  }
  Value draw(const TensorType& type) const override { return draw_uniform(type, scale, mu); }
};

struct Normal : Initializer {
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
struct FanInitializer : Initializer {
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

struct Orthogonal : Initializer {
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
struct Bilinear : Initializer {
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

struct LstmBias : Initializer {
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

struct Constant : Initializer {
  double value = 0;

  void declare(Schema& schema) {
    schema.attribute("value", value, "The value of every element.").required();
  }
  Value draw(const TensorType& type) const override { return full(type, value); }
};

template <int kValue>
struct Filled : Initializer {
  void declare(Schema& /*schema*/) {}
  Value draw(const TensorType& type) const override { return full(type, kValue); }
};

constexpr CatalogEntry<Initializer> kInitializers[] = {
    {"bilinear", make_configured<Initializer, Bilinear>},
    {"constant", make_configured<Initializer, Constant>},
    {"lstmbias", make_configured<Initializer, LstmBias>},
    {"msraprelu", make_configured<Initializer, MsraPrelu>},
    {"normal", make_configured<Initializer, Normal>},
    {"one", make_configured<Initializer, Filled<1>>},
    {"ones", make_configured<Initializer, Filled<1>>},
    {"orthogonal", make_configured<Initializer, Orthogonal>},
    {"uniform", make_configured<Initializer, Uniform>},
    {"xavier", make_configured<Initializer, Xavier>},
    {"zero", make_configured<Initializer, Filled<0>>},
    {"zeros", make_configured<Initializer, Filled<0>>},
};

constexpr std::pair<std::string_view, double> kValuesBySuffix[] = {
    {"bias", 0},           {"beta", 0},       {"gamma", 1},        {"moving_mean", 0},
    {"moving_var", 1},     {"moving_avg", 0}, {"running_mean", 0}, {"running_var", 1},
    {"moving_inv_var", 0}, {"min", 0},        {"max", 1},
};

Value draw_variable(const Initializer& for_weights, std::string_view name,
                    const AttributeMap& annotations, const TensorType& type) {
  const auto annotation = annotations.find("__init__");
  if (annotation != annotations.end() && !trim(annotation->second).empty()) {
    const InitAnnotation parsed = parse_init_annotation(annotation->second);
    return make_initializer(parsed.name, parsed.attributes)->draw(type);
  }
  if (name.ends_with("weight")) return for_weights.draw(type);
  for (const auto& [suffix, value] : kValuesBySuffix) {
    if (name.ends_with(suffix)) return full(type, value);
  }
  fail(ErrorKind::kValue,
       "expected an __init__ annotation or a name that ends in weight, bias, gamma, beta, "
       "moving_mean or moving_var; if it is an input, list it among the data or labels");
}

}  // namespace

Array Initializer::initial_value(std::string_view name, const AttributeMap& annotations,
                                 const TensorType& type, const Device& device) const {
  const auto body = [&](const Values& /*inputs*/) {
    return Values{draw_variable(*this, name, annotations, type)};
  };
  return in_context([&] { return fmt::format("initializing {}", quoted(name)); },
                    [&] { return evaluate_eagerly(device, {}, body)[0]; });
}

std::shared_ptr<const Initializer> make_initializer(std::string_view name,
                                                    const AttributeMap& attributes) {
  return make_from_catalog<Initializer>(kInitializers, "initializer", name, attributes);
}

}  // namespace moxie

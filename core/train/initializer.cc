#include "train/initializer.h"

#include <cmath>

#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/random.h"
#include "train/catalog.h"
#include "train/init_annotation.h"

namespace moxie {
namespace {

TensorType drawn_type(const TensorType& type) {
  return {type.shape, type.dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32};
}

Value draw_uniform(const TensorType& type, double scale) {
  return cast(random_uniform(drawn_type(type)) * (2 * scale) - scale, type.dtype);
}

Value draw_normal(const TensorType& type, double sigma) {
  return cast(random_normal(drawn_type(type)) * sigma, type.dtype);
}

struct Uniform : Initializer {
  double scale = 0.07;

  void declare(Schema& schema) {
    schema.attribute("scale", scale, "Values lie between -scale and scale.").at_least(0);
  }
  Value draw(const TensorType& type) const override { return draw_uniform(type, scale); }
};

struct Normal : Initializer {
  double sigma = 0.01;

  void declare(Schema& schema) {
    schema.attribute("sigma", sigma, "The standard deviation.").at_least(0);
  }
  Value draw(const TensorType& type) const override { return draw_normal(type, sigma); }
};

struct Xavier : Initializer {
  std::string rnd_type = "uniform";
  std::string factor_type = "avg";
  double magnitude = 3;

  void declare(Schema& schema) {
    schema.attribute("rnd_type", rnd_type, "The distribution.").choices({"gaussian", "uniform"});
    schema.attribute("factor_type", factor_type, "The fan that sets the scale.")
        .choices({"avg", "in", "out"});
    schema.attribute("magnitude", magnitude, "The scale is sqrt(magnitude / fan).").at_least(0);
  }

  double fan(const Shape& shape) const {
    MOXIE_REQUIRE(shape.rank() >= 2, ErrorKind::kValue,
                  "expected a weight of at least 2 axes for xavier, found shape {}", shape);
    const double window = shape.from(2).product();
    if (factor_type == "in") return window * shape[1];
    if (factor_type == "out") return window * shape[0];
    return window * (shape[0] + shape[1]) / 2;
  }

  Value draw(const TensorType& type) const override {
    const double scale = std::sqrt(magnitude / fan(type.shape));
    return rnd_type == "uniform" ? draw_uniform(type, scale) : draw_normal(type, scale);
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
    {"constant", make_configured<Initializer, Constant>},
    {"normal", make_configured<Initializer, Normal>},
    {"one", make_configured<Initializer, Filled<1>>},
    {"ones", make_configured<Initializer, Filled<1>>},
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

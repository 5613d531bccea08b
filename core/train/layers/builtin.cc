#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

struct NoOptions {
  void declare(Schema& /*schema*/) {}
};

LayerPtr sequential(const AttributeMap& options) {
  parse_attributes<NoOptions>(options);
  return make_sequential();
}

struct Join : BuiltinLayer {
  int axis = -1;

  void declare(Schema& schema) override {
    schema.attribute("axis", axis, "The axis along which the children's outputs are joined.");
  }
  bool takes_input_count(size_t count) const override { return count > 0; }
  std::string_view input_names() const override { return "the outputs of at least one child"; }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Concat", in, {{"dim", text(axis)}});
  }
};

LayerPtr concurrent(const AttributeMap& options) {
  return make_concurrent(make_builtin<Join>(options));
}

std::string spatial_axes(int rank) { return std::string("DHW").substr(3 - rank); }

}  // namespace

Symbols BuiltinLayer::express(const Symbols& inputs, const Symbols& parameters) const {
  MOXIE_REQUIRE(takes_input_count(inputs.size()), ErrorKind::kValue, "expected {}, found {} inputs",
                input_names(), inputs.size());
  return outputs_of(apply(inputs, parameters));
}

LayerPtr configure(const std::shared_ptr<BuiltinLayer>& layer, const AttributeMap& options) {
  Schema schema(layer.get());
  layer->declare(schema);
  schema.parse(options, layer.get(), UnknownKeys::kRefuse);
  layer->build();
  size_t input_count = 1;
  while (!layer->takes_input_count(input_count)) ++input_count;
  layer->traced(input_count);
  return layer;
}

LayerPtr make_layer(std::string_view name, const AttributeMap& options) {
  std::vector<CatalogEntry<Layer>> catalog{{"sequential", sequential},
                                           {"hybridsequential", sequential},
                                           {"concurrent", concurrent},
                                           {"hybridconcurrent", concurrent}};
  for (const LayerCatalog part :
       {weighted_layers(), basic_layers(), recurrent_layers(), loss_layers()}) {
    catalog.insert(catalog.end(), part.begin(), part.end());
  }
  return make_from_catalog<Layer>(catalog, "layer", name, options);
}

std::string text(const Dims& values) {
  return fmt::format("({}{})", fmt::join(values, ", "), values.size() == 1 ? "," : "");
}

Dims per_axis(std::string_view option, const Dims& values, int rank) {
  MOXIE_REQUIRE(values.size() == 1 || values.size() == rank, ErrorKind::kValue,
                "expected {} to have one value, or one for each of {} axes, found {}", option, rank,
                values);
  return values.size() == rank ? values : Dims::filled(rank, values[0]);
}

std::string channels_first(int rank) { return "NC" + spatial_axes(rank); }

std::string channels_last(int rank) { return "N" + spatial_axes(rank) + "C"; }

Symbol swap_axes(const Symbol& x, int first, int second) {
  return call("SwapAxis", {x}, {{"dim1", text(first)}, {"dim2", text(second)}});
}

}  // namespace moxie::nn

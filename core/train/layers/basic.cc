// Layers without parameters: pooling, padding, dropout, flattening and activations.
#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

enum class Pool : uint8_t { kMax, kAverage };

struct Pooling : BuiltinLayer {
  Pooling(int axes, Pool pool, bool global) : rank(axes), kind(pool), is_global(global) {}

  int rank;
  Pool kind;
  bool is_global;
  Dims pool_size{is_global ? 1 : 2};
  std::optional<Dims> strides;
  Dims padding{0};
  bool ceil_mode = false;
  bool count_include_pad = true;
  std::string layout = channels_first(rank);

  void declare(Schema& schema) override {
    schema.attribute("layout", layout, "The order of the axes.")
        .choices({layout, channels_last(rank)});
    if (is_global) return;
    schema.attribute("pool_size", pool_size, "The window.").at_least(1);
    schema.attribute("strides", strides, "The distance between windows; None is their size.")
        .at_least(1);
    schema.attribute("padding", padding, "What is added on both sides.").at_least(0);
    schema.attribute("ceil_mode", ceil_mode, "Whether a last, partial window counts.");
    if (kind == Pool::kAverage) {
      schema.attribute("count_include_pad", count_include_pad, "Whether padding is averaged too.");
    }
  }

  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Pooling", in,
                {{"kernel", text(per_axis("pool_size", pool_size, rank))},
                 {"stride", text(per_axis("strides", strides.value_or(pool_size), rank))},
                 {"pad", text(per_axis("padding", padding, rank))},
                 {"global_pool", text(is_global)},
                 {"pool_type", kind == Pool::kMax ? "max" : "avg"},
                 {"pooling_convention", ceil_mode ? "full" : "valid"},
                 {"count_include_pad", text(count_include_pad)},
                 {"layout", layout}});
  }
};

struct Dropout : BuiltinLayer {
  double rate = 0;
  Dims axes;

  void declare(Schema& schema) override {
    schema.attribute("rate", rate, "The share that training drops.").required().range(0, 1);
    schema.attribute("axes", axes, "The axes along which the same elements are dropped.");
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Dropout", in, {{"p", text(rate)}, {"axes", text(axes)}});
  }
};

struct Flatten : BuiltinLayer {
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Flatten", in);
  }
};

struct Identity : BuiltinLayer {
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override { return in[0]; }
};

struct ReflectionPad : BuiltinLayer {
  Dims padding{0};

  void declare(Schema& schema) override {
    schema.attribute("padding", padding, "One width for every side, or the pad_width of Pad.")
        .at_least(0);
  }
  void build() override {
    MOXIE_REQUIRE(padding.size() == 1 || padding.size() == 8, ErrorKind::kValue,
                  "expected padding to have one value, or two for each of 4 axes, found {}",
                  padding);
    const int64_t width = padding[0];
    if (padding.size() == 1) padding = {0, 0, 0, 0, width, width, width, width};
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Pad", in, {{"mode", "reflect"}, {"pad_width", text(padding)}});
  }
};

struct Activation : BuiltinLayer {
  std::string activation;

  void declare(Schema& schema) override {
    schema.attribute("activation", activation, "An act_type of Activation.").required();
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    return call("Activation", in, {{"act_type", activation}});
  }
};

// The activations of the LeakyReLU operator.
struct Rectifier : BuiltinLayer {
  enum Kind : uint8_t { kLeaky, kElu, kSelu, kGelu };
  explicit Rectifier(Kind which) : kind(which) {}

  Kind kind;
  double alpha = 1;

  void declare(Schema& schema) override {
    if (kind == kLeaky)
      schema.attribute("alpha", alpha, "The slope below 0.").required().at_least(0);
    if (kind == kElu) schema.attribute("alpha", alpha, "How far below 0 the output can go.");
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    constexpr const char* kNames[] = {"leaky", "elu", "selu", "gelu"};
    return call("LeakyReLU", in, {{"act_type", kNames[kind]}, {"slope", text(alpha)}});
  }
};

struct Swish : BuiltinLayer {
  double beta = 1;

  void declare(Schema& schema) override {
    schema.attribute("beta", beta, "The output is x * sigmoid(beta * x).");
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    const Symbol gate = call("sigmoid", {call("_mul_scalar", in, {{"scalar", text(beta)}})});
    return call("elemwise_mul", {in[0], gate});
  }
};

constexpr CatalogEntry<Layer> kLayers[] = {
    {"maxpool1d", make_builtin<Pooling, 1, Pool::kMax, false>},
    {"maxpool2d", make_builtin<Pooling, 2, Pool::kMax, false>},
    {"maxpool3d", make_builtin<Pooling, 3, Pool::kMax, false>},
    {"avgpool1d", make_builtin<Pooling, 1, Pool::kAverage, false>},
    {"avgpool2d", make_builtin<Pooling, 2, Pool::kAverage, false>},
    {"avgpool3d", make_builtin<Pooling, 3, Pool::kAverage, false>},
    {"globalmaxpool1d", make_builtin<Pooling, 1, Pool::kMax, true>},
    {"globalmaxpool2d", make_builtin<Pooling, 2, Pool::kMax, true>},
    {"globalmaxpool3d", make_builtin<Pooling, 3, Pool::kMax, true>},
    {"globalavgpool1d", make_builtin<Pooling, 1, Pool::kAverage, true>},
    {"globalavgpool2d", make_builtin<Pooling, 2, Pool::kAverage, true>},
    {"globalavgpool3d", make_builtin<Pooling, 3, Pool::kAverage, true>},
    {"dropout", make_builtin<Dropout>},
    {"flatten", make_builtin<Flatten>},
    {"identity", make_builtin<Identity>},
    {"reflectionpad2d", make_builtin<ReflectionPad>},
    {"activation", make_builtin<Activation>},
    {"leakyrelu", make_builtin<Rectifier, Rectifier::kLeaky>},
    {"elu", make_builtin<Rectifier, Rectifier::kElu>},
    {"selu", make_builtin<Rectifier, Rectifier::kSelu>},
    {"gelu", make_builtin<Rectifier, Rectifier::kGelu>},
    {"swish", make_builtin<Swish>},
};

}  // namespace

LayerCatalog basic_layers() { return kLayers; }

}  // namespace moxie::nn

// Small convolutional networks, and data for them, to compare precisions and devices on.
#pragma once

#include "support/training.h"

namespace test {

// Noisy 28 by 28 pictures, in which the class says which quarter is brighter.
struct Pictures {
  static constexpr int kSide = 28;

  explicit Pictures(int64_t count) {
    std::mt19937 random(count);
    std::uniform_real_distribution<float> noise(-0.5F, 0.5F);
    Floats pixels;
    Floats classes;
    for (int64_t i = 0; i < count; ++i) {
      classes.push_back(i % 4);
      for (int k = 0; k < kSide * kSide; ++k) {
        const int quarter = (k / kSide / (kSide / 2) * 2) + (k % kSide / (kSide / 2));
        pixels.push_back(noise(random) + (quarter == i % 4 ? 0.5F : 0));
      }
    }
    data = Array::of({count, 1, kSide, kSide}, pixels);
    labels = Array::of({count}, classes);
  }

  ArrayIterator batches() const { return {{data}, {labels}, {{"batch_size", "16"}}}; }

  Array data;
  Array labels;
};

inline Symbol convolution(const std::string& name, const Symbol& data, int filters, int pad = 0) {
  return Symbol::apply("Convolution", name, {data},
                       {{"kernel", "(5, 5)"},
                        {"num_filter", std::to_string(filters)},
                        {"pad", "(" + std::to_string(pad) + "," + std::to_string(pad) + ")"}});
}

inline Symbol halved(const std::string& name, const Symbol& data, const std::string& kind) {
  return Symbol::apply("Pooling", name, {data},
                       {{"kernel", "(2, 2)"}, {"stride", "(2, 2)"}, {"pool_type", kind}});
}

inline Symbol classified(const Symbol& features) {
  return Symbol::apply(
      "SoftmaxOutput", "softmax",
      {Symbol::apply("FullyConnected", "last", {features}, {{"num_hidden", "4"}})});
}

inline Symbol lenet() {
  Symbol net = Symbol::variable("data");
  for (const auto& [name, filters] : {std::pair<std::string, int>("a", 6), {"b", 16}}) {
    net = Symbol::apply("relu", name + "_relu", {convolution(name, net, filters)});
    net = halved(name + "_pool", net, "max");
  }
  net = Symbol::apply("FullyConnected", "fc", {net}, {{"num_hidden", "84"}});
  return classified(Symbol::apply("tanh", "tanh", {net}));
}

// It has no kink, at which a rounding could change a gradient by much.
inline Symbol smooth_residual_network() {
  const auto normalized = [](const std::string& name, const Symbol& data) {
    return Symbol::apply("BatchNorm", name + "_norm", {convolution(name, data, 4, 2)},
                         {{"fix_gamma", "False"}});
  };
  const Symbol stem = Symbol::apply("tanh", "tanh", {normalized("a", Symbol::variable("data"))});
  const Symbol small = halved("pool", stem, "avg");
  const Symbol sum = Symbol::apply("elemwise_add", "sum", {normalized("b", small), small});
  return classified(Symbol::apply("Concat", "both", {sum, small}, {{"num_args", "2"}}));
}

// Ready to be trained, always from the same weights.
inline Module picture_classifier(const Symbol& symbol, const Attributes& options) {
  const Module on_cpu(symbol);
  const Module module(symbol, {"softmax_label"}, {}, {"data"}, options);
  ok(MXRandomSeed(1));
  on_cpu.bind({{"data", {16, 1, Pictures::kSide, Pictures::kSide}}});
  on_cpu.use(Initializer("xavier"));
  module.set(on_cpu.parameters());
  module.use(Optimizer("sgd", {{"learning_rate", "0.02"}, {"momentum", "0.5"}}));
  return module;
}

// The length of the difference of all arrays together, over the length of the expected ones.
inline double relative_distance(const Weights& found, const Weights& expected) {
  double difference = 0;
  double length = 0;
  for (const auto& [name, values] : expected) {
    for (size_t i = 0; i < values.size(); ++i) {
      difference += std::pow(found.at(name).at(i) - values[i], 2);
      length += std::pow(values[i], 2);
    }
  }
  return std::sqrt(difference / length);
}

}  // namespace test

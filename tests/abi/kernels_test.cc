// The tuned float32 kernels, and the passes that feed them, against float64, which takes the plain
// BLAS path and is itself checked against MXNet and finite differences in tests/ops.
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include "support/symbol.h"
#include "support/threads.h"

using namespace test;

namespace {

struct Dice {
  std::mt19937 engine;

  int64_t between(int64_t least, int64_t most) { return least + engine() % (most - least + 1); }
  bool one_in(int n) { return between(1, n) == 1; }
  int64_t among(const Shape& choices) { return choices[engine() % choices.size()]; }
  Array noise(const Shape& shape) {
    Floats values(count_of(shape));
    for (float& value : values) value = static_cast<float>(between(-1000, 1000)) / 1000;
    return Array::of(shape, values);
  }
};

struct Layer {
  std::string op;
  Attributes attributes;
  Shape data;
};

std::string tuple(const Shape& values) { return fmt::format("({})", fmt::join(values, ",")); }

Layer random_convolution(Dice& dice) {
  const bool is_square = dice.one_in(3);  // as Winograd's method needs
  const int64_t side = dice.among({3, 3, 5});
  const int64_t rank = is_square ? 2 : dice.among({1, 2, 2, 2, 2, 3});
  const bool is_depthwise = !is_square && dice.one_in(4);
  const int64_t groups = is_depthwise ? dice.among({2, 5, 8, 16, 24, 35, 80})
                         : is_square  ? 1
                                      : dice.among({1, 1, 1, 2, 3});
  const Shape widths = is_depthwise ? Shape{1, 1, 1, 2}
                       : is_square  ? Shape{16, 17, 24, 32, 45, 70}
                                    : Shape{1, 3, 4, 8, 12, 16, 19, 24, 33, 70};
  Shape data = {dice.between(1, is_square ? 9 : 4), groups * dice.among(widths)};
  const bool is_separable = is_depthwise && !dice.one_in(3);  // as in MobileNet
  const bool is_pointwise = !is_square && !is_separable && dice.one_in(3);
  Shape kernel, stride, dilation, pad;
  for (int axis = 0; axis < rank; ++axis) {
    kernel.push_back(is_square      ? side
                     : is_pointwise ? 1
                     : is_separable ? 3
                                    : dice.among({1, 2, 3, 3, 5}));
    stride.push_back(is_square ? 1 : dice.among({1, 1, 2, 2, 3}));
    dilation.push_back(is_square || is_pointwise ? 1 : dice.among({1, 1, 1, 2}));
    pad.push_back(dice.between(0, kernel.back() - 1));
    data.push_back((kernel.back() - 1) * dilation.back() + dice.between(1, rank == 3 ? 4 : 18));
  }
  return {dice.one_in(5) ? "Deconvolution" : "Convolution",
          {{"kernel", tuple(kernel)},
           {"stride", tuple(stride)},
           {"dilate", tuple(dilation)},
           {"pad", tuple(pad)},
           {"num_group", std::to_string(groups)},
           {"num_filter", std::to_string(groups * dice.among(widths))},
           {"no_bias", dice.one_in(3) ? "1" : "0"}},
          data};
}

Layer random_dense(Dice& dice) {
  return {"FullyConnected",
          {{"num_hidden", std::to_string(dice.among({1, 2, 10, 33, 130, 420}))}},
          {dice.among({1, 2, 3, 7, 8, 50, 601}), dice.among({1, 3, 64, 301, 4100})}};
}

// Everything that a layer can absorb, each part by chance.
Symbol with_epilogue(Symbol y, Dice& dice) {
  if (dice.one_in(2)) y = Symbol::apply("_mul_scalar", "scale", {y}, {{"scalar", "-0.5"}});
  if (dice.one_in(2)) {
    // Behind an operator, the residual is a temporary, which the layer may overwrite.
    const Symbol residual = Symbol::variable("residual");
    y = Symbol::apply("elemwise_add", "sum",
                      {y, dice.one_in(2) ? residual : Symbol::apply("abs", "abs", {residual})});
  }
  const int64_t kind = dice.between(0, 3);
  if (kind == 0) return Symbol::apply("relu", "relu", {y});
  if (kind == 1) return Symbol::apply("LeakyReLU", "leaky", {y}, {{"slope", "0.1"}});
  return kind == 2 ? Symbol::apply("clip", "clip", {y}, {{"a_min", "-1"}, {"a_max", "6"}}) : y;
}

Arrays as_dtype(const Arrays& arrays, const std::string& dtype) {
  Arrays converted;
  for (const Array& array : arrays)
    converted.push_back(invoke("Cast", {array}, {{"dtype", dtype}})[0]);
  return converted;
}

// The output, and with a head gradient every argument's gradient too.
Arrays run(const Symbol& symbol, const Arrays& arguments, const Arrays& head, const char* dtype) {
  const Arrays gradients = head.empty() ? Arrays() : as_dtype(arguments, dtype);
  const Executor executor = Executor::bind(symbol, as_dtype(arguments, dtype), gradients);
  Arrays results = executor.forward(!head.empty());
  if (!head.empty()) executor.backward(as_dtype(head, dtype));
  results.insert(results.end(), gradients.begin(), gradients.end());
  return as_dtype(results, "float32");
}

void compare(const Symbol& symbol, const Shape& data, bool backward, Dice& dice) {
  const Inferred<Shape> shapes = symbol.infer_shapes({{"data", data}});
  Arrays arguments;
  for (const Shape& shape : shapes.arguments) arguments.push_back(dice.noise(shape));
  const Arrays head = backward ? Arrays{dice.noise(shapes.outputs[0])} : Arrays();
  const Arrays found = run(symbol, arguments, head, "float32");
  const Arrays expected = run(symbol, arguments, head, "float64");
  for (size_t result = 0; result < found.size(); ++result) {
    const Floats want = expected[result].values();
    const Floats got = found[result].values();
    float largest = 6;  // a clip hides how large its input was
    for (const float value : want) largest = std::max(largest, std::abs(value));
    const auto is_close = [&](float a, float b) { return std::abs(a - b) <= 3e-5F * largest; };
    CAPTURE(backward, result);
    CHECK(std::ranges::equal(got, want, is_close));
  }
}

}  // namespace

TEST_CASE("float32 layers agree with float64 for any shape and thread count", "[kernels]") {
  const char* const setting = std::getenv("MOXIE_RANDOM_LAYERS");
  const auto count = static_cast<uint32_t>(setting ? std::stoul(setting) : 150);
  for (uint32_t seed = 0; seed < count; ++seed) {
    Dice dice{std::mt19937(seed)};
    const Threads threads(static_cast<int>(dice.among({1, 2, 2, 3, 7})));
    const Layer layer = dice.one_in(5) ? random_dense(dice) : random_convolution(dice);
    INFO(fmt::format("seed {}: {} {} on {}", seed, layer.op, layer.attributes, layer.data));
    const Symbol symbol =
        Symbol::apply(layer.op, "layer", {Symbol::variable("data")}, layer.attributes);
    compare(with_epilogue(symbol, dice), layer.data, false, dice);
    // Without an activation, whose kink rounding could cross.
    compare(symbol, layer.data, true, dice);
  }
}

TEST_CASE("a result that is too large for the cache is whole", "[kernels]") {
  Floats values((7 << 20) + 5);
  std::iota(values.begin(), values.end(), 0.0F);
  const Array input = Array::of({std::ssize(values)}, values);
  for (float& value : values) value += 1;
  CHECK(std::ranges::equal(invoke("_plus_scalar", {input}, {{"scalar", "1"}})[0].values(), values));
}

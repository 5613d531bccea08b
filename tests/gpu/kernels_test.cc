// Our own kernels, at sizes and in layouts that the sample table does not reach.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "gpu/on_gpu.h"
#include "ops/running.h"

namespace test {
namespace {

constexpr double kExact = 0;
constexpr double kInfinity = HUGE_VAL;

Symbol op(const std::string& name, const std::vector<Symbol>& inputs,
          const Attributes& attributes = {}) {
  return Symbol::apply(name, name, inputs, attributes);
}

Symbol input(int number = 0) { return Symbol::variable(std::to_string(number)); }

Symbol transposed(const Symbol& x, const std::string& axes) {
  return op("transpose", {x}, {{"axes", axes}});
}

Tensor reals(const Shape& shape, int dtype = kFloat32) {
  std::mt19937 random(count_of(shape));
  return {.shape = shape, .dtype = dtype, .values = draw(shape, "", random)};
}

// From `least` to before `end`. Sums of these are exact in any order.
Tensor whole(const Shape& shape, int dtype = kFloat32, int least = -3, int end = 4) {
  Tensor tensor = reals(shape, dtype);
  for (double& value : tensor.values) value = least + std::floor((value + 2) / 4 * (end - least));
  return tensor;
}

// An array that starts `offset` elements into its storage.
Array placed(const Tensor& tensor, int offset) {
  const int64_t count = count_of(tensor.shape);
  const Array storage = Array::empty({offset + count}, *tensor.dtype);
  const auto flat = make<Array>(MXNDArraySlice64, storage.get(), offset, offset + count);
  Shape shape = tensor.shape;
  const auto view =
      make<Array>(MXNDArrayReshape64, flat.get(), int(shape.size()), shape.data(), false);
  return invoke("_copyto", {tensor.array()}, {}, {view})[0];
}

// The outputs, and then the gradients of the inputs that are listed.
Tensors results_of(const Symbol& symbol, const Tensors& inputs, const std::set<size_t>& wanted,
                   int offset) {
  Arrays arguments;
  Arrays gradients(symbol.arguments().size());
  for (const Tensor& tensor : inputs) arguments.push_back(placed(tensor, offset));
  for (const size_t i : wanted) gradients[i] = placed(inputs[i], offset);
  const Arrays states(arguments.begin() + std::ssize(gradients), arguments.end());
  arguments.resize(gradients.size());
  const auto executor = Executor::bind(symbol, arguments, gradients, kWriteGradient, states);
  ok(MXRandomSeedContext(7, device_kind, 0));
  Tensors results = tensors_of(executor.forward(true));
  if (wanted.empty()) return results;
  Arrays heads;
  for (const Tensor& output : results)
    heads.push_back(placed(whole(output.shape, *output.dtype), offset));
  executor.backward(heads);
  for (const Tensor& gradient : tensors_of(gradients)) results.push_back(gradient);
  return results;
}

// Once with arrays that are aligned for vectors, and once with ones that are not.
void check_agrees(const Symbol& symbol, const Tensors& inputs, double tolerance,
                  const std::set<size_t>& gradients = {}) {
  const Tensors expected = results_of(symbol, inputs, gradients, 0);
  for (const int offset : {0, 1}) {
    CAPTURE(offset);
    check_close("results", on_gpu([&] { return results_of(symbol, inputs, gradients, offset); }),
                expected, tolerance, 1e-6);
  }
}

}  // namespace

TEST_CASE("A map handles whole vectors and what is left over", "[kernels]") {
  const int dtype = GENERATE(kFloat32, kBFloat16, kUInt8);
  const Symbol product = op("elemwise_mul", {input(0), input(1)});
  check_agrees(op("_plus_scalar", {product}, {{"scalar", "3"}}),
               {reals({70003}, dtype), whole({70003}, dtype)}, kExact);
}

TEST_CASE("A map broadcasts along any axes of a large tensor", "[kernels]") {
  const auto [large, small] =
      GENERATE(std::pair<Shape, Shape>{{16387, 64}, {1, 64}},
               std::pair<Shape, Shape>{{67, 320, 49}, {1, 320, 1}},
               std::pair<Shape, Shape>{{9, 30, 256}, {9, 30, 1}},
               std::pair<Shape, Shape>{{2, 3, 2, 3, 2, 3, 2, 200}, {2, 1, 2, 1, 2, 1, 2, 1}});
  CAPTURE(large);
  check_agrees(op("broadcast_add", {input(0), input(1)}), {whole(large), whole(small)}, kExact,
               {1});
}

TEST_CASE("Every dtype converts to every other as on the CPU", "[kernels]") {
  const Doubles edges = {0,     -0.0,    0.5,       -1.5,       255.9,       256,    -129,
                         65519, 65520,   1.0 / 3,   1.00390625, 1.01171875,  0x1p31, 0x1p63,
                         -1e30, 0x1p-25, kInfinity, -kInfinity, std::nan("")};
  std::vector<Symbol> casts;
  const Names dtypes = {"float32", "float64", "float16", "bfloat16", "uint8",
                        "int8",    "int32",   "int64",   "bool"};
  for (const std::string& dtype : dtypes)
    casts.push_back(op("Cast", {input()}, {{"dtype", dtype}}));
  const int from = GENERATE(kFloat64, kFloat32, kFloat16, kInt64);
  for (const Symbol& cast : casts) {
    check_agrees(cast, {{.shape = {std::ssize(edges)}, .dtype = from, .values = edges}}, kExact);
  }
}

TEST_CASE("Integers divide by zero and by minus one as on the CPU", "[kernels]") {
  const Tensor a{.shape = {5, 1}, .dtype = kInt64, .values = {-0x1p63, -7, 0, 7, 0x1p40}};
  const Tensor b{.shape = {1, 5}, .dtype = kInt64, .values = {-3, -1, 0, 1, 3}};
  const std::string name = GENERATE("broadcast_div", "broadcast_mod", "broadcast_power");
  check_agrees(op(name, {input(0), input(1)}), {a, b}, kExact);
}

TEST_CASE("A transposition goes through partial tiles", "[kernels]") {
  const int dtype = GENERATE(kFloat16, kFloat64);
  const Tensor images = reals({3, 70, 13, 29}, dtype);
  check_agrees(transposed(input(), "(0,2,3,1)"), {images}, kExact, {0});
  check_agrees(transposed(op("reverse", {input()}, {{"axis", "(2,3)"}}), "(2,3,0,1)"), {images},
               kExact);
  check_agrees(op("elemwise_add", {input(0), transposed(input(1), "(1,0)")}),
               {whole({300, 270}, dtype), whole({270, 300}, dtype)}, kExact);
}

TEST_CASE("Large parts are joined and padded", "[kernels]") {
  const Symbol joined = op("Concat", {input(0), input(1)}, {{"dim", "3"}, {"num_args", "2"}});
  const Attributes padding = {
      {"mode", "constant"}, {"constant_value", "5"}, {"pad_width", "(0,0,0,0,1,2,4,4)"}};
  check_agrees(op("Pad", {joined}, padding), {reals({2, 3, 200, 64}), reals({2, 3, 200, 60})},
               kExact);
}

TEST_CASE("Reductions are split among lanes and blocks", "[kernels]") {
  const auto [shape, axes] =
      GENERATE(Catch::Generators::table<Shape, std::string>({{{300001}, "0"},
                                                             {{3, 40000}, "1"},
                                                             {{3000, 36}, "1"},
                                                             {{9000, 24}, "0"},
                                                             {{40000, 3}, "0"},
                                                             {{5, 20000}, "0"},
                                                             {{50, 7, 400}, "(0,2)"},
                                                             {{6, 900, 20}, "1"}}));
  CAPTURE(shape);
  check_agrees(op("sum", {input()}, {{"axis", axes}}), {whole(shape)}, kExact);
}

TEST_CASE("Extremes keep NaN, and integers keep all their digits", "[kernels]") {
  Tensor data = reals({3, 40000});
  data.values[50000] = std::nan("");
  check_agrees(op("max", {input()}, {{"axis", "1"}}), {data}, kExact);
  check_agrees(op("min", {input()}, {{"axis", "0"}}), {whole({9000, 24}, kInt32, 5, 1 << 30)},
               kExact);
  check_agrees(op("sum", {input()}), {whole({80000}, kInt64, 0, 1 << 30)}, kExact);
}

TEST_CASE("A long sum of float32 is accurate", "[kernels]") {
  const OnGpu scope;
  const float total = invoke("sum", {Array::filled({1 << 21}, 0.1F)})[0].values()[0];
  CHECK(std::abs(total / (0.1F * (1 << 21)) - 1) <= 0x1p-22);
}

TEST_CASE("Batch norm trains on channels-last data", "[kernels]") {
  const auto [dtype, tolerance] =
      GENERATE(Catch::Generators::table<int, double>({{kFloat32, kTolerance}, {kFloat16, 0x1p-9}}));
  const Symbol normalized = op("BatchNorm", {input()}, {{"axis", "3"}, {"fix_gamma", "False"}});
  const Tensor channels = reals({32});
  check_agrees(normalized, {reals({5, 23, 23, 32}, dtype), channels, channels, channels, channels},
               tolerance, {0, 1, 2});
}

TEST_CASE("Softmax takes long lines, short ones and masked elements", "[kernels]") {
  const Shape shape = GENERATE(Shape{2, 40000}, Shape{3, 30001}, Shape{900, 80}, Shape{4, 300, 70});
  CAPTURE(shape);
  Tensor data = reals(shape);
  for (size_t i = 0; i < data.values.size(); ++i) {
    data.values[i] = i % 3 == 0 || i < 1500 ? -kInfinity : 20 * data.values[i];
  }
  for (const char* name : {"softmax", "log_softmax"}) {
    check_agrees(op(name, {input()}, {{"axis", "1"}}), {data}, kTolerance);
  }
}

TEST_CASE("Many random numbers are the CPU's", "[kernels]") {
  const auto draw_many = [](const char* name, Attributes attributes, double tolerance) {
    attributes["shape"] = "5003";
    check_agrees(op(name, {}, attributes), {}, tolerance);
  };
  for (const char* dtype : {"float16", "float32", "float64"}) {
    draw_many("_random_uniform", {{"dtype", dtype}}, kExact);
  }
  draw_many("_random_normal", {}, kTolerance);
  draw_many("_random_gamma", {{"alpha", "0.7"}}, kTolerance);
  draw_many("_random_poisson", {{"lam", "40"}}, kExact);
  draw_many("_random_randint",
            {{"low", "-9000000000000000000"}, {"high", "9000000000000000000"}, {"dtype", "int64"}},
            kExact);
}

TEST_CASE("A check names the first bad value of many", "[kernels]") {
  const OnGpu scope;
  Floats indices(3000, 1);
  indices[700] = 11;
  indices[2900] = 12;
  const Arrays inputs = {Array::filled({4}, 1), Array::of({3000}, indices)};
  CHECK_THROWS_WITH(invoke("take", inputs, {{"mode", "raise"}})[0].values(),
                    Catch::Matchers::EndsWith("found 11"));
}

TEST_CASE("An embedding's gradient adds its rows in the CPU's order", "[kernels]") {
  const int dtype = GENERATE(kFloat32, kFloat16);
  Tensor words = whole({2500}, kFloat32, 0, 300);
  for (size_t i = 0; i < words.values.size(); i += 3) words.values[i] = 7;
  const Symbol rows = op("take", {input(0), input(1)});
  check_agrees(op("elemwise_mul", {rows, input(2)}),
               {reals({400, 32}, dtype), words, whole({2500, 32}, dtype)}, kExact, {0});
  const Symbol scaled =
      op("elemwise_mul", {op("take", {input(0), input(1)}, {{"axis", "1"}}), input(2)});
  check_agrees(scaled, {reals({2, 400, 3}), words, reals({2, 2500, 3})}, kExact, {0});
}

TEST_CASE("Sorting is stable at any length", "[kernels]") {
  const Shape shape = GENERATE(Shape{300, 5}, Shape{3, 2048}, Shape{2, 2049}, Shape{1, 11000});
  CAPTURE(shape);
  Tensor data = whole(shape, GENERATE(kFloat32, kFloat64), -50, 50);
  data.values[1] = data.values[1400] = std::nan("");
  data.values[3] = -0.0;
  check_agrees(op("argsort", {input()}), {data}, kExact);
  check_agrees(op("topk", {input()}, {{"k", "4"}, {"ret_typ", "both"}}), {data}, kExact, {0});
}

TEST_CASE("Sorting down columns has a gradient", "[kernels]") {
  check_agrees(op("sort", {input()}, {{"axis", "1"}}), {whole({2, 100, 3})}, kExact, {0});
}

TEST_CASE("Running sums carry across lanes and blocks", "[kernels]") {
  const Shape shape =
      GENERATE(Shape{2, 20001}, Shape{70, 100}, Shape{2, 3000, 5}, Shape{1, 9, 700});
  CAPTURE(shape);
  check_agrees(op("_np_cumsum", {input()}, {{"axis", "1"}}),
               {whole(shape, GENERATE(kFloat32, kInt32))}, kExact);
}

TEST_CASE("Matrices multiply in either layout, with a bias and an activation", "[kernels]") {
  const Symbol dense = op("FullyConnected", {input()}, {{"num_hidden", "36"}});
  check_agrees(op("relu", {dense}), {whole({34, 100}), whole({36, 100}), whole({36})}, kExact,
               {0, 1});
}

TEST_CASE("Pooling has windows that overlap, tie and pass the edge", "[kernels]") {
  const Attributes attributes = {{"pool_type", GENERATE("max", "sum", "avg")},
                                 {"kernel", "(3,4)"},
                                 {"stride", "(2,3)"},
                                 {"pad", "(1,2)"},
                                 {"pooling_convention", "full"}};
  check_agrees(op("Pooling", {transposed(input(), "(0,3,1,2)")}, attributes),
               {whole({2, 40, 38, 24})}, kTolerance, {0});
}

TEST_CASE("CTC has more states and frames than a block has threads", "[kernels]") {
  Tensor labels = whole({2, 140}, kFloat32, 1, 9);
  labels.values[200] = 0;
  check_agrees(op("CTCLoss", {input(0), input(1)}), {reals({300, 2, 9}), labels}, kTolerance, {0});
}

TEST_CASE("Many boxes are suppressed in order", "[kernels]") {
  Tensor boxes = whole({2, 700, 6}, kFloat32, 0, 30);
  for (size_t i = 0; i < boxes.values.size(); i += 6) {
    boxes.values[i] = std::fmod(boxes.values[i], 3);
    for (const size_t edge : {4, 5}) boxes.values[i + edge] += boxes.values[i + edge - 2];
  }
  check_agrees(op("_contrib_box_nms", {input()}, {{"id_index", "0"}, {"overlap_thresh", "0.25"}}),
               {boxes}, kExact);
}

TEST_CASE("Positions past 2^31 are reached", "[.huge]") {
  const OnGpu scope;
  constexpr int64_t kRows = (1 << 16) + 1;
  constexpr int64_t kColumns = 1 << 15;
  const Array ones =
      invoke("_ones", {}, {{"shape", std::to_string(kColumns)}, {"dtype", "uint8"}})[0];
  const Array column = whole({kRows, 1}, kUInt8, 0, 100).array();
  const Array all = invoke("broadcast_add", {column, ones})[0];
  const Array maxima = invoke("max", {all}, {{"axis", "1"}})[0];
  Doubles expected = Tensor::of(column).values;
  for (double& value : expected) ++value;
  CHECK(Tensor::of(maxima).values == expected);
}

}  // namespace test

// Matrix products, convolutions and average pooling, on a GPU and on the CPU.
#include <fmt/ranges.h>
#include <moxie/moxie.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "gpu/on_gpu.h"
#include "ops/running.h"
#include "support/files.h"

namespace test {
namespace {

using Catch::Matchers::ContainsSubstring;

// TF32 is too coarse to compare with the CPU.
const int without_tf32 = setenv("MOXIE_TF32", "0", 0);

Symbol variable(const std::string& name) { return Symbol::variable(name); }

Symbol op(const std::string& name, const std::vector<Symbol>& inputs,
          const Attributes& attributes = {}) {
  static int count = 0;
  return Symbol::apply(name, fmt::format("n{}", count++), inputs, attributes);
}

std::string tuple(const Shape& values) { return fmt::format("({})", fmt::join(values, ",")); }

struct Net {
  Symbol symbol;
  NamedShapes shapes;
  int dtype = kFloat32;
  bool has_gradients = true;
};

struct Outcome {
  Tensors values;
  std::string profile;
};

// Runs more than once, since a GPU then replays what it has captured.
Outcome run(const Net& net) {
  Tensors inputs;
  for (const Shape& shape : net.symbol.infer_shapes(net.shapes).arguments) {
    inputs.push_back({shape, true, net.dtype});
  }
  inputs = random_like(inputs);
  const Executor executor = Executor::bind(net.symbol, arrays_of(inputs),
                                           net.has_gradients ? arrays_of(inputs) : Arrays());
  const auto step = [&] {
    Tensors values = tensors_of(executor.forward(net.has_gradients));
    if (!net.has_gradients) return values;
    executor.backward(arrays_of(random_like(values)));
    std::ranges::move(tensors_of(executor.gradients), std::back_inserter(values));
    return values;
  };
  ok(MoxieProfileStart());
  Outcome outcome{step()};
  ok(MoxieProfileStop());
  const char* profile = nullptr;
  ok(MoxieProfileGet(&profile));
  outcome.profile = profile;
  for (int i = 0; i < 2 && device_kind == kGpu; ++i) {
    check_close("a repeated run", step(), outcome.values, 0);
  }
  return outcome;
}

// Four units in the last place of the narrow dtypes.
double tolerance_of(int dtype) {
  if (dtype == kFloat16) return 0x1p-8;
  if (dtype == kBFloat16) return 0x1p-5;
  return dtype == kFloat64 ? 1e-12 : kTolerance;
}

// Returns the GPU's profile.
std::string compare(const Net& net, double tolerance = 0) {
  INFO(fmt::format("shapes {}, dtype {}", net.shapes, net.dtype));
  const Outcome found = on_gpu([&] { return run(net); });
  check_close("outputs, then gradients", found.values, run(net).values,
              tolerance > 0 ? tolerance : tolerance_of(net.dtype));
  CHECK_THAT(found.profile, !ContainsSubstring("on the CPU"));
  return found.profile;
}

// A row-major view that starts one element into the variable.
Symbol misaligned(const std::string& name, const Shape& shape, NamedShapes& shapes) {
  shapes[name] = {count_of(shape) + 1};
  const Symbol rest =
      op("slice_axis", {variable(name)}, {{"axis", "0"}, {"begin", "1"}, {"end", "None"}});
  return op("Reshape", {rest}, {{"shape", tuple(shape)}});
}

Symbol transposed(const Symbol& x, const Shape& axes) {
  return op("transpose", {x}, {{"axes", tuple(axes)}});
}

Symbol batch_product(const Symbol& a, const Symbol& b) { return op("linalg_gemm2", {a, b}); }

Symbol convolution(const std::vector<Symbol>& inputs, const Shape& kernel, int filters,
                   Attributes attributes = {}) {
  attributes.insert({{"kernel", tuple(kernel)}, {"num_filter", std::to_string(filters)}});
  return op("Convolution", inputs, attributes);
}

// Every epilogue that a graph can ask for, on a layer with a bias and on one without.
template <class Layer>
void compare_epilogues(const Layer& layer, const Shape& data, const Shape& output, int dtype) {
  const std::vector<std::pair<std::string, Attributes>> activations = {
      {"_copy", {}},
      {"relu", {}},
      {"LeakyReLU", {{"slope", "0.25"}}},
      {"clip", {{"a_min", "-0.5"}, {"a_max", "0.75"}}}};
  for (const auto& [activation, attributes] : activations) {
    for (const int extras : {0, 1, 2, 3}) {
      const bool has_bias = extras % 2 == 1;
      const bool has_residual = extras >= 2;
      // Each further map costs a compilation.
      if (extras != 3 && (dtype != kFloat32 || !attributes.empty())) continue;
      CAPTURE(activation, has_bias, has_residual);
      NamedShapes shapes{{"x", data}};
      Symbol y = layer(Attributes{{"no_bias", has_bias ? "0" : "1"}});
      if (has_residual) {
        y = op("elemwise_add", {y, variable("residual")});
        shapes["residual"] = output;
      }
      compare({op(activation, {y}, attributes), shapes, dtype, false});
    }
  }
}

Net small_network(int64_t batch) {
  const Symbol y = convolution({variable("x")}, {3, 3}, 32, {{"no_bias", "1"}});
  return {op("FullyConnected", {y}, {{"num_hidden", "8"}, {"no_bias", "1"}}),
          {{"x", {batch, 32, 6, 6}}},
          kFloat32,
          false};
}

// While it lives, the disk cache is a new folder.
class Trials {
 public:
  Trials() {
    if (const char* const folder = std::getenv(kVariable)) previous_ = folder;
    setenv(kVariable, folder_.path().c_str(), 1);
  }
  ~Trials() { previous_ ? setenv(kVariable, previous_->c_str(), 1) : unsetenv(kVariable); }

  int count() const {
    int found = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      found += read_file(file.path()).starts_with("cuDNN") ? 1 : 0;
    }
    return found;
  }

 private:
  static constexpr const char* kVariable = "MOXIE_CACHE_DIR";
  TempFolder folder_;
  std::optional<std::string> previous_;
};

}  // namespace

TEST_CASE("Matrix products of any shape and transposition", "[linear]") {
  for (const Shape& extents :
       {Shape{5, 7, 3}, {1, 4, 6}, {6, 1, 4}, {4, 6, 1}, {1, 1, 1}, {16, 32, 8}}) {
    const int64_t m = extents[0];
    const int64_t k = extents[1];
    const int64_t n = extents[2];
    for (const int flips : {0, 1, 2, 3}) {
      CAPTURE(flips);
      const Symbol y =
          op("dot", {variable("a"), variable("b")},
             {{"transpose_a", flips % 2 ? "1" : "0"}, {"transpose_b", flips / 2 ? "1" : "0"}});
      const NamedShapes shapes{{"a", flips % 2 ? Shape{k, m} : Shape{m, k}},
                               {"b", flips / 2 ? Shape{n, k} : Shape{k, n}}};
      CHECK_THAT(compare({y, shapes}), ContainsSubstring("cuBLASLt"));
    }
  }
}

TEST_CASE("Matrix products read strided operands where they lie", "[linear]") {
  const Symbol a = variable("a");
  const Symbol b = variable("b");
  const auto in_place = [](const Symbol& y, const NamedShapes& shapes) {
    CHECK_THAT(compare({y, shapes, kFloat32, false}), !ContainsSubstring("copy"));
  };
  const Symbol block = op("slice", {a}, {{"begin", "(1,3)"}, {"end", "(5,9)"}});
  in_place(op("dot", {block, b}), {{"a", {6, 11}}, {"b", {6, 3}}});
  in_place(batch_product(transposed(a, {1, 0, 2}), transposed(b, {1, 2, 0})),
           {{"a", {4, 3, 5}}, {"b", {2, 3, 5}}});
  const auto repeated = [](const Symbol& x) {
    return op("broadcast_axis", {x}, {{"axis", "0"}, {"size", "3"}});
  };
  in_place(batch_product(a, repeated(b)), {{"a", {3, 4, 5}}, {"b", {1, 5, 2}}});
  in_place(batch_product(repeated(a), b), {{"a", {1, 4, 5}}, {"b", {3, 5, 2}}});
  NamedShapes shapes;
  const Symbol y = op("dot", {misaligned("a", {8, 16}, shapes), misaligned("b", {16, 8}, shapes)});
  in_place(y, shapes);
}

TEST_CASE("Matrix products copy the operands that cuBLASLt cannot follow", "[linear]") {
  const Symbol a = variable("a");
  const Symbol b = variable("b");
  for (const char* step : {"(2,2)", "(-2,2)"}) {
    const Attributes every_other{{"begin", "(None,None)"}, {"end", "(None,None)"}, {"step", step}};
    compare({op("dot", {op("slice", {a}, every_other), b}),
             {{"a", {6, 8}}, {"b", {4, 3}}},
             kFloat32,
             false});
  }
  compare({batch_product(transposed(a, {0, 2, 1, 3}), b),
           {{"a", {2, 4, 3, 5}}, {"b", {2, 3, 5, 2}}},
           kFloat32,
           false});
}

TEST_CASE("A batch of matrices may be longer than a grid", "[linear]") {
  compare({batch_product(variable("a"), variable("b")),
           {{"a", {65539, 1, 2}}, {"b", {65539, 2, 1}}},
           kFloat32,
           false});
}

TEST_CASE("Convolutions of any geometry, and their gradients", "[linear]") {
  struct Row {
    Shape data;
    Shape kernel;
    int filters;
    Attributes attributes;
  };
  const Row row =
      GENERATE(Row{{2, 3, 9}, {3}, 4, {{"stride", "(2,)"}, {"pad", "(1,)"}, {"dilate", "(2,)"}}},
               Row{{2, 8, 7, 6}, {3, 3}, 16, {{"pad", "(1,1)"}}},
               Row{{1, 1, 8, 9}, {5, 2}, 3, {{"stride", "(2,3)"}, {"pad", "(2,0)"}}},
               Row{{3, 6, 8, 7}, {2, 3}, 4, {{"num_group", "2"}, {"dilate", "(3,2)"}}},
               Row{{2, 8, 6, 6}, {3, 3}, 8, {{"num_group", "8"}, {"stride", "(2,2)"}}},
               Row{{2, 5, 1, 1}, {1, 1}, 1, {}}, Row{{2, 2, 3, 3}, {1, 1}, 3, {{"pad", "(2,1)"}}},
               Row{{2, 4, 4, 5, 6},
                   {2, 3, 1},
                   6,
                   {{"num_group", "2"}, {"stride", "(1,2,2)"}, {"pad", "(1,0,0)"}}});
  Attributes attributes = row.attributes;
  attributes["no_bias"] = "1";
  INFO(fmt::format("kernel {}, {}", row.kernel, attributes));
  const Symbol y = convolution({variable("x")}, row.kernel, row.filters, attributes);
  CHECK_THAT(compare({y, {{"x", row.data}}}), ContainsSubstring("cuDNN"));
}

TEST_CASE("Transposed convolutions", "[linear]") {
  const Attributes attributes{{"kernel", "(3,2)"}, {"num_filter", "4"}, {"num_group", "2"},
                              {"stride", "(2,3)"}, {"pad", "(1,0)"},    {"adj", "(1,2)"}};
  compare({op("Deconvolution", {variable("x")}, attributes), {{"x", {2, 6, 4, 3}}}});
}

TEST_CASE("Products and convolutions in every floating-point dtype", "[linear]") {
  const int dtype = GENERATE(kFloat64, kFloat16, kBFloat16);
  compare({op("batch_dot", {variable("a"), variable("b")}),
           {{"a", {2, 8, 300}}, {"b", {2, 300, 5}}},
           dtype});
  compare(
      {convolution({variable("x")}, {3, 3}, 8, {{"no_bias", "1"}}), {{"x", {2, 16, 5, 6}}}, dtype});
}

TEST_CASE("Biases, residuals and activations", "[linear]") {
  const int dtype = GENERATE(kFloat32, kFloat64);
  const auto dense = [](Attributes attributes) {
    attributes["num_hidden"] = "8";
    return op("FullyConnected", {variable("x")}, attributes);
  };
  compare_epilogues(dense, {5, 12}, {5, 8}, dtype);
  const auto convolve = [](const Attributes& attributes) {
    return convolution({variable("x")}, {3, 3}, 8, attributes);
  };
  compare_epilogues(convolve, {2, 8, 5, 6}, {2, 8, 3, 4}, dtype);
}

TEST_CASE("Operands may start at any element", "[linear]") {
  NamedShapes shapes;
  const auto channels_last = [&](const char* name, const Shape& shape) {
    return transposed(misaligned(name, shape, shapes), {0, 3, 1, 2});
  };
  const Symbol bias = misaligned("bias", {8}, shapes);
  const Symbol image = convolution(
      {channels_last("x", {2, 5, 6, 8}), channels_last("w", {8, 3, 3, 8}), bias}, {3, 3}, 8);
  const Symbol dense = op("FullyConnected", {image, variable("v"), bias}, {{"num_hidden", "8"}});
  compare({dense, shapes});
  compare({op("relu", {dense}), shapes, kFloat32, false});
}

TEST_CASE("Average pooling, in both layouts", "[linear]") {
  const Attributes window =
      GENERATE(Attributes{{"kernel", "(3,2)"}, {"stride", "(2,1)"}, {"pad", "(1,1)"}},
               Attributes{{"kernel", "(3,3)"}, {"pad", "(2,1)"}, {"count_include_pad", "0"}},
               Attributes{{"kernel", "(3,)"}, {"stride", "(2,)"}, {"pad", "(1,)"}});
  INFO(fmt::format("{}", window));
  const bool is_line = window.at("kernel") == "(3,)";
  const Shape data = is_line ? Shape{2, 5, 8} : Shape{2, 5, 8, 7};
  Attributes attributes = window;
  attributes["pool_type"] = "avg";
  const Symbol x = variable("x");
  for (const Symbol& input : {x, transposed(x, is_line ? Shape{0, 2, 1} : Shape{0, 3, 1, 2})}) {
    CHECK_THAT(compare({op("Pooling", {input}, attributes), {{"x", data}}}),
               ContainsSubstring("cuDNN"));
  }
}

TEST_CASE("Windows that pass the padding are not cuDNN's", "[linear]") {
  const Attributes attributes{{"pool_type", "avg"},
                              {"kernel", "(3,3)"},
                              {"stride", "(2,2)"},
                              {"pooling_convention", "full"}};
  CHECK_THAT(compare({op("Pooling", {variable("x")}, attributes), {{"x", {2, 3, 6, 6}}}}),
             !ContainsSubstring("cuDNN"));
}

TEST_CASE("One trial of cuDNN's engines serves similar batch sizes", "[linear]") {
  const Trials trials;
  compare(small_network(5));
  CHECK(trials.count() == 1);
  compare(small_network(8));
  CHECK(trials.count() == 1);
  compare(small_network(9));
  CHECK(trials.count() == 2);
}

TEST_CASE("A convolution runs without memory for a trial", "[linear][.long]") {
  const OnGpu scope;
  const Attributes sparse{{"stride", "(256,256)"}, {"no_bias", "1"}};
  const Symbol y = convolution({transposed(variable("x"), {0, 3, 1, 2})}, {1, 1}, 8, sparse);
  const Array weights = Array::filled({8, 16, 1, 1}, 2);
  Executor::bind(y, {Array::filled({1, 512, 512, 16}, 1), weights}).forward()[0].values();

  // The data takes 64 MiB, and less than 48 are left for its copy.
  const Array data = Array::filled({1, 1024, 1024, 16}, 1);
  const Trials trials;
  Arrays ballast;
  CHECK_THROWS_WITH(
      [&] {
        for (;;) ok(MXNDArrayWaitToRead(ballast.emplace_back(Array::empty({4 << 20})).get()));
      }(),
      ContainsSubstring("out of memory"));
  ballast.erase(ballast.begin(), ballast.begin() + 2);
  CHECK(Executor::bind(y, {data, weights}).forward()[0].values() == Floats(8 * 4 * 4, 32));
  CHECK(trials.count() == 0);
}

TEST_CASE("TF32 and trials can be switched on and off", "[linear]") {
  CHECK_THAT(compare(small_network(4)), !ContainsSubstring("TF32"));
  // Settings are read once, so others need a process of their own.
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  // NOLINTNEXTLINE(bugprone-command-processor)
  CHECK(std::system(fmt::format("'{}' '[other-settings]' >&2", program).c_str()) == 0);
}

TEST_CASE("With TF32 and without trials", "[.other-settings]") {
  unsetenv("MOXIE_TF32");
  setenv("MXNET_CUDNN_AUTOTUNE_DEFAULT", "0", 1);
  const Trials trials;
  CHECK_THAT(compare(small_network(4), 0x1p-9), ContainsSubstring("cuBLASLt TF32"));
  CHECK(trials.count() == 0);
}

}  // namespace test

// What the sample table does not ask of cuDNN's recurrent layers, batch norms and attention.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "gpu/on_gpu.h"
#include "support/precision.h"

namespace test {
namespace {

struct Call {
  std::string op;
  std::vector<Shape> shapes;
  size_t variables;  // the other inputs are states
  Attributes attributes;
};

const Call kLstm{
    "RNN",
    {{3, 2, 2}, {96}, {2, 2, 2}, {2, 2, 2}},
    4,
    {{"mode", "lstm"}, {"state_size", "2"}, {"num_layers", "1"}, {"bidirectional", "1"}}};
const Call kBatchNorm{"BatchNorm", {{2, 3, 2, 2}, {3}, {3}, {3}, {3}}, 3, {{"fix_gamma", "0"}}};

Array waves(const Shape& shape) {
  Floats values(count_of(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i + 1));
  return Array::of(shape, values);
}

// Of `head` by the call's variables. The graph is kept.
Arrays derivatives(const Array& head, const Arrays& variables, bool is_recorded) {
  void* handle = head.get();
  void** results = nullptr;
  int* storage_types = nullptr;
  ok(MXAutogradBackwardEx(1, &handle, nullptr, variables.size(), handles_of(variables).data(), 1,
                          is_recorded, 1, &results, &storage_types));
  return adopt<Array>(results, variables.size());
}

// The gradients of tanh(call) twice over, and those of the sum of the data's gradient.
Weights differentiate(const Call& call) {
  Arrays inputs;
  for (const Shape& shape : call.shapes) inputs.push_back(waves(shape));
  const Arrays variables(inputs.begin(), inputs.begin() + call.variables);
  for (const Array& variable : variables) {
    const Array gradient = Array::empty(variable.shape());
    void* handles[] = {variable.get(), gradient.get()};
    uint32_t request = kWriteGradient;
    ok(MXAutogradMarkVariables(1, handles, &request, handles + 1));
  }
  const auto record = [](int is_on) {
    int previous = 0;
    MXAutogradSetIsRecording(is_on, &previous);
    MXAutogradSetIsTraining(is_on, &previous);
  };
  record(1);
  const Array head = invoke("tanh", {invoke(call.op, inputs, call.attributes)[0]})[0];
  const Array slope = invoke("square", {derivatives(head, variables, true)[0]})[0];
  record(0);
  Weights results;
  for (const Array& each : {head, head, slope}) {
    for (const Array& gradient : derivatives(each, variables, false)) {
      results.emplace(std::to_string(results.size()), gradient.values());
    }
  }
  return results;
}

bool uses_cudnn(Call call, const Attributes& more = {}) {
  call.attributes.insert(more.begin(), more.end());
  const OnGpu scope;
  const Symbol symbol = Symbol::apply(call.op, "op", {Symbol::variable("x")}, call.attributes);
  const Executor executor = Executor::simple_bind(symbol, {{"x", call.shapes[0]}}, "write");
  const char* kernels = nullptr;
  ok(MXExecutorPrint(executor.get(), &kernels));
  return std::string_view(kernels).find("cudnn") != std::string_view::npos;
}

// Reads each picture as a sequence of its rows.
Symbol recurrent_network() {
  const Symbol rows = Symbol::apply(
      "SwapAxis", "rows",
      {Symbol::apply("Reshape", "flat", {Symbol::variable("data")}, {{"shape", "(0, 4, -1)"}})},
      {{"dim2", "1"}});
  const Symbol zeros = Symbol::apply("_zeros", "zeros", {}, {{"shape", "(2, 16, 8)"}});
  const Symbol parameters = Symbol::variable("rnn_weight");
  parameters.set("__init__", "uniform");
  const Symbol states = Symbol::apply("RNN", "rnn", {rows, parameters, zeros, zeros},
                                      {{"mode", "lstm"}, {"state_size", "8"}, {"num_layers", "2"}});
  return classified(Symbol::apply("SwapAxis", "examples", {states}, {{"dim2", "1"}}));
}

}  // namespace

TEST_CASE("cuDNN is used for what it computes exactly", "[layers]") {
  CHECK(uses_cudnn(kLstm));
  CHECK(!uses_cudnn(kLstm, {{"lstm_state_clip_min", "-1"}, {"lstm_state_clip_max", "1"}}));
  CHECK(uses_cudnn(kBatchNorm));
  CHECK(!uses_cudnn(kBatchNorm, {{"cudnn_off", "1"}}));
}

TEST_CASE("cuDNN's layers can be differentiated again, and twice", "[layers]") {
  const Call call = GENERATE(kLstm, kBatchNorm);
  CAPTURE(call.op);
  const Weights found = on_gpu([&] { return differentiate(call); });
  for (const auto& [name, values] : differentiate(call)) {
    CAPTURE(name);
    CHECK(relative_distance(found, {{name, values}}) < 1e-4);
  }
}

TEST_CASE("cuDNN attends in 16 bits", "[layers]") {
  const std::string dtype = GENERATE("float16", "bfloat16");
  const Attributes attributes =
      GENERATE(Attributes{}, Attributes{{"causal", "1"}}, Attributes{{"mask_type", "keep"}});
  CAPTURE(dtype, attributes);
  std::vector<Symbol> operands;
  for (const std::string name : {"q", "k", "v"})
    operands.push_back(
        Symbol::apply("Cast", name + "16", {Symbol::variable(name)}, {{"dtype", dtype}}));
  if (attributes.contains("mask_type")) operands.push_back(Symbol::variable("mask"));
  const Symbol symbol =
      Symbol::apply("Cast", "wide", {Symbol::apply("Attention", "op", operands, attributes)},
                    {{"dtype", "float32"}});
  std::string kernels;
  const auto attend = [&] {
    Arrays inputs{waves({2, 3, 5, 16}), waves({2, 3, 5, 16}), waves({2, 3, 5, 8})};
    if (operands.size() > 3)
      inputs.push_back(Array::of({2, 1, 1, 5}, Floats{0, 1, 1, 0, 1, 0, 0, 0, 0, 0}));
    const Executor executor =
        Executor::bind(symbol, inputs, Arrays(inputs.size()), kNoGradient, {});
    const Weights results{{"output", executor.forward(false)[0].values()}};
    const char* text = nullptr;
    ok(MXExecutorPrint(executor.get(), &text));
    kernels = text;
    return results;
  };
  const Weights expected = attend();
  CHECK(relative_distance(on_gpu(attend), expected) < (dtype == "float16" ? 0x1p-9 : 0x1p-6));
  CHECK(kernels.find("cuDNN") != std::string::npos);
}

TEST_CASE("Steps in each precision move the weights as on the CPU", "[precision]") {
  const auto [precision, tolerance] = GENERATE(
      std::pair("float32", 0.001), std::pair("float16", 0.01), std::pair("bfloat16", 0.05));
  const Symbol symbol = GENERATE(smooth_residual_network(), recurrent_network());
  CAPTURE(precision, symbol.arguments());
  const Pictures pictures(16);
  const auto movement = [&](const Attributes& options) {
    const Module module = picture_classifier(symbol, options);
    const Weights before = module.weights();
    // Enough for the step to be replayed.
    for (int i = 0; i < 4; ++i) module.step({pictures.data}, {pictures.labels});
    Weights moved = module.weights();
    std::erase_if(
        moved, [](const auto& entry) { return entry.first.find("moving") != std::string::npos; });
    for (auto& [name, values] : moved) {
      for (size_t i = 0; i < values.size(); ++i) values[i] -= before.at(name)[i];
    }
    return moved;
  };
  CHECK(relative_distance(movement({{"device", "gpu(0)"}, {"precision", precision}}),
                          movement({})) < tolerance);
}

TEST_CASE("A replayed step is skipped if it overflows", "[precision]") {
  const Module module(small_classifier(), {"softmax_label"}, {}, {"data"},
                      {{"device", "gpu(0)"}, {"precision", "float16"}});
  module.bind({{"data", {2, 2}}});
  module.use(Initializer("xavier"));
  module.use(Optimizer("sgd"));
  for (const float size : {1.0F, 1.0F, 1.0F, 1e6F, 1.0F}) {
    const Weights before = module.weights();
    module.step({Array::filled({2, 2}, size)}, {Array::of({2}, {0, 1})});
    CHECK((module.weights() == before) == (size > 1));
  }
}

}  // namespace test

#include <array>
#include <cmath>

#include "abi/common.h"

using namespace test;

namespace {

class Recording {
 public:
  Recording() { set(1); }
  Recording(const Recording&) = delete;
  ~Recording() { set(0); }

 private:
  static void set(int on) {
    int previous = 0;
    MXAutogradSetIsRecording(on, &previous);
    MXAutogradSetIsTraining(on, &previous);
  }
};

// An array with a gradient attached, which starts as 100.
struct Variable : Array {
  explicit Variable(const Floats& values, const Shape& shape = {},
                    uint32_t request = kWriteGradient)
      : Array(Array::of(shape.empty() ? Shape{std::ssize(values)} : shape, values)) {
    const Array gradient = Array::filled(this->shape(), 100);
    void* handles[] = {get(), gradient.get()};
    ok(MXAutogradMarkVariables(1, handles, &request, handles + 1));
  }
  Floats gradient() const { return make<Array>(MXNDArrayGetGrad, get()).values(); }
};

Array times(const Array& a, const Array& b) { return invoke("elemwise_mul", {a, b})[0]; }

void backward(const Array& head, bool retain_graph = false, const Array& gradient = {}) {
  void* handles[] = {head.get(), gradient.get()};
  ok(MXAutogradBackward(1, handles, handles + 1, retain_graph));
}

// Recorded, so that it can be differentiated again.
Array derivative(const Array& head, const Array& variable) {
  void* handles[] = {head.get(), variable.get()};
  void** results = nullptr;
  int* storage_types = nullptr;
  ok(MXAutogradBackwardEx(1, handles, nullptr, 1, handles + 1, 1, 1, 1, &results, &storage_types));
  return Array(results[0]);
}

// Compares the second derivatives of tanh(operator) in one direction with finite differences.
void check_second_derivatives(const std::string& op, const std::vector<Shape>& shapes,
                              const Attributes& attributes, const Arrays& states = {}) {
  CAPTURE(op, attributes);
  const auto numbers = [&](size_t input, auto of_index) {
    Floats values(count_of(shapes[input]));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = of_index(static_cast<float>(i * i + input));
    return values;
  };
  const auto direction = [](float i) { return std::cos(3 * i); };
  const auto gradients_at = [&](float distance, Arrays& variables) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      const auto moved = [&](float at) { return std::sin(at) + distance * direction(at); };
      variables.push_back(Variable(numbers(i, moved), shapes[i]));
    }
    Arrays inputs = variables;
    inputs.insert(inputs.end(), states.begin(), states.end());
    const Array head = invoke("tanh", {invoke(op, inputs, attributes)[0]})[0];
    Arrays gradients;
    for (const Array& variable : variables) gradients.push_back(derivative(head, variable));
    return gradients;
  };
  constexpr float kStep = 1e-3F;
  std::array<Arrays, 3> variables;
  const Arrays here = gradients_at(0, variables[0]);
  const Arrays ahead = gradients_at(kStep, variables[1]);
  const Arrays behind = gradients_at(-kStep, variables[2]);
  Array slope = Array::filled({1}, 0);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Array part =
        invoke("sum", {times(here[i], Array::of(shapes[i], numbers(i, direction)))})[0];
    slope = invoke("elemwise_add", {slope, part})[0];
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Floats derived = derivative(slope, variables[0][i]).values();
    for (size_t k = 0; k < derived.size(); ++k) {
      const float measured = (ahead[i].values()[k] - behind[i].values()[k]) / (2 * kStep);
      CAPTURE(i, k, measured, derived[k]);
      CHECK(std::abs(derived[k] - measured) < 2e-3F * std::max(1.0F, std::abs(measured)));
    }
  }
}

struct CachedOp : Handle<MXFreeCachedOp> {
  explicit CachedOp(const Symbol& symbol) : Handle(make<void*>(MXCreateCachedOp, symbol.get())) {}
  Array operator()(const Arrays& inputs) const {
    int count = 0;
    void** outputs = nullptr;
    ok(MXInvokeCachedOp(get(), static_cast<int>(inputs.size()), handles_of(inputs).data(), &count,
                        &outputs));
    return adopt<Array>(outputs, count)[0];
  }
};

}  // namespace

TEST_CASE_METHOD(Recording, "gradients are written or added, and marked as fresh") {
  const Variable x({1, 2});
  const Variable y({3, 4}, {}, kAddGradient);
  int is_fresh = 1;
  ok(MXNDArrayGetGradState(x.get(), &is_fresh));
  CHECK(is_fresh == 0);
  const Array head_gradient = Array::of({2}, {1, 10});
  backward(times(times(x, x), y), false, head_gradient);
  CHECK(x.gradient() == Floats{6, 160});
  CHECK(y.gradient() == Floats{101, 140});
  CHECK(head_gradient.values() == Floats{1, 10});
  ok(MXNDArrayGetGradState(x.get(), &is_fresh));
  CHECK(is_fresh == 1);
}

TEST_CASE_METHOD(Recording, "views pass gradients on, and a detached handle does not") {
  const Variable x({1, 2, 3, 4}, {2, 2});
  const Array row = make<Array>(MXNDArrayAt, x.get(), 1);
  const Array constant = make<Array>(MXNDArrayDetach, row.get());
  CHECK(make<void*>(MXNDArrayGetGrad, constant.get()) == nullptr);
  backward(times(row, constant));
  CHECK(x.gradient() == Floats{0, 0, 3, 4});
}

TEST_CASE_METHOD(Recording, "a backward pass frees the tape unless told to keep it") {
  const Variable x({3});
  const int64_t before = live_bytes();
  const Array square = times(x, x);
  const Array cube = times(square, x);
  backward(cube, true);
  backward(square);
  CHECK(x.gradient() == Floats{6});
  CHECK_THROWS_WITH(backward(square), ContainsSubstring("not on the tape"));
  CHECK_THROWS_WITH(backward(cube), ContainsSubstring("retain_graph"));
  CHECK(live_bytes() == before + 2 * 64);
}

TEST_CASE_METHOD(Recording, "only arrays that are off the tape can be written in place") {
  const Variable x({3});
  CHECK_THROWS_WITH(invoke("relu", {x}, {}, {x}), ContainsSubstring("relu: cannot write in place"));
  const Array total = Array::of({1}, {5});
  invoke("elemwise_mul", {total, x}, {}, {total});
  backward(total);
  CHECK(total.values() == Floats{15});
  CHECK(x.gradient() == Floats{5});
}

TEST_CASE_METHOD(Recording, "gradients can be differentiated again, through a convolution too") {
  const Variable x({2}, {1, 1, 1, 1});
  const Array square = invoke("Convolution", {x, x},
                              {{"kernel", "(1,1)"}, {"num_filter", "1"}, {"no_bias", "1"}})[0];
  Array y = times(square, square);
  for (const float expected : {32.0F, 48.0F, 48.0F, 24.0F, 0.0F}) {
    y = derivative(y, x);
    CHECK(y.values() == Floats{expected});
  }
  CHECK(x.gradient() == Floats{100});
}

TEST_CASE_METHOD(Recording, "layers with gradient rules of their own have second derivatives") {
  check_second_derivatives("BatchNorm", {{3, 2, 2}, {2}, {2}}, {{"fix_gamma", "0"}},
                           {Array::filled({2}, 0), Array::filled({2}, 1)});
  check_second_derivatives("LayerNorm", {{2, 4}, {4}, {4}}, {});
  check_second_derivatives("GroupNorm", {{2, 4, 3}, {2}, {2}}, {{"num_groups", "2"}});
  check_second_derivatives("LRN", {{1, 4, 1, 2}}, {{"nsize", "3"}, {"alpha", "2"}});
  check_second_derivatives("RNN", {{3, 2, 1}, {30}, {1, 2, 2}},
                           {{"mode", "gru"}, {"state_size", "2"}, {"num_layers", "1"}});
  check_second_derivatives(
      "RNN", {{3, 2, 1}, {34}, {1, 2, 1}, {1, 2, 2}},
      {{"mode", "lstm"}, {"state_size", "2"}, {"num_layers", "1"}, {"projection_size", "1"}});
}

TEST_CASE_METHOD(Recording, "a long tape is freed without recursion") {
  const int64_t before = live_bytes();
  {
    Array y = Variable({1});
    for (int i = 0; i < 50000; ++i) y = invoke("negative", {y})[0];
  }
  CHECK(live_bytes() == before);
}

TEST_CASE_METHOD(Recording, "a cached operator keeps the activations of each call") {
  const CachedOp layer(Symbol::apply("square", "square", {dense_layer(1)}));
  const Variable weight({3}, {1, 1});
  const Array bias = Array::filled({1}, 0);
  const Variable x({2}, {1, 1});
  // (w (w x)^2)^2 = w^6 x^4
  const Array y = layer({layer({x, weight, bias}), weight, bias});
  CHECK(y.values() == Floats{11664});
  for (const bool retain_graph : {true, false}) {
    backward(y, retain_graph);
    CHECK(weight.gradient() == Floats{6 * 243 * 16});
    CHECK(x.gradient() == Floats{4 * 729 * 8});
  }
  CHECK(layer({Array::of({2, 1}, {1, -1}), weight, bias}).values() == Floats{9, 9});
  CHECK_THROWS_WITH(layer({x}), ContainsSubstring("expected 3 inputs, found 1"));
}

TEST_CASE_METHOD(Recording, "batch norm updates its moving statistics once, eager or cached") {
  const Attributes attributes{{"momentum", "0.5"}};
  const Arrays inputs = {Variable({2, 6}, {2, 1}), Array::filled({1}, 1), Array::filled({1}, 0),
                         Array::filled({1}, 0), Array::filled({1}, 1)};
  SECTION("eager") { backward(invoke("BatchNorm", inputs, attributes)[0]); }
  SECTION("cached") {
    backward(CachedOp(Symbol::apply("BatchNorm", "norm", {}, attributes))(inputs));
  }
  CHECK(inputs[3].values() == Floats{2});
  CHECK(inputs[4].values() == Floats{2.5});
}

TEST_CASE_METHOD(Recording,
                 "a custom function gives its own gradient, and is deleted with the tape") {
  const CustomFunctionBwdFunc triple = [](int, int, void** handles, const int*, int, void*) {
    invoke("_mul_scalar", {Array(handles[0])}, {{"scalar", "3"}}, {Array(handles[1])});
    return 1;
  };
  const CustomFunctionDelFunc count = [](void* deletions) {
    return ++*static_cast<int*>(deletions);
  };
  int deletions = 0;
  const auto untyped = [](auto* function) {
    return reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(function));
  };
  int (*callbacks[])() = {untyped(triple), untyped(count)};
  void* contexts[] = {nullptr, &deletions};
  MXCallbackList list{2, callbacks, contexts};

  const Variable x({1});
  const Array y = Array::of({1}, {5});
  void* handles[] = {x.get(), y.get()};
  ok(MXCustomFunctionRecord(1, handles, 1, handles + 1, &list));
  CHECK(deletions == 0);
  backward(times(y, y));
  CHECK(x.gradient() == Floats{30});
  CHECK(deletions == 1);
}

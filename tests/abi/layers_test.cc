#include <thread>

#include "abi/common.h"
#include "support/training.h"

using namespace test;

namespace {

struct Parameter {
  explicit Parameter(MoxieParameter made) : handle(made, MoxieParameterFree) {}
  static Parameter create(const Attributes& options) {
    const KeyValues text(options);
    MoxieParameter made = nullptr;
    ok(MoxieParameterCreate(text.count, text.keys.data(), text.values.data(), &made));
    return Parameter(made);
  }

  void set(const char* key, const char* value) const {
    ok(MoxieParameterSetOptions(handle.get(), 1, &key, &value));
  }
  std::string option(const char* key) const {
    const char* value = nullptr;
    ok(MoxieParameterGetOption(handle.get(), key, &value));
    return value;
  }
  Floats value() const { return make<Array>(MoxieParameterGetValue, handle.get()).values(); }
  Floats gradient() const { return make<Array>(MoxieParameterGetGradient, handle.get()).values(); }

  std::shared_ptr<MoxieParameterObject> handle;
};

struct Layer : Named<MoxieLayerObject, MoxieLayerCreate, MoxieLayerFree> {
  using Named::Named;

  static Layer dense(int units) { return Layer("Dense", {{"units", std::to_string(units)}}); }
  static Layer sequence(const std::vector<Layer>& children) {
    const Layer layer("Sequential");
    for (const Layer& child : children) ok(MoxieLayerAddChild(layer.get(), nullptr, child.get()));
    return layer;
  }
  static Layer custom(MoxieLayerCallback forward, void* user_data = nullptr) {
    MoxieLayer made = nullptr;
    ok(MoxieLayerCreateCustom(forward, user_data, nullptr, &made));
    return Layer(made);
  }

  Layer initialized(const std::string& name = "ones", const Attributes& options = {}) const {
    const KeyValues text(options);
    ok(MoxieLayerInitialize(get(), Initializer(name).get(), text.count, text.keys.data(),
                            text.values.data()));
    return *this;
  }
  std::map<std::string, Parameter> parameters() const {
    int64_t count = 0;
    const char* const* names = nullptr;
    const MoxieParameter* handles = nullptr;
    ok(MoxieLayerGetParameters(get(), &count, &names, &handles));
    std::map<std::string, Parameter> all;
    for (int64_t i = 0; i < count; ++i) all.emplace(names[i], handles[i]);
    return all;
  }
  Parameter operator[](const std::string& name) const { return parameters().at(name); }

  template <class T>
  T operator()(const T& input) const {
    void* const handle = input.get();
    int64_t count = 0;
    void* const* outputs = nullptr;
    const auto forward = std::is_same_v<T, Array> ? MoxieLayerForward : MoxieLayerForwardSymbols;
    ok(forward(get(), 1, &handle, &count, &outputs));
    return adopt<T>(outputs, count).at(0);
  }
  void differentiate(const Array& input) const {
    int previous = 0;
    ok(MXAutogradSetIsRecording(1, &previous));
    const Array output = (*this)(input);
    ok(MXAutogradSetIsRecording(0, &previous));
    void* head = output.get();
    ok(MXAutogradBackward(1, &head, nullptr, 0));
  }
};

// Multiplies by the layer's one parameter, and counts its calls on symbols.
int scale(void* traces, int is_symbolic, int64_t /*input_count*/, void* const* inputs,
          int64_t /*parameter_count*/, void* const* parameters, MoxieLayerCall call) {
  const auto give = [&](void* output) { return MoxieLayerCallReturn(call, 1, &output); };
  if (!is_symbolic) {
    return give(invoke("elemwise_mul", {make<Array>(MXShallowCopyNDArray, inputs[0]),
                                        make<Array>(MXShallowCopyNDArray, parameters[0])})[0]
                    .get());
  }
  ++*static_cast<int*>(traces);
  return give(Symbol::apply("elemwise_mul", "scaled",
                            {make<Symbol>(MXShallowCopySymbol, inputs[0]),
                             make<Symbol>(MXShallowCopySymbol, parameters[0])})
                  .get());
}

// Hands the call to the layer that the user data points to.
int delegate(void* layer, int is_symbolic, int64_t input_count, void* const* inputs,
             int64_t /*parameter_count*/, void* const* /*parameters*/, MoxieLayerCall call) {
  int64_t count = 0;
  void* const* outputs = nullptr;
  const auto forward = is_symbolic ? MoxieLayerForwardSymbols : MoxieLayerForward;
  if (forward(*static_cast<MoxieLayer*>(layer), input_count, inputs, &count, &outputs)) return -1;
  void* const output = outputs[0];
  const int status = MoxieLayerCallReturn(call, 1, &output);
  (is_symbolic ? MXSymbolFree : MXNDArrayFree)(output);
  return status;
}

std::shared_ptr<MoxieTrainerObject> trainer_of(const Parameter& parameter) {
  const char* const names[] = {"first", "again"};
  const MoxieParameter handles[] = {parameter.handle.get(), parameter.handle.get()};
  MoxieTrainer trainer = nullptr;
  ok(MoxieTrainerCreate(Optimizer("sgd", {{"learning_rate", "1"}}).get(), 2, names, handles,
                        &trainer));
  return {trainer, MoxieTrainerFree};
}

Array row() { return Array::of({1, 2}, {1, 2}); }

}  // namespace

TEST_CASE("a layer's shapes wait for its first input", "[layers]") {
  const Layer net = Layer::sequence({Layer::dense(3), Layer::dense(1)});
  CHECK_THROWS_WITH(net(row()), ContainsSubstring("layer '0': parameter 'weight'") &&
                                    ContainsSubstring("initialize"));
  net.initialized();
  CHECK(net["0.weight"].option("shape") == "(3, -1)");
  CHECK_THROWS_WITH(net["0.weight"].value(), ContainsSubstring("'0.weight'"));
  CHECK(net(row()).values() == Floats{9});
  CHECK(net["0.weight"].option("shape") == "(3, 2)");
  CHECK_THROWS_WITH(net(Array::filled({1, 5}, 1)), ContainsSubstring("FullyConnected"));
  CHECK_THROWS_WITH(net["0.weight"].set("shape", "(3, 5)"), ContainsSubstring("(3, 2)"));
  CHECK(net.initialized("zeros")(row()).values() == Floats{9});
  CHECK(net.initialized("zeros", {{"force_reinit", "true"}})(row()).values() == Floats{0});
}

TEST_CASE("an initializer that fails makes way for another", "[layers]") {
  const Layer layer("Dense", {{"units", "1"}, {"in_units", "2"}});
  CHECK_THROWS_WITH(layer.initialized("bilinear"), ContainsSubstring("'weight'"));
  CHECK(layer.initialized()(row()).values() == Floats{3});
}

TEST_CASE("bad options of layers are refused at once", "[layers]") {
  CHECK_THROWS_WITH(Layer("Dence"), ContainsSubstring("did you mean 'dense'"));
  CHECK_THROWS_WITH(Layer("Dense"), ContainsSubstring("units"));
  CHECK_THROWS_WITH(Layer("Sequential", {{"units", "1"}}), ContainsSubstring("units"));
  CHECK_THROWS_WITH(Layer("Activation", {{"activation", "relo"}}), ContainsSubstring("relo"));
  CHECK_THROWS_WITH(Layer("PReLU", {{"alpha_initializer", "once"}}), ContainsSubstring("once"));
  CHECK_THROWS_WITH(Layer("MaxPool2D", {{"pool_size", "(1, 2, 3)"}}),
                    ContainsSubstring("pool_size"));
  CHECK_THROWS_WITH(Layer("HuberLoss", {{"rho", "0"}}), ContainsSubstring("rho"));
  CHECK_THROWS_WITH(Layer("ReflectionPad2D", {{"padding", "(1, 2)"}}),
                    ContainsSubstring("padding"));
  CHECK_THROWS_WITH(Layer("Concurrent")(row()), ContainsSubstring("child"));
  CHECK_THROWS_WITH(Layer("LSTMCell", {{"hidden_size", "1"}})(row()),
                    ContainsSubstring("two states"));
  CHECK_THROWS_WITH(Layer("L2Loss")(row()), ContainsSubstring("labels"));
  CHECK_THROWS_WITH(Parameter::create({{"lr_mult", "nan"}}), ContainsSubstring("finite"));
}

TEST_CASE("a custom layer is traced only when it has to be", "[layers]") {
  const int64_t before = live_handles();
  for (const bool has_shape : {true, false}) {
    int traces = 0;
    const Layer layer = Layer::custom(scale, &traces);
    const Parameter gain = Parameter::create({{"shape", has_shape ? "(1, 2)" : "None"}});
    ok(MoxieLayerSetParameter(layer.get(), "gain", gain.handle.get()));
    layer.initialized().differentiate(row());
    CHECK(traces == (has_shape ? 0 : 1));
    CHECK(gain.gradient() == Floats{1, 2});
    ok(MoxieLayerSetCompiled(layer.get(), 1));
    gain.set("grad_req", "add");
    for (int i = 0; i < 2; ++i) layer.differentiate(row());
    CHECK(gain.gradient() == Floats{2, 4});
    CHECK(traces == 1);
  }
  CHECK(live_handles() == before);
}

TEST_CASE("a compiled layer follows changes below it", "[layers]") {
  const Layer inner = Layer::sequence({});
  const Layer net = Layer::sequence({inner});
  ok(MoxieLayerSetCompiled(net.get(), 1));
  CHECK(net(row()).values() == Floats{1, 2});
  const Layer last = Layer::dense(1);
  ok(MoxieLayerAddChild(inner.get(), "last", last.get()));
  CHECK(net.initialized()(row()).values() == Floats{3});
  const Parameter shared = Parameter::create({});
  ok(MoxieParameterSetValue(shared.handle.get(), row().get()));
  ok(MoxieLayerSetParameter(last.get(), "weight", shared.handle.get()));
  CHECK(net(row()).values() == Floats{5});
  CHECK_THAT(error_of(MoxieLayerSetParameter(last.get(), "bias", shared.handle.get())),
             ContainsSubstring("expected shape"));
  CHECK_THAT(error_of(MoxieLayerSetParameter(last.get(), "wait", shared.handle.get())),
             ContainsSubstring("weight, bias"));
}

TEST_CASE("layers refuse circles, strangers and endless nesting", "[layers]") {
  const Layer inner = Layer::sequence({});
  const Layer outer = Layer::sequence({inner});
  CHECK_THAT(error_of(MoxieLayerAddChild(inner.get(), nullptr, outer.get())),
             ContainsSubstring("itself"));
  CHECK_THAT(error_of(MoxieLayerAddChild(outer.get(), "0", inner.get())),
             ContainsSubstring("already"));
  const Layer stranger = Layer::dense(1).initialized();
  CHECK_THAT(error_of(MoxieLayerAddChild(stranger.get(), nullptr, inner.get())),
             ContainsSubstring("children"));

  MoxieLayer target = stranger.get();
  const Layer caller = Layer::custom(delegate, &target);
  ok(MoxieLayerSetCompiled(caller.get(), 1));
  CHECK_THROWS_WITH(caller(row()), ContainsSubstring("callback"));
  ok(MoxieLayerAddChild(caller.get(), "friend", target));
  CHECK(caller(row()).values() == Floats{3});
  target = caller.get();
  ok(MoxieLayerSetCompiled(caller.get(), 0));
  CHECK_THROWS_WITH(caller(row()), ContainsSubstring("callback"));

  Layer deepest = inner;
  for (int i = 0; i < 50'000; ++i) {
    const Layer next("Sequential");
    ok(MoxieLayerAddChild(deepest.get(), nullptr, next.get()));
    deepest = next;
  }
  CHECK_THROWS_WITH(outer(row()), ContainsSubstring("at most 100 deep"));
  CHECK_THROWS_WITH(outer.parameters(), ContainsSubstring("at most 100 deep"));
}

TEST_CASE("on symbols, a parameter is one variable with a name of its own", "[layers]") {
  const Layer twice = Layer::dense(2);
  const Symbol net = Layer::dense(2)(twice(twice(Symbol::variable("x"))));
  CHECK(Executor::simple_bind(net, {{"x", {1, 2}}}).get());
  uint32_t count = 0;
  const char** names = nullptr;
  ok(MXSymbolListArguments(net.get(), &count, &names));
  REQUIRE(count == 5);
  CHECK(std::string(names[1]) != names[3]);
}

TEST_CASE("a layer is composed with the caller's variables and name", "[layers]") {
  const Layer layer("Dense", {{"units", "3"}, {"activation", "relu"}});
  const Symbol x = Symbol::variable("x");
  const auto weight = make<Symbol>(MoxieParameterCreateVariable, layer["weight"].handle.get(), "w");
  const Symbol bias = Symbol::variable("b");
  void* const operands[] = {x.get(), weight.get(), bias.get()};
  int64_t count = 0;
  void* const* outputs = nullptr;
  const auto compose = [&](const Layer& what, int64_t parameter_count) {
    return MoxieLayerCompose(what.get(), "top", 1, operands, parameter_count, operands + 1, &count,
                             &outputs);
  };
  const auto listed = [&](auto list) {
    const Symbol result = adopt<Symbol>(outputs, count).at(0);
    uint32_t size = 0;
    const char** names = nullptr;
    ok(list(result.get(), &size, &names));
    return std::vector<std::string>(names, names + size);
  };
  CHECK_THAT(error_of(compose(layer, 1)), ContainsSubstring("2 parameters, found 1"));
  ok(compose(layer, 2));
  CHECK(listed(MXSymbolListArguments) == std::vector<std::string>{"x", "w", "b"});
  ok(compose(layer, 2));
  CHECK(listed(MXSymbolListOutputs) == std::vector<std::string>{"top_output"});
  ok(compose(Layer("Identity"), 0));
  CHECK(listed(MXSymbolListOutputs) == std::vector<std::string>{"x"});
}

TEST_CASE("a parameter is initialized and cast on its own", "[layers]") {
  const Layer layer = Layer::dense(1);
  const Parameter weight = layer["weight"];
  for (const char* name : {"ones", "zeros"}) {
    ok(MoxieParameterInitialize(weight.handle.get(), "w", Initializer(name).get(), 0, nullptr,
                                nullptr));
  }
  CHECK(layer.initialized("zeros")(row()).values() == Floats{3});
  weight.set("dtype", "float64");
  CHECK_THROWS_WITH(layer(row()), ContainsSubstring("float64"));
  CHECK_THAT(error_of(MoxieLayerCast(layer.get(), "float65")), ContainsSubstring("float65"));
  ok(MoxieLayerCast(layer.get(), "float32"));
  layer.differentiate(row());
  CHECK(weight.value() == Floats{1, 1});
  CHECK(weight.gradient() == Floats{1, 2});
}

TEST_CASE("a Poisson loss is finite for a count of 0", "[layers]") {
  const Layer loss("PoissonNLLLoss", {{"compute_full", "true"}});
  const Array zeros = Array::filled({1, 2}, 0);
  void* const inputs[] = {zeros.get(), zeros.get()};
  int64_t count = 0;
  void* const* outputs = nullptr;
  ok(MoxieLayerForward(loss.get(), 2, inputs, &count, &outputs));
  CHECK(adopt<Array>(outputs, count).at(0).values() == Floats{1});
}

TEST_CASE("a trainer steps once for each backward pass", "[layers]") {
  const Layer layer = Layer::dense(1).initialized();
  const Parameter weight = layer["weight"];
  const auto trainer = trainer_of(weight);
  weight.set("lr_mult", "4");
  layer.differentiate(row());
  CHECK_THAT(error_of(MoxieTrainerStep(trainer.get(), 0, 0)), ContainsSubstring("batch size"));
  ok(MoxieTrainerStep(trainer.get(), 2, 0));
  CHECK_THAT(error_of(MoxieTrainerStep(trainer.get(), 2, 0)),
             ContainsSubstring("'first'") && ContainsSubstring("backward pass"));
  ok(MoxieTrainerStep(trainer.get(), 2, 1));
  CHECK(weight.value() == Floats{-1, -3});
}

TEST_CASE("a file that does not fit a layer changes nothing", "[layers]") {
  const TempFolder folder;
  const std::string path = folder / "net.params";
  const Layer layer = Layer::dense(1).initialized();
  const auto load = [&](const NamedArrays& arrays, int flags = 0) {
    save_arrays(path, arrays);
    return error_of(MoxieLayerLoadParameters(layer.get(), path.c_str(), flags));
  };
  const Array seven = Array::filled({1}, 7);
  CHECK_THAT(load({{"bias", seven}}), ContainsSubstring(path) && ContainsSubstring("'weight'"));
  CHECK_THAT(load({{"bias", seven}, {"weight", seven}}), ContainsSubstring("expected shape"));
  CHECK_THAT(load({{"bias", seven}, {"weigth", row()}}), ContainsSubstring("did you mean"));
  CHECK(layer["bias"].value() == Floats{0});
  CHECK(load({{"bias", seven}, {"other", row()}}, MOXIE_ALLOW_MISSING | MOXIE_ALLOW_EXTRA).empty());
  CHECK(layer(row()).values() == Floats{10});
}

TEST_CASE("threads share a layer from its first call on", "[layers]") {
  for (const int is_compiled : {0, 1}) {
    const Layer net = Layer::sequence({Layer::dense(3), Layer::dense(1)}).initialized("xavier");
    ok(MoxieLayerSetCompiled(net.get(), is_compiled));
    std::vector<Floats> results(4);
    {
      std::vector<std::jthread> threads;
      threads.reserve(results.size());
      for (Floats& result : results) threads.emplace_back([&] { result = net(row()).values(); });
    }
    CHECK(results == std::vector(4, net(row()).values()));
  }
}

// moxie/moxie.hpp, against values that were worked out by hand.
#include <array>
#include <fstream>
#include <moxie/moxie.hpp>
#include <thread>

#include "expect.h"

namespace {

using namespace moxie;
using test::Floats;

static_assert(std::ranges::input_range<DataIterator>);
static_assert(!std::default_initializable<ops::FullyConnected>, "num_hidden is required");
static_assert(!std::convertible_to<double, Optional<int64_t>>);
static_assert(!std::convertible_to<const char*, Optional<bool>>);
static_assert(!std::convertible_to<int, Optional<Shape>>);

void arrays_keep_their_types() {
  const std::vector<int64_t> large = {1, (int64_t{1} << 53) + 1};
  EXPECT(Array::from(large).to_vector<int64_t>() == large);
  const Array flags = Array::from(std::array{true, false, true, true}, {2, 2});
  EXPECT(flags.dtype() == DType::kBool && flags.shape() == Shape({2, 2}) && flags.size() == 4);
  EXPECT(flags.device() == Device::cpu() && flags.copy(Device::cpu(1)).device() == Device::cpu(1));
  EXPECT(Array::full({1}, 0.1, DType::kFloat64).item<double>() == 0.1);
  EXPECT(Value(flags).text == "bool(2, 2) [1, 0, 1, 1]");
  EXPECT(Value(Array::zeros({200}, DType::kFloat16)).text.ends_with("0, ...]"));
  EXPECT_ERROR("bool", flags.to_vector<float>());
  EXPECT_ERROR("3", Array::from({1, 2, 3}, {2, 2}));
  EXPECT_ERROR("2", Array::zeros({2}).item());
  EXPECT_ERROR("cannot reshape (2, 2) to (3)", flags.reshape({3}));
  EXPECT_ERROR("null", Array().shape());
  EXPECT_ERROR("2", flags[2]);

  save_arrays("arrays.params", {{"flags", flags}});
  EXPECT(load_arrays("arrays.params").at("flags").dtype() == DType::kBool);
  EXPECT_ERROR("absent.params", load_arrays("absent.params"));
  EXPECT_ERROR("NUL", load_arrays(std::string("arrays.params\0x", 15)));
}

void views_share_and_arithmetic_broadcasts() {
  const Array x = Array::from({1, 2, 3, 4}, {2, 2});
  const Array before = x.copy();
  x[1] *= 10;
  x.reshape({-1}).slice(0, 1).fill(5);
  EXPECT_NEAR(x.to_vector(), {5, 2, 30, 40});
  EXPECT_NEAR((1 - before * Array::from({1, 0}) / 2).to_vector(), {0.5, 1, -0.5, 1});
  EXPECT_NEAR((-(12 / before) + 1).to_vector(), {-11, -5, -3, -2});
  x -= before;
  EXPECT_NEAR(x.to_vector(), {4, 0, 27, 36});
  EXPECT_ERROR("broadcast_add", x + Array::zeros({3}));
}

void operators_take_typed_attributes() {
  const Array x = Array::from({1, 2, 3, 4}, {2, 2});
  EXPECT_NEAR(ops::sum(x).to_vector(), {10});
  EXPECT_NEAR(ops::sum(x, {.axis = {1}, .keepdims = true}).to_vector(), {3, 7});
  EXPECT_NEAR(ops::fully_connected(x, x, {.num_hidden = 2, .no_bias = true}).to_vector(),
              {5, 11, 11, 25});
  EXPECT_NEAR(ops::concat({x, x[0].reshape({1, 2})}, {.dim = 0}).to_vector(), {1, 2, 3, 4, 1, 2});
  EXPECT_NEAR(ops::split(x, {.num_outputs = 2}).at(1).to_vector(), {2, 4});
  EXPECT_NEAR(ops::slice_axis(x, {.axis = 0, .begin = 1, .end = std::nullopt}).to_vector(), {3, 4});
  EXPECT_NEAR(ops::leaky_relu(-x, {.slope = 0.1F}).to_vector(), {-0.1, -0.2, -0.3, -0.4});
  EXPECT(ops::random_uniform({.shape = {3}, .dtype = DType::kFloat64}).dtype() == DType::kFloat64);
  EXPECT_ERROR("2 outputs", ops::topk(x, {.ret_typ = "both"}));
  EXPECT_NEAR(invoke(ops::Topk{.ret_typ = "both"}, {x}).at(0).to_vector(), {2, 4});
  EXPECT_ERROR("'relo'", ops::activation(x, {.act_type = "relo"}));
  EXPECT_ERROR("no_such", invoke("no_such", {x}));
}

void numbers_ignore_the_locale() {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale(), new German));
  const Value values[] = {0.1F, 1.0 / 3, 1234567, {1000.5, 2.0}};
  std::locale::global(before);
  EXPECT(values[0].text == "0.1" && values[1].text == "0.3333333333333333");
  EXPECT(values[2].text == "1234567" && values[3].text == "(1000.5, 2)");
}

void autograd_follows_its_scopes() {
  const Array x = Array::from({1, 2});
  EXPECT_ERROR("attach_gradient", x.gradient());
  x.attach_gradient(GradientMode::kAdd);
  const Array y = record([&] { return x * x * x.detach(); });
  y.backward({}, true);
  y.backward(Array::from({1, 0}));
  EXPECT_NEAR(x.gradient().to_vector(), {4, 8});
  EXPECT_NEAR(record([&] { return ops::dropout(x, {.p = 1}); }).to_vector(), {0, 0});
  EXPECT_OWN_ERROR(record([] { throw test::OwnError(); }));
  EXPECT_NEAR(ops::dropout(x, {.p = 1}).to_vector(), {1, 2});
}

Symbol regression() {
  const Symbol fc = ops::fully_connected(Symbol::variable("data"), {.name = "fc", .num_hidden = 1});
  return ops::linear_regression_output(fc, {.name = "softmax"});
}

// Rows of y = 2x + 1.
Batch line() { return {{Array::from({0, 1, 2, 3}, {4, 1})}, {Array::from({1, 3, 5, 7}, {4, 1})}}; }

DataIterator line_batches(int batch_size = 4) {
  return DataIterator::from_arrays(line().data, line().labels, {{"batch_size", batch_size}});
}

Module line_module() {
  Module module(regression());
  module.set_optimizer(Optimizer("sgd", {{"learning_rate", 0.1}, {"momentum", 0.8}}));
  return module;
}

void symbols_describe_themselves() {
  const Symbol net = Symbol::from_json(regression().to_json());
  EXPECT(net.arguments() == Names({"data", "fc_weight", "fc_bias", "softmax_label"}));
  EXPECT(net.internals()["fc_output"].name() == "fc");
  EXPECT(net.infer_shapes({{"data", {8, 3}}}).arguments.at("fc_weight") == Shape({1, 3}));
  EXPECT_ERROR("fc_weight", net.infer_shapes({}));
  EXPECT_ERROR("'fc'", net.internals()["fc"]);
  EXPECT_WORDS(net.summary({{"data", {8, 3}}}), "FullyConnected");
  EXPECT_WORDS(net.to_dot({}, {{"direction", "LR"}}), "LR");
  const Symbol norm = ops::batch_norm(Symbol::variable("x", {{"__shape__", {2, 5}}}) * 2);
  EXPECT(norm.infer_shapes({}).auxiliary_states.at("batchnorm0_moving_var") == Shape({5}));
  EXPECT(Symbol::group(ops::split(norm, {.num_outputs = 5})).outputs().size() == 5);
}

void a_module_steps_as_worked_out() {
  const Module module = line_module();
  module.bind({{"data", {4, 1}}});
  module.initialize(Initializer::custom([](const std::string&, const Array& a) { a.fill(0); }));
  module.forward(line(), true);
  module.backward();
  EXPECT_NEAR(module.gradients().at("fc_weight").to_vector(), {-34});
  module.update();
  EXPECT_NEAR(module.parameters().at("arg:fc_weight").to_vector(), {0.85});
  module.set_parameters({{"fc_bias", Array::from({1})}}, {.allow_missing = true});
  EXPECT_NEAR(module.step(line()).at(0).to_vector(), {1, 1.85, 2.7, 3.55});
}

void a_fit_learns_stops_and_resumes() {
  const DataIterator data = line_batches();
  const Module module = line_module();
  const Metric error("mse");
  const auto pause = [&](Progress& progress) { progress.stop = progress.epoch == 2; };
  module.fit(data, {.epochs = 200, .initializer = Initializer("zeros"), .on_epoch = pause});
  module.save_training(data, "line", 3);
  module.fit(data, {.epochs = 200, .begin_epoch = 3, .validation = {line_batches(), {error}}});
  EXPECT(error.value() < 1e-8 && module.score(data, Metric("mae")) < 1e-4);
  EXPECT_NEAR(module.predict(line_batches(3)).at(0).to_vector(), {1, 3, 5, 7}, 1e-4);

  const Module resumed(regression());
  EXPECT(resumed.resume_training(data, "line", 3) == 3);
  resumed.fit(data, {.epochs = 200, .begin_epoch = 3});
  EXPECT(resumed.predict(data).at(0).to_vector() == module.predict(data).at(0).to_vector());
}

void own_iterators_metrics_and_buckets() {
  std::vector<int64_t> paddings;
  for (const Batch& batch : line_batches(3)) paddings.push_back(batch.padding);
  EXPECT(paddings == Shape({0, 2}));
  EXPECT_ERROR("CSVIter", DataIterator::open("CsvIter", {}));

  int64_t left = 0;
  const auto next = [&]() -> std::optional<Batch> {
    if (left == 0) return std::nullopt;
    return Batch{line().data, line().labels, 1, left--};
  };
  const auto data = DataIterator::custom({.start = [&](int64_t) { left = 2; }, .next = next});
  const auto scaled = [](int64_t key) { return regression() * static_cast<double>(key); };
  const Module module = Module::bucketing(scaled, 1);
  module.set_parameters({{"fc_weight", Array::from({1}, {1, 1})}, {"fc_bias", Array::from({0})}});
  const Metric total = Metric::custom("total", [](const Arrays&, const Arrays& outputs) {
    return Metric::Tally{.sum = ops::sum(outputs.at(0)).item()};
  });
  EXPECT(module.score(data, total) == (6 + 3) / 2.0);
  const auto too_few = DataIterator::custom({2, 1, [&](int64_t) { left = 1; }, next});
  EXPECT_ERROR("2 arrays of data, found 1", too_few.begin());
}

void exceptions_come_out_of_callbacks() {
  const auto refuse = [](auto&&...) { throw test::OwnError(); };
  const auto fit = [](const DataIterator& data, FitOptions options) {
    if (!options.initializer.handle()) options.initializer = Initializer("zeros");
    line_module().fit(data, std::move(options));
  };
  const auto measure = [](auto&&...) -> Metric::Tally { throw test::OwnError(); };
  const auto next = []() -> std::optional<Batch> { throw test::OwnError(); };
  EXPECT_OWN_ERROR(fit(line_batches(), {.on_batch = refuse}));
  EXPECT_OWN_ERROR(fit(line_batches(), {.initializer = Initializer::custom(refuse)}));
  EXPECT_OWN_ERROR(fit(line_batches(), {.metrics = {Metric::custom("own", measure)}}));
  EXPECT_OWN_ERROR(fit(DataIterator::custom({.start = [](int64_t) {}, .next = next}), {}));
  const auto layer = nn::Layer::custom([](const auto& x, const auto&) {
    if (!x.empty()) throw test::OwnError();
    return x;
  });
  EXPECT_OWN_ERROR(nn::sequential({layer})(Array::zeros({1})));
  EXPECT_ERROR("lerning_rate", Optimizer("sgd", {{"lerning_rate", 1}}));
}

void layers_train_plainly_and_compiled() {
  for (const bool is_compiled : {false, true}) {
    const nn::Layer inner = nn::dense(1, {{"use_bias", false}});
    const nn::Layer net =
        nn::Layer::custom([inner](const auto& x, const auto& own) { return inner(x[0]) + own[0]; });
    net.add(inner, "inner");
    net.set_parameter("shift", nn::Parameter::create({{"shape", {1}}, {"init", "ones"}}));
    net.initialize(Initializer("zeros"));
    net.set_compiled(is_compiled);
    const nn::Trainer trainer(net.parameters(), Optimizer("sgd", {{"learning_rate", 0.1}}));
    const Batch rows = line();
    record([&] { return nn::Layer("L2Loss")(net(rows.data[0]), rows.labels[0]); }).backward();
    EXPECT_NEAR(net.parameter("shift").gradient().to_vector(), {-12});
    trainer.step(4);
    EXPECT_NEAR(net(rows.data[0]).to_vector(), {1.3, 2, 2.7, 3.4});
    EXPECT_ERROR("inner.weight", net.parameter("weight"));

    net.save_parameters("net.params");
    net.parameter("shift").set_value(Array::from({9}));
    net.load_parameters("net.params");
    net.export_checkpoint("net", 0);
    const auto imported = nn::Layer::from_symbol(Symbol::load("net-symbol.json"));
    imported.load_parameters("net-0000.params");
    EXPECT_NEAR(imported(rows.data[0]).to_vector(), {1.3, 2, 2.7, 3.4});
  }
}

Predictor line_predictor() {
  regression().save("served-symbol.json");
  save_arrays("served-0002.params",
              {{"arg:fc_weight", Array::from({2}, {1, 1})}, {"arg:fc_bias", Array::from({1})}});
  return Predictor::load("served", 2, {{"data", {2, 1}}});
}

void predictors_share_weights_between_threads() {
  const Predictor predictor = line_predictor();
  Floats other;
  std::thread thread([&, own = predictor.reshaped({{"data", {1, 1}}})] { other = own(Floats{9}); });
  const Floats first = predictor(Floats{1, 2});
  thread.join();
  EXPECT(first == Floats({3, 5}) && other == Floats({19}));
  EXPECT_ERROR("3", predictor(Floats{1, 2, 3}));
  EXPECT_ERROR("-1", predictor.reshaped({{"data", {-1, 1}}}));
  EXPECT_ERROR("served-0003.params", Predictor::load("served", 3, {{"data", {2, 1}}}));
  std::ostringstream bytes;
  bytes << std::ifstream("served-0002.params", std::ios::binary).rdbuf();
  const Predictor half(ops::cast(regression(), {.dtype = DType::kFloat16}), bytes.view(),
                       {{"data", {1, 1}}});
  EXPECT_ERROR("is float16", half(Floats{1}));
}

void sparse_arrays_multiply_and_come_apart() {
  const Array x =
      Array::csr(Array::from({5, 7}), Array::from({2, 0}), Array::from({0, 1, 2}), {2, 3});
  EXPECT(x.copy().storage() == Storage::kCsr && Value(x).text.starts_with("sparse float32(2, 3)"));
  EXPECT_NEAR(ops::dot(x, Array::from({1, 2, 3}, {3, 1})).to_vector(), {15, 7});
  EXPECT((x * 2).sparse_parts()[1].to_vector<int64_t>() == std::vector<int64_t>({2, 0}));
  EXPECT_NEAR(Array::row_sparse(Array::from({4}), Array::from({1}), {3}).to_vector(), {0, 4, 0});
  EXPECT_ERROR("found 3", Array::row_sparse(Array::from({4}), Array::from({3}), {3}));
}

void the_profiler_names_operators() {
  EXPECT_WORDS(profile("trace.json", [] { ops::tanh(Array::zeros({2})); }), "tanh");
  EXPECT(std::ifstream("trace.json").get() == '{');
}

void models_pass_through_onnx() {
  const Symbol net = Symbol::variable("data") * Symbol::variable("scales");
  Checkpoint{net, {{"scales", Array::from({2, 3}, {1, 2})}}}.save_onnx("net.onnx",
                                                                       {{"data", {1, 2}}});
  Checkpoint::load_onnx("net.onnx").save("imported", 1);
  EXPECT(load_arrays("imported-0001.params").at("arg:scales").to_vector<float>() == Floats({2, 3}));
  EXPECT_ERROR("JSON", Checkpoint::load_onnx("imported-symbol.json"));
}

void memory_is_flat() {
  const Predictor predictor = line_predictor();
  const auto layer = nn::Layer::custom([](const auto& x, const auto&) { return x[0] * x[0]; });
  test::expect_flat_memory([&] {
    const Array x = Array::from(predictor(Floats{1, 2}));
    x.attach_gradient();
    record([&] { return ops::sum(layer(x) + 1); }).backward();
    EXPECT(x.gradient()[1].item() == 10 && regression().outputs().size() == 1);
  });
}

}  // namespace

int main() {
  return test::run({CASE(arrays_keep_their_types), CASE(views_share_and_arithmetic_broadcasts),
                    CASE(operators_take_typed_attributes), CASE(numbers_ignore_the_locale),
                    CASE(autograd_follows_its_scopes), CASE(symbols_describe_themselves),
                    CASE(a_module_steps_as_worked_out), CASE(a_fit_learns_stops_and_resumes),
                    CASE(own_iterators_metrics_and_buckets), CASE(exceptions_come_out_of_callbacks),
                    CASE(layers_train_plainly_and_compiled),
                    CASE(predictors_share_weights_between_threads),
                    CASE(sparse_arrays_multiply_and_come_apart), CASE(the_profiler_names_operators),
                    CASE(models_pass_through_onnx), CASE(memory_is_flat)});
}

#include "abi/common.h"

using namespace test;

namespace {

Symbol product() {
  return Symbol::apply("elemwise_mul", "product", {Symbol::variable("a"), Symbol::variable("b")});
}

struct BindOptions {
  Names request_names;
  Names requests{"write"};
  Names parameters;
  NamedArrays* buffer = nullptr;
  void* owner = nullptr;
  int storage_type = 0;
};

Executor bind_with(const Symbol& symbol, const Shape& data, const BindOptions& options) {
  const NamedShapes shapes{{"data", data}};
  PackedShapes<int> given(shapes);
  std::vector<const char*> buffer_names;
  std::vector<void*> buffer_arrays;
  NamedArrays no_buffer;
  for (const auto& [name, array] : options.buffer ? *options.buffer : no_buffer) {
    buffer_names.push_back(name.c_str());
    buffer_arrays.push_back(array.get());
  }
  int buffer_size = options.buffer ? int(buffer_names.size()) : -1;
  const char** new_names = nullptr;
  void** new_arrays = nullptr;
  const bool is_one_for_all = options.request_names.empty() && options.requests.size() == 1;
  const Executor executor = Executor::receive(
      [&](auto count, auto arguments, auto gradients, auto state_count, auto states, auto out) {
        return MXExecutorSimpleBindEx(
            symbol.get(), kCpu, 0, 0, nullptr, nullptr, nullptr,
            is_one_for_all ? 0 : options.requests.size(), c_strings(options.request_names).data(),
            c_strings(options.requests).data(), 1, given.keys.data(), given.extents.data(),
            given.offsets.data(), 0, nullptr, nullptr, 1, given.keys.data(), &options.storage_type,
            options.parameters.size(), c_strings(options.parameters).data(), &buffer_size,
            buffer_names.data(), buffer_arrays.data(), &new_names, &new_arrays, count, arguments,
            gradients, state_count, states, options.owner, out);
      });
  for (int i = 0; i < buffer_size; ++i) (*options.buffer)[new_names[i]] = Array(new_arrays[i]);
  return executor;
}

enum Allow { kNothing = 0, kPartialShaping = 1, kUpSizing = 2 };

Executor reshaped(const Executor& executor, const NamedShapes& shapes, int allow = kNothing) {
  PackedShapes<int> given(shapes);
  return Executor::receive(
      [&](auto count, auto arguments, auto gradients, auto state_count, auto states, auto out) {
        return MXExecutorReshapeEx(allow & kPartialShaping, allow & kUpSizing, kCpu, 0, 0, nullptr,
                                   nullptr, nullptr, given.count, given.keys.data(),
                                   given.extents.data(), given.offsets.data(), count, arguments,
                                   gradients, state_count, states, executor.get(), out);
      });
}

std::vector<bool> have_gradients(const Executor& executor) {
  std::vector<bool> present;
  for (const Array& gradient : executor.gradients) present.push_back(gradient.get() != nullptr);
  return present;
}

// Whether a write to the first array shows in the first element of the second.
bool share_storage(const Array& a, const Array& b) {
  b.set(Floats(count_of(b.shape()), 0));
  a.set(Floats(count_of(a.shape()), 1));
  return b.values()[0] == 1;
}

}  // namespace

TEST_CASE("outputs are live, and the executor outlives the handles that it was bound to") {
  const Array a = Array::of({2}, {2, 3});
  Executor executor = Executor::bind(product(), {a, Array::of({2}, {10, 100})});
  executor.arguments.clear();
  const Array output = executor.outputs()[0];
  executor.forward();
  CHECK(output.values() == Floats{20, 300});
  a.set({4, 5});
  executor.forward();
  executor = {};
  CHECK(output.values() == Floats{40, 500});
}

TEST_CASE("gradients are written, added or left out") {
  for (const auto& [request, expected] : {std::pair{kWriteGradient, 30.F},
                                          {Request(2), 30.F},
                                          {kAddGradient, 31.F},
                                          {kNoGradient, 1.F}}) {
    const Array gradient = Array::filled({1}, 1);
    const Executor executor = Executor::bind(product(), {Array::of({1}, {2}), Array::of({1}, {3})},
                                             {gradient, Array()}, request);
    executor.forward(true);
    executor.backward({Array::filled({1}, 10)});
    CHECK(gradient.values() == Floats{expected});
  }
}

TEST_CASE("arrays that do not fit the symbol are refused") {
  const Array pair = Array::filled({2}, 0);
  CHECK_THROWS_WITH(Executor::bind(product(), {pair}), ContainsSubstring("2 arguments, found 1"));
  CHECK_THROWS_WITH(Executor::bind(product(), {pair, Array::filled({3}, 0)}),
                    ContainsSubstring("elemwise_mul 'product'"));
  CHECK_THROWS_WITH(Executor::bind(product(), {pair, pair}, {Array::filled({3}, 0)}),
                    ContainsSubstring("variable 'a'"));

  const Executor executor = Executor::bind(product(), {pair, pair}, {Array::filled({2}, 0)});
  executor.forward(true);
  CHECK_THROWS_WITH(executor.backward(), ContainsSubstring("head gradient"));
}

TEST_CASE("context groups may name any device that exists") {
  const Symbol symbol = product();
  const Array x = Array::filled({1}, 3);
  const auto bind_to = [&](int type) {
    const char* group = "stage";
    const int id = 1;
    return make<Executor>(MXExecutorBindEX, symbol.get(), kCpu, 0, 1, &group, &type, &id, 2,
                          handles_of(Arrays{x, x}).data(), nullptr, nullptr, 0, nullptr, nullptr);
  };
  CHECK(bind_to(kCpu).forward()[0].values() == Floats{9});
  CHECK_THROWS_WITH(bind_to(2), ContainsSubstring("gpu(1)"));
}

TEST_CASE("an executor keeps the symbol as it was, and describes itself") {
  const Symbol layer = dense_layer();
  const Executor executor = Executor::simple_bind(layer, {{"data", {1, 2}}});
  const std::string json = layer.json();
  layer.set("num_hidden", "7");
  CHECK(make<Symbol>(MXExecutorGetOptimizedSymbol, executor.get()).json() == json);
  const char* text = nullptr;
  ok(MXExecutorPrint(executor.get(), &text));
  CHECK_THAT(text, ContainsSubstring("fc"));
}

TEST_CASE("simple bind makes zeroed arrays of the inferred types") {
  const Symbol net = Symbol::apply("BatchNorm", "bn", {dense_layer(3)});
  const Executor executor = Executor::simple_bind(net, {{"data", {2, 4}}, {"unused_label", {2}}},
                                                  "write", {{"data", kFloat64}});
  CHECK(executor.arguments[1].shape() == Shape{3, 4});
  CHECK(executor.arguments[1].dtype() == kFloat64);
  CHECK(executor.gradients[1].values<double>() == std::vector(12, 0.0));
  CHECK(executor.auxiliary_states.at(1).shape() == Shape{3});

  CHECK_THROWS_WITH(Executor::simple_bind(net, {}), ContainsSubstring("'data'"));
  CHECK_THROWS_WITH(Executor::simple_bind(net, {{"dta", {2, 4}}}),
                    ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(bind_with(net, {2, 4}, {.storage_type = 3}),
                    ContainsSubstring("expected a storage type from 0 to 2"));
}

TEST_CASE("simple bind takes one request, a list, or requests by name") {
  const auto bind = [](const Names& names, const Names& requests) {
    return have_gradients(bind_with(dense_layer(), {1, 2}, {names, requests}));
  };
  CHECK(bind({}, {"add"}) == std::vector{true, true, true});
  CHECK(bind({}, {}) == std::vector{false, false, false});
  CHECK(bind({}, {"null", "write", "add"}) == std::vector{false, true, true});
  CHECK(bind({"fc_weight"}, {"write"}) == std::vector{false, true, false});
  CHECK_THROWS_WITH(bind({}, {"null", "add"}), ContainsSubstring("expected 3 gradient requests"));
  CHECK_THROWS_WITH(bind({}, {"wirte"}), ContainsSubstring("'wirte'"));
}

TEST_CASE("buckets share their parameters, and a buffer for the rest") {
  const Symbol net = Symbol::apply("BatchNorm", "bn", {dense_layer()});
  NamedArrays buffer;
  BindOptions options{.parameters = {"fc_weight", "fc_bias", "bn_gamma", "bn_beta"},
                      .buffer = &buffer};
  const Executor first = bind_with(net, {4, 3}, options);
  CHECK(buffer.size() == 2);
  CHECK(buffer.at("grad of data").shape() == Shape{4, 3});

  options.owner = first.get();
  const Executor smaller = bind_with(net, {2, 3}, options);
  CHECK(share_storage(first.arguments[0], smaller.arguments[0]));
  CHECK(share_storage(first.arguments[1], smaller.arguments[1]));
  CHECK(share_storage(first.gradients[1], smaller.gradients[1]));
  CHECK(share_storage(first.auxiliary_states[0], smaller.auxiliary_states[0]));

  const Executor larger = bind_with(net, {8, 3}, options);
  CHECK_FALSE(share_storage(first.arguments[0], larger.arguments[0]));
  CHECK(share_storage(buffer.at("data"), larger.arguments[0]));
  CHECK_THROWS_WITH(bind_with(net, {2, 5}, options), ContainsSubstring("cannot share 'fc_weight'"));
}

TEST_CASE("reshaping views the same arrays, and needs leave to do more") {
  const Executor executor = Executor::simple_bind(dense_layer(1), {{"data", {3, 2}}}, "write");
  executor.arguments[0].set({1, 2, 3, 4, 5, 6});
  executor.arguments[1].set({1, 10});
  const Executor smaller = reshaped(executor, {{"data", {2, 2}}});
  CHECK(smaller.forward()[0].values() == Floats{21, 43});
  CHECK(executor.forward()[0].values() == Floats{21, 43, 65});
  CHECK(smaller.gradients[0].shape() == Shape{2, 2});

  CHECK_THROWS_WITH(reshaped(executor, {{"data", {4, 2}}}), ContainsSubstring("allow_up_sizing"));
  const Executor larger = reshaped(executor, {{"data", {4, 2}}}, kUpSizing);
  CHECK(larger.outputs()[0].shape() == Shape{4, 1});
  CHECK(share_storage(executor.arguments[1], larger.arguments[1]));

  CHECK_THROWS_WITH(reshaped(executor, {{"data", {3, 1}}}),
                    ContainsSubstring("'fc_weight'") && ContainsSubstring("partial_shaping"));
  CHECK(reshaped(executor, {{"data", {3, 1}}}, kPartialShaping).arguments[1].shape() ==
        Shape{1, 1});
  CHECK_THROWS_WITH(reshaped(executor, {{"dta", {2, 2}}}),
                    ContainsSubstring("did you mean 'data'"));
}

TEST_CASE("memory and handles level off when the batch size goes up and down") {
  Executor executor = Executor::simple_bind(dense_layer(), {{"data", {1, 64}}}, "write");
  const auto alternate = [&](int rounds) {
    for (int i = 0; i < 2 * rounds; ++i) {
      executor = reshaped(executor, {{"data", {i % 2 == 0 ? 8 : 1, 64}}}, kUpSizing);
      executor.backward(executor.forward(true));
    }
    return std::pair(live_bytes(), live_handles());
  };
  const auto settled = alternate(2);
  CHECK(alternate(50) == settled);
}

#include <optional>
#include <thread>

#include "abi/common.h"

using namespace test;

namespace {

std::optional<std::string> attribute(const Symbol& symbol, const char* key) {
  const char* value = nullptr;
  int found = 0;
  ok(MXSymbolGetAttr(symbol.get(), key, &value, &found));
  return found ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> name_of(const Symbol& symbol) {
  const char* name = nullptr;
  int found = 0;
  ok(MXSymbolGetName(symbol.get(), &name, &found));
  return found ? std::optional<std::string>(name) : std::nullopt;
}

void compose_by_name(const Symbol& symbol, const char* name, const char* key, const Symbol& input) {
  void* handle = input.get();
  ok(NNSymbolCompose(symbol.get(), name, 1, &key, &handle));
}

}  // namespace

TEST_CASE("composing makes variables for the inputs that are left out") {
  const Symbol net = Symbol::apply("BatchNorm", "bn", {dense_layer()});
  CHECK(net.arguments() == Names{"data", "fc_weight", "fc_bias", "bn_gamma", "bn_beta"});
  CHECK(net.auxiliary_states() == Names{"bn_moving_mean", "bn_moving_var"});
  CHECK(net.outputs() == Names{"bn_output"});

  uint32_t count = 0;
  const char** names = nullptr;
  for (const auto& [option, expected] : {std::pair{0, 7U}, {1, 5U}, {2, 2U}}) {
    ok(NNSymbolListInputNames(net.get(), option, &count, &names));
    CHECK(count == expected);
  }
  CHECK(NNSymbolListInputNames(net.get(), 3, &count, &names) == -1);

  void** handles = nullptr;
  int input_count = 0;
  ok(MXSymbolGetInputSymbols(net.get(), &handles, &input_count));
  CHECK(name_of(adopt<Symbol>(handles, input_count).at(6)) == "bn_moving_var");
}

TEST_CASE("inputs can be given by name, and replaced in a copy") {
  const Symbol layer = Symbol::atomic("FullyConnected", {{"num_hidden", "2"}});
  CHECK_THROWS_WITH(compose_by_name(layer, "fc", "wieght", Symbol::variable("w")),
                    ContainsSubstring("did you mean 'weight'"));
  compose_by_name(layer, "fc", "weight", Symbol::variable("w"));
  const auto copy = make<Symbol>(MXSymbolCopy, layer.get());
  compose_by_name(copy, nullptr, "fc_data", Symbol::variable("x"));
  CHECK(copy.arguments() == Names{"x", "w", "fc_bias"});
  CHECK(layer.arguments() == Names{"fc_data", "w", "fc_bias"});
}

TEST_CASE("a variadic symbol counts its inputs when it is composed") {
  const Symbol joined =
      Symbol::apply("Concat", "c", {Symbol::variable("a"), Symbol::variable("b")});
  CHECK(attribute(joined, "num_args") == "2");
}

TEST_CASE("names, outputs, internals and children") {
  const Symbol data = Symbol::variable("data");
  const Symbol parts = Symbol::apply("SliceChannel", "s", {data}, {{"num_outputs", "2"}});
  CHECK(name_of(parts) == "s");
  CHECK(name_of(parts.output(1)) == "s");
  CHECK(name_of(Symbol::group({parts, data})) == std::nullopt);
  CHECK(attribute(parts, "op_name") == "SliceChannel");
  CHECK(attribute(parts, "_value_index") == "0, 1");
  CHECK(attribute(data, "op_name") == "null");

  uint32_t count = 0;
  ok(MXSymbolGetNumOutputs(parts.get(), &count));
  CHECK(count == 2);
  CHECK_THROWS_WITH(parts.output(2), ContainsSubstring("below 2"));
  CHECK(parts.internals().outputs() == Names{"data", "s_output0", "s_output1"});
  CHECK(make<Symbol>(MXSymbolGetChildren, parts.get()).outputs() == Names{"data"});
  CHECK(make<Symbol>(MXSymbolGetChildren, data.get()).outputs().empty());

  const char* listing = nullptr;
  ok(MXSymbolPrint(parts.get(), &listing));
  CHECK_THAT(listing, ContainsSubstring("SliceChannel 's'") && ContainsSubstring("num_outputs=2"));
}

TEST_CASE("hidden keys are stored with underscores, and found in both spellings") {
  const Symbol layer =
      Symbol::apply("FullyConnected", "fc", {}, {{"num_hidden", "2"}, {"lr_mult", "3"}});
  CHECK(attribute(layer, "lr_mult") == "3");
  CHECK(attribute(layer, "__lr_mult__") == "3");
  CHECK(attribute(layer, "wd_mult") == std::nullopt);
  CHECK(layer.attributes() ==
        Attributes{{"num_hidden", "2"}, {"lr_mult", "3"}, {"__lr_mult__", "3"}});
  CHECK(layer.attributes(MXSymbolListAttr).at("fc_weight$lr_mult") == "3");
  CHECK_THAT(layer.json(), !ContainsSubstring("\"lr_mult\""));

  const Symbol data = Symbol::variable("data");
  data.set("ctx_group", "a");
  data.set("__note__", "b");
  data.set("plain", "c");
  data.set("____", "d");
  CHECK(data.attributes() == Attributes{{"ctx_group", "a"},
                                        {"__ctx_group__", "a"},
                                        {"__note__", "b"},
                                        {"plain", "c"},
                                        {"____", "d"}});

  CHECK_THROWS_WITH(layer.set("weight_lr_mult", "2"), ContainsSubstring("on a variable"));
  CHECK_THROWS_WITH(Symbol::atomic("relu", {{"data_wd_mult", "2"}}),
                    ContainsSubstring("on a variable"));
  CHECK_THROWS_WITH(Symbol::group({layer, data}).set("a", "b"), ContainsSubstring("group"));
}

TEST_CASE("a shallow copy shares nodes, and a copy does not") {
  const Symbol layer = dense_layer();
  const auto shallow = make<Symbol>(MXShallowCopySymbol, layer.get());
  const auto deep = make<Symbol>(MXSymbolCopy, layer.get());
  layer.set("__note__", "x");
  CHECK(attribute(shallow, "__note__") == "x");
  CHECK(attribute(deep, "__note__") == std::nullopt);
}

TEST_CASE("an operator can be taken from a symbol and composed again") {
  const auto again = make<Symbol>(MXGenAtomicSymbolFromSymbol, dense_layer(5).get());
  compose_by_name(again, "other", "data", Symbol::variable("x"));
  CHECK(again.infer_shapes({{"x", {1, 2}}}).outputs == std::vector<Shape>{{1, 5}});
  CHECK_THROWS_WITH(make<Symbol>(MXGenAtomicSymbolFromSymbol, Symbol::variable("x").get()),
                    ContainsSubstring("variable 'x'"));
}

TEST_CASE("casts of mixed precision are removed from a copy") {
  Symbol net = Symbol::variable("x");
  for (const char* name : {"first", "second"}) {
    net = Symbol::apply("amp_cast", name, {net}, {{"dtype", "float16"}});
  }
  net =
      Symbol::apply("amp_multicast", "both", {Symbol::variable("y"), net}, {{"num_outputs", "2"}});
  net = Symbol::apply("relu", "r", {net.output(1)});
  CHECK(make<Symbol>(MXSymbolRemoveAmpCast, net.get()).internals().outputs() ==
        Names{"x", "r_output"});
  CHECK(net.internals().outputs().size() == 7);
}

TEST_CASE("a symbol survives a file") {
  const TempFolder folder;
  const Symbol layer = dense_layer();
  ok(MXSymbolSaveToFile(layer.get(), (folder / "net.json").c_str()));
  CHECK(Symbol::load(folder / "net.json").json() == layer.json());
}

TEST_CASE("a result lasts while results of other kinds are fetched") {
  const Symbol net = Symbol::apply("BatchNorm", "bn", {Symbol::variable("data")});
  uint32_t count = 0;
  const char** arguments = nullptr;
  const char* json = nullptr;
  ok(MXSymbolListArguments(net.get(), &count, &arguments));
  ok(MXSymbolSaveToJSON(net.get(), &json));
  net.auxiliary_states();
  net.outputs();
  net.attributes();
  name_of(net);
  std::thread([] { dense_layer().arguments(); }).join();
  CHECK(Names(arguments, arguments + count) == Names{"data", "bn_gamma", "bn_beta"});
  CHECK_THAT(json, ContainsSubstring("bn_moving_var"));
}

TEST_CASE("one thread may change a node while another reads a symbol that shares it") {
  const Symbol data = Symbol::variable("data");
  const Symbol layer = dense("fc", data, 2);
  std::thread writer([&] {
    for (int i = 0; i < 300; ++i) data.set("__" + std::to_string(i) + "__", "x");
  });
  for (int i = 0; i < 30; ++i) layer.attributes(MXSymbolListAttr);
  writer.join();
  CHECK(layer.attributes(MXSymbolListAttr).contains("data$__299__"));
}

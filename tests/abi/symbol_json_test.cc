#include <fmt/format.h>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/files.h"
#include "support/symbol.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

// The variables a, b and c, and then `node`, which is the head. Version 0 leaves the version out.
std::string graph_with(const std::string& node, int version = 10901) {
  std::string nodes;
  for (const char name : {'a', 'b', 'c'}) {
    nodes += fmt::format(R"({{"op": "null", "name": "{}", "inputs": []}}, )", name);
  }
  return fmt::format(
      R"({{"nodes": [{}{{"name": "n", {}}}], "arg_nodes": [0, 1, 2], "heads": [[3, 0]]{}}})", nodes,
      node, version ? fmt::format(R"(, "attrs": {{"mxnet_version": ["int", {}]}})", version) : "");
}

Attributes all_attributes(const std::string& json) {
  return Symbol::from_json(json).attributes(MXSymbolListAttr);
}

// As MXNet 1.9.1 writes it, with a space after each comma.
const std::string saved_by_mxnet =
    "{\n"
    "  \"nodes\": [\n"
    "    {\n"
    "      \"op\": \"null\", \n"
    "      \"name\": \"x\", \n"
    "      \"attrs\": {\n"
    "        \"__init__\": \"[\\\"zero\\\", {}]\", \n"
    "        \"__shape__\": \"(1,)\"\n"
    "      }, \n"
    "      \"inputs\": []\n"
    "    }, \n"
    "    {\n"
    "      \"op\": \"Dropout\", \n"
    "      \"name\": \"drop\", \n"
    "      \"attrs\": {\"p\": \"0.25\"}, \n"
    "      \"inputs\": [[0, 0, 0]]\n"
    "    }\n"
    "  ], \n"
    "  \"arg_nodes\": [0], \n"
    "  \"node_row_ptr\": [0, 1, 3], \n"
    "  \"heads\": [[1, 0, 0]], \n"
    "  \"attrs\": {\"mxnet_version\": [\"int\", 10901]}\n"
    "}";

}  // namespace

TEST_CASE("symbol JSON is saved as MXNet saves it", "[json]") {
  const Symbol x = Symbol::variable("x");
  x.set("__init__", R"(["zero", {}])");
  x.set("__shape__", "(1,)");
  const Symbol symbol = Symbol::apply("Dropout", "drop", {x}, {{"p", "0.25"}});
  const TempFolder folder;
  ok(MXSymbolSaveToFile(symbol.get(), (folder / "net.json").c_str()));
  CHECK(read_file(folder / "net.json") == saved_by_mxnet);

  const NumpyShapes mode;
  CHECK_THAT(symbol.json(), ContainsSubstring(R"("is_np_shape": ["int", 1])"));
}

TEST_CASE("symbol JSON may have a byte order mark and CRLF", "[json]") {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : saved_by_mxnet) text += c == '\n' ? "\r\n" : std::string(1, c);
  const TempFolder folder;
  CHECK(Symbol::load(folder.write("net.json", text)).json() == saved_by_mxnet);
}

TEST_CASE("symbol JSON that is cut at any byte gives an error that names the file", "[json]") {
  const TempFolder folder;
  for (size_t length = 1; length < saved_by_mxnet.size(); ++length) {
    CAPTURE(length);
    REQUIRE_THROWS_WITH(Symbol::load(folder.write("net.json", saved_by_mxnet.substr(0, length))),
                        ContainsSubstring("net.json': the JSON is truncated"));
  }
}

TEST_CASE("any name survives symbol JSON", "[json]") {
  std::string name = R"(\u0000 [[{ é )";
  for (int byte = 1; byte < 256; ++byte) name += char(byte);
  const Symbol variable = Symbol::variable(name);
  variable.set(name, name + "\\");
  const Symbol loaded = Symbol::from_json(variable.json());
  CHECK(loaded.arguments() == Names{name});
  CHECK(loaded.attributes() == Attributes{{name, name + "\\"}});

  const std::string escaped =
      R"({"nodes": [{"op": "null", "name": "\u00e9", "inputs": []}], "arg_nodes": [0],
          "heads": [[0, 0]]})";
  CHECK(Symbol::from_json(escaped).arguments() == Names{"é"});
}

TEST_CASE("old symbol files are upgraded", "[json]") {
  SECTION("attr wins over param, and hidden keys go where they belong") {
    const Attributes found = all_attributes(graph_with(
        R"("op": "FullyConnected", "inputs": [[0, 0], [1, 0], [2, 0]], "backward_source_id": -1,
           "param": {"num_hidden": "1"},
           "attr": {"num_hidden": "2", "wd_mult": "0.5", "weight_lr_mult": "3"})",
        0));
    CHECK(found.at("n$num_hidden") == "2");
    CHECK(found.at("n$__wd_mult__") == "0.5");
    CHECK(found.at("b$__lr_mult__") == "3");
    CHECK(!found.contains("n$weight_lr_mult"));
  }
  SECTION("auxiliary states are added before 0.9") {
    const std::string node = R"("op": "BatchNorm", "inputs": [[0, 0], [1, 0], [2, 0]],
                                "param": {"eps": "0.5"})";
    const std::string json = graph_with(node, 0);
    CHECK(Symbol::from_json(json).auxiliary_states() == Names{"n_moving_mean", "n_moving_var"});
    CHECK(all_attributes(json).at("n_moving_var$__init__") == R"(["one", {}])");
    CHECK(all_attributes(json).at("n_moving_var$eps") == "0.5");
    CHECK_THROWS_WITH(Symbol::from_json(graph_with(node, 900)),
                      ContainsSubstring("expected 5 inputs (data, gamma, beta, moving_mean"));
  }
  SECTION("argmax over axis -1 is over everything before 0.9.5") {
    const std::string node = R"("op": "argmax", "inputs": [[0, 0]], "attr": {"axis": "-1"})";
    CHECK(!all_attributes(graph_with(node, 904)).contains("n$axis"));
    CHECK(all_attributes(graph_with(node, 905)).at("n$axis") == "-1");
  }
}

TEST_CASE("aliases, users' attributes, dependencies and subgraphs are kept", "[json]") {
  const std::string json =
      Symbol::from_json(graph_with(R"("op": "flatten", "inputs": [[0, 0]], "control_deps": [2],
          "attrs": {"mood": "calm"}, "subgraphs": [{"arg_nodes": [0], "heads": [[0, 0]],
          "nodes": [{"op": "null", "name": "inner", "inputs": []}]}])"))
          .json();
  for (const char* part : {R"("op": "Flatten")", R"("attrs": {"mood": "calm"})",
                           R"("control_deps": [1])", R"("name": "inner")"}) {
    CHECK_THAT(json, ContainsSubstring(part));
  }
  CHECK(Symbol::from_json(json).json() == json);
}

TEST_CASE("a faulty node is named, with its fault", "[json]") {
  const std::pair<std::string, std::string> cases[] = {
      {R"("op": "Convolutoin", "inputs": [])", "did you mean 'Convolution'?"},
      {R"("op": "Dropout", "inputs": [[0, 0]], "attrs": {"mod": "always"})",
       "did you mean 'mode'?"},
      {R"("op": "Dropout", "inputs": [[0, 0]], "atrs": {})", "did you mean 'attrs'?"},
      {R"("op": "Dropout", "inputs": [[0, 0]], "attrs": {"p": 0.5})",
       "a string for 'p', found 0.5"},
      {R"("op": "relu", "inputs": [[3, 0]])", "an earlier node, below 3, found 3"},
      {R"("op": "relu", "inputs": [[-1, 0]])", "found -1"},
      {R"("op": "relu", "inputs": [[0, 1]])", "an output index below 1, found 1"},
      {R"("op": "relu", "inputs": [[0]])", "inputs[0]: expected [node, output]"},
      {R"("op": "relu", "inputs": [[0, 0]], "control_deps": [9])", "found 9"},
      {R"("op": "relu", "inputs": [[0, 0], [1, 0]])", "expected 1 inputs (data), found 2"},
      {R"("op": "Concat", "inputs": [[0, 0]], "attrs": {"num_args": "2"})", "as num_args says"},
      {R"("op": "null", "inputs": [[0, 0]])", "a variable to have no inputs"},
      {R"("op": "relu")", "the key 'inputs' is missing"},
  };
  for (const auto& [node, message] : cases) {
    CHECK_THROWS_WITH(Symbol::from_json(graph_with(node)),
                      ContainsSubstring("node 3 'n': ") && ContainsSubstring(message));
  }
}

TEST_CASE("text that is no symbol says what it is", "[json]") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "found nothing"},
      {"[1]", "expected an object with the key 'nodes'"},
      {"{\n\"nodes\": oops }", "line 2"},
      {R"({"nodes": [], "arg_nodes": [], "heads": [[0, 0]]})", "heads[0]"},
      {R"({"nodes": [], "arg_nodes": [4], "heads": []})", "'arg_nodes'"},
      {R"({"nodes": 1e999})", "invalid JSON"},
      {R"({"nodes": "\u0000"})", "NUL"},
      {std::string(100000, '['), "at most 64 levels of nesting"},
      {std::string("\x12\x01\0\0\0\0\0\0", 8), "found a .params file"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"\xFF\xFE{", "UTF-16"},
  };
  const TempFolder folder;
  for (const auto& [text, message] : cases) {
    CHECK_THROWS_WITH(Symbol::load(folder.write("net.json", text)),
                      ContainsSubstring("net.json': ") && ContainsSubstring(message));
  }
  const std::string large = folder.write("large.json", "{");
  REQUIRE(truncate(large.c_str(), (256 << 20) + 1) == 0);
  CHECK_THROWS_WITH(Symbol::load(large), ContainsSubstring("at most 268435456 bytes of JSON"));
}

TEST_CASE("a chain of 100,000 nodes loads and saves", "[json]") {
  constexpr int kLength = 100000;
  std::string json = R"({"nodes": [{"op": "null", "name": "x", "inputs": []})";
  for (int i = 1; i <= kLength; ++i) {
    json += fmt::format(R"(,{{"op": "relu", "name": "r{}", "inputs": [[{}, 0]]}})", i, i - 1);
  }
  json += fmt::format(R"(], "arg_nodes": [0], "heads": [[{}, 0]]}})", kLength);
  const Symbol chain = Symbol::from_json(json);
  CHECK(chain.outputs() == Names{"r100000_output"});
  CHECK(chain.json().find(R"("heads": [[100000, 0, 0]])") != std::string::npos);
}

TEST_CASE("a real symbol from MXNet 0.8 loads", "[json]") {
  const Symbol symbol = Symbol::load(shared_file("models/legacy/save_000800.json"));
  CHECK(symbol.arguments() == Names{"data", "fc1_weight", "fc1_bias", "fc2_weight", "fc2_bias",
                                    "fc3_weight", "fc3_bias", "batchnorm0_gamma", "batchnorm0_beta",
                                    "softmax_label"});
  CHECK(symbol.auxiliary_states() == Names{"batchnorm0_moving_mean", "batchnorm0_moving_var"});
  const Attributes attributes = symbol.attributes(MXSymbolListAttr);
  CHECK(attributes.at("data$__lr_mult__") == "0.2");
  CHECK(attributes.at("fc1_weight$__lr_mult__") == "1.2");
  CHECK(attributes.at("fc1_bias$weight_lr_mult") == "1.2");
  CHECK(attributes.at("batchnorm0_moving_mean$__ctx_group__") == "stage2");
}

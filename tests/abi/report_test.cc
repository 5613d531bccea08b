#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/training.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

using Json = nlohmann::json;

Json summarize(const Symbol& symbol, const NamedShapes& inputs) {
  const ShapeList list(inputs);
  const char* text = nullptr;
  ok(MoxieSymbolSummarize(symbol.get(), list.count, list.names.data(), list.ranks.data(),
                          list.shapes.data(), &text));
  return Json::parse(text);
}

Json node_named(const Json& summary, const std::string& name) {
  for (const Json& node : summary["nodes"]) {
    if (node["name"] == name) return node;
  }
  throw std::runtime_error("no node " + name);
}

Json profile() {
  const char* text = nullptr;
  ok(MoxieProfileGet(&text));
  return Json::parse(text);
}

}  // namespace

TEST_CASE("a summary has shapes, parameters, FLOPs and roles", "[summary]") {
  const Json summary = summarize(small_classifier(true), {{"data", {5, 2}}});
  CHECK(summary["parameters"] == (2 * 16 + 16) + 2 * 16 + (16 * 3 + 3));
  CHECK(summary["flops"] == 2 * 5 * (2 * 16 + 16 * 3));
  CHECK(node_named(summary, "fc1") == Json::parse(R"({
      "name": "fc1", "operator": "FullyConnected", "attributes": {"num_hidden": "16"},
      "inputs": [{"node": 0, "output": 0}, {"node": 1, "output": 0}, {"node": 2, "output": 0}],
      "shapes": [[5, 16]], "parameters": 48, "flops": 320})"));
  CHECK(node_named(summary, "data")["role"] == "data");
  CHECK(node_named(summary, "bn_gamma")["role"] == "weight");
  CHECK(node_named(summary, "bn_moving_var")["role"] == "state");
  CHECK(node_named(summary, "softmax_label")["role"] == "label");
  CHECK(summary["outputs"][0]["name"] == "softmax_output");
}

TEST_CASE("a drawing has layers and shapes, and options stay text", "[summary]") {
  const Symbol net = small_classifier();
  const NamedShapes inputs = {{"data", {5, 2}}};
  const ShapeList list(inputs);
  const auto draw = [&](const char* key, const char* value) {
    const char* dot = nullptr;
    ok(MoxieSymbolToDot(net.get(), list.count, list.names.data(), list.ranks.data(),
                        list.shapes.data(), 1, &key, &value, &dot));
    return std::string(dot);
  };
  CHECK_THAT(draw("direction", "LR"),
             ContainsSubstring("rankdir=LR;") &&
                 ContainsSubstring(R"x(n0 -> n3 [label=" (5, 2)"])x") &&
                 ContainsSubstring(R"(fc1\nFullyConnected\nnum_hidden 16)") &&
                 !ContainsSubstring("fc1_weight"));
  CHECK_THAT(draw("hide_weights", "false"), ContainsSubstring(R"(fc1_weight\nweight)"));
  CHECK_THAT(draw("title", "a\"{\\"), ContainsSubstring(R"(digraph "a\"{\\" {)"));
  CHECK_THAT(draw("node.shape\"", "oval\"]"), ContainsSubstring(R"("shape\""="oval\"]"];)"));
  CHECK_THROWS_WITH(draw("direction", "up"), ContainsSubstring("direction"));
}

TEST_CASE("a table has a row for each layer, and the total", "[summary]") {
  const NamedShapes inputs = {{"data", {5, 200}}};
  const ShapeList list(inputs);
  const char* text = nullptr;
  ok(MoxieSymbolToTable(small_classifier().get(), list.count, list.names.data(), list.ranks.data(),
                        list.shapes.data(), &text));
  std::string table = text;
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  table.erase(std::ranges::unique(table, both_spaces).begin(), table.end());
  CHECK_THAT(table, ContainsSubstring("\nfc1 FullyConnected (5, 16) 3,216 data\n") &&
                        ContainsSubstring("\nTotal 3,267\n"));
}

TEST_CASE("a summary without shapes has null for what is unknown", "[summary]") {
  const Json summary = summarize(small_classifier(), {});
  CHECK(summary["parameters"].is_null());
  CHECK(summary["flops"].is_null());
  CHECK(node_named(summary, "fc1")["shapes"] == Json::parse("[null]"));
  CHECK(node_named(summary, "fc1_bias")["shapes"] == Json::parse("[null]"));
  CHECK_THROWS_WITH(summarize(small_classifier(), {{"dta", {1}}}),
                    ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(summarize(small_classifier(), {{"data", {1, 2}}, {"fc1_bias", {3}}}),
                    ContainsSubstring("'fc1'"));
}

TEST_CASE("a summary counts a shared weight once, and keeps names as text", "[summary]") {
  const Symbol weight = Symbol::variable("w");
  const Attributes square{{"num_hidden", "4"}, {"no_bias", "True"}};
  Symbol net = Symbol::apply("FullyConnected", "a\"\n", {Symbol::variable("x"), weight}, square);
  net = Symbol::apply("FullyConnected", "b\xff", {net, weight}, square);
  const Json summary = summarize(net, {{"x", {1, 4}}});
  CHECK(summary["parameters"] == 16);
  CHECK(node_named(summary, "a\"\n")["parameters"] == 16);
  CHECK(node_named(summary, "b\uFFFD")["parameters"] == 0);
}

TEST_CASE("a profile sums the kernels between start and stop", "[profile]") {
  const Module module = seeded_classifier();
  const Arrays data{Blobs(5).data};
  module.forward(data);
  ok(MoxieProfileStart());
  for (int i = 0; i < 3; ++i) module.forward(data);
  ok(MoxieProfileStop());
  module.forward(data);

  const Json rows = profile();
  double flops = 0;
  for (const Json& row : rows) {
    CHECK(row["calls"].get<int>() % 3 == 0);
    CHECK_FALSE(row["kernel"].get<std::string>().empty());
    flops += row["flops"].get<double>();
  }
  CHECK(flops == 3 * 2 * 5 * (2 * 16 + 16 * 3));
  CHECK(rows.back()["node"] == "softmax");

  ok(MoxieProfileStart());
  ok(MoxieProfileStop());
  CHECK(profile() == Json::array());
}

TEST_CASE("the version is that of the VERSION file", "[summary]") {
  const char* version = nullptr;
  ok(MoxieGetVersion(&version));
  CHECK(std::string(version) + "\n" == read_file(MOXIE_SOURCE_DIR "/VERSION"));
}

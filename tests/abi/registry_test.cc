#include <moxie/moxie.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "support/symbol.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

using Json = nlohmann::json;

const Json& registry() {
  static const Json parsed = [] {
    const char* text = nullptr;
    ok(MoxieGetOperators(&text));
    return Json::parse(text);
  }();
  return parsed;
}

Json named(const Json& list, const std::string& name) {
  for (const Json& item : list) {
    if (item.at("name") == name) return item;
  }
  throw std::runtime_error("nothing is named " + name);
}

Json described(const std::string& op) { return named(registry().at("operators"), op); }

// Without the wording.
Json argument(const Json& owner, const std::string& name) {
  Json found = named(owner.at("arguments"), name);
  found.erase("name");
  found.erase("doc");
  return found;
}

std::string error_of(const std::string& op, const Attributes& attributes) {
  try {
    Symbol::atomic(op, attributes);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("the registry has every name, and the arguments in order", "[registry]") {
  std::multiset<std::string> listed;
  for (const Json& op : registry().at("operators")) {
    const std::string name = op.at("name");
    CAPTURE(name);
    listed.insert(name);
    for (const Json& alias : op.at("aliases")) listed.insert(alias.get<std::string>());

    const char* canonical = nullptr;
    const char* doc = nullptr;
    const char* count_attribute = nullptr;
    uint32_t count = 0;
    const char** names = nullptr;
    const char** types = nullptr;
    const char** docs = nullptr;
    ok(MXSymbolGetAtomicSymbolInfo(operator_named(name), &canonical, &doc, &count, &names, &types,
                                   &docs, &count_attribute, nullptr));
    CHECK(op.at("doc") == doc);
    CHECK(op.at("count_attribute") == (*count_attribute ? Json(count_attribute) : Json()));
    REQUIRE(op.at("arguments").size() == count);
    for (uint32_t i = 0; i < count; ++i) {
      CHECK(op["arguments"][i].at("name") == names[i]);
      CHECK(op["arguments"][i].at("doc") == docs[i]);
    }
  }
  uint32_t count = 0;
  const char** names = nullptr;
  ok(MXListAllOpNames(&count, &names));
  CHECK(listed == std::multiset<std::string>(names, names + count));
}

TEST_CASE("the registry describes inputs and outputs", "[registry]") {
  const Json norm = described("BatchNorm");
  CHECK(argument(norm, "gamma") == R"({"kind": "input", "auxiliary": false})"_json);
  CHECK(argument(norm, "moving_var") == R"({"kind": "input", "auxiliary": true})"_json);
  CHECK(norm.at("outputs") == R"(["output"])"_json);
  CHECK(norm.at("hidden_outputs") == R"(["mean", "var"])"_json);
  CHECK(argument(described("Concat"), "data") == R"({"kind": "input_list"})"_json);
  CHECK(described("add_n").at("count_attribute") == "num_args");
}

TEST_CASE("the registry describes each type of attribute", "[registry]") {
  CHECK(argument(described("Dropout"), "p") == R"({
      "kind": "attribute", "type": "float", "nullable": false, "required": false, "default": 0.5,
      "default_text": "0.5", "choices": null, "minimum": 0, "maximum": 1})"_json);
  CHECK(argument(described("Activation"), "act_type") == R"({
      "kind": "attribute", "type": "string", "nullable": false, "required": true,
      "choices": ["relu", "sigmoid", "softrelu", "softsign", "tanh"],
      "minimum": null, "maximum": null})"_json);

  const auto summary = [](const std::string& op, const std::string& name) {
    const Json found = argument(described(op), name);
    return Json{found.at("type"), found.at("nullable"), found.at("default"),
                found.at("default_text")};
  };
  CHECK(summary("FullyConnected", "flatten") == R"(["bool", false, true, "1"])"_json);
  CHECK(summary("_contrib_box_nms", "topk") == R"(["int32", false, -1, "-1"])"_json);
  CHECK(summary("argmax", "axis") == R"(["int64", true, null, "None"])"_json);
  CHECK(summary("softmax", "temperature") == R"(["float", true, null, "None"])"_json);
  CHECK(summary("softmax", "dtype") == R"(["dtype", true, null, "None"])"_json);
  CHECK(summary("argsort", "dtype") == R"(["dtype", false, "float32", "float32"])"_json);
  CHECK(summary("Pooling", "pool_type") == R"(["string", false, "max", "max"])"_json);
  CHECK(summary("Convolution", "stride") == R"(["ints", false, [], "[]"])"_json);
  CHECK(summary("_contrib_Proposal", "ratios") ==
        R"(["floats", false, [0.5, 1, 2], "[0.5,1,2]"])"_json);
}

TEST_CASE("an operator takes its defaults as text, unless it is not implemented", "[registry]") {
  for (const Json& op : registry().at("operators")) {
    const std::string name = op.at("name");
    CAPTURE(name);
    const std::string without_attributes = error_of(name, {});
    CHECK(op.at("implemented") == !without_attributes.starts_with("NotImplementedError"));
    if (!without_attributes.empty()) continue;
    Attributes defaults;
    for (const Json& each : op.at("arguments")) {
      if (each.contains("default_text")) defaults[each.at("name")] = each.at("default_text");
    }
    const std::string error = error_of(name, defaults);
    CAPTURE(error);
    CHECK(error.empty());
  }
}

TEST_CASE("the registry describes iterators", "[registry]") {
  uint32_t count = 0;
  DataIterCreator* creators = nullptr;
  ok(MXListDataIters(&count, &creators));
  CHECK(registry().at("iterators").size() == count);
  const Json csv = named(registry().at("iterators"), "CSVIter");
  CHECK(csv.at("implemented") == true);
  CHECK(argument(csv, "data_csv").at("required") == true);
  CHECK(argument(csv, "data_shape").at("type") == "ints");
  CHECK(argument(csv, "round_batch").at("default") == true);
}

TEST_CASE("the registry needs somewhere to go", "[registry]") {
  CHECK_THROWS_WITH(ok(MoxieGetOperators(nullptr)), ContainsSubstring("'json'"));
}

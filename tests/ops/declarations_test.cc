// What operators tell front ends about themselves.
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "ops/running.h"
#include "support/files.h"

namespace test {
namespace {

// "INPUT", "INPUT[]", "required" or the default, in the spelling that reference.py uses too.
std::string summary_of(const std::string& type) {
  if (type.starts_with("NDArray")) return type.ends_with("[]") ? "INPUT[]" : "INPUT";
  const size_t at = type.find("default=");
  if (at == std::string::npos) return "required";
  std::string text = type.substr(at + 8);
  std::erase(text, '\'');
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0') return fmt::format("{:.6g}", number);
  return text == "[]" ? "None" : text;
}

std::string signature_of(const std::string& op) {
  const char* name = nullptr;
  const char* doc = nullptr;
  uint32_t count = 0;
  const char** names = nullptr;
  const char** types = nullptr;
  const char** docs = nullptr;
  const char* count_attribute = nullptr;
  const char* return_type = nullptr;
  ok(MXSymbolGetAtomicSymbolInfo(operator_named(op), &name, &doc, &count, &names, &types, &docs,
                                 &count_attribute, &return_type));
  Names words = {op, name};
  for (uint32_t i = 0; i < count; ++i) {
    words.push_back(fmt::format("{}={}", names[i], summary_of(types[i])));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

TEST_CASE("Every operator has rows that run, and that set each attribute", "[declarations]") {
  std::map<std::string, Attributes> covered;
  for (const Sample& sample : table()) {
    if (!sample.failure.empty() || sample.has("infers")) continue;
    covered[sample.op].insert(sample.attributes.begin(), sample.attributes.end());
  }
  uint32_t count = 0;
  void** operators = nullptr;
  ok(MXSymbolListAtomicSymbolCreators(&count, &operators));
  REQUIRE(count > 100);
  for (void* op : std::vector(operators, operators + count)) {
    const char* name = nullptr;
    ok(MXSymbolGetAtomicSymbolName(op, &name));
    if (name == std::string("reset_arrays")) continue;  // no symbol holds it; tested below
    if (name == std::string("Custom")) continue;        // needs callbacks; see abi/custom_test.cc
    // They need image files; see tests/images.
    if (name == std::string("_cvimdecode") || name == std::string("_cvimread")) continue;
    // They need subgraphs; see tests/parity and tests/interchange.
    if (std::string_view(name).starts_with("_sg_") || std::string_view(name).starts_with("_onnx_"))
      continue;
    if (std::set<std::string>{"_cond", "_foreach", "_while_loop"}.contains(name)) continue;
    CAPTURE(name);
    if (!covered.contains(name)) {
      // An operator may be no more than a name, if it says so.
      CHECK_THROWS_WITH(Symbol::atomic(name), Catch::Matchers::StartsWith("NotImplementedError"));
      continue;
    }
    for (const std::string& word : split(signature_of(name), ' ')) {
      // A word without "=" is the name, or more of a default that has spaces.
      if (word.find('=') == word.npos || word.find("=INPUT") != word.npos) continue;
      CAPTURE(word);
      CHECK(covered[name].contains(split(word, '=')[0]));
    }
  }
}

TEST_CASE("Operators have MXNet's aliases, arguments and defaults", "[declarations][reference]") {
  for (const std::string& line : split(read_file(reference_file("signatures.txt")), '\n')) {
    CHECK(signature_of(split(line, ' ')[0]) == line);
  }
}

TEST_CASE("Operators choose initializers for their variables", "[declarations]") {
  const auto initializer = [](const std::string& op, const Attributes& attributes,
                              const std::string& input) {
    return Symbol::apply(op, "op", {}, attributes)
        .attributes(MXSymbolListAttr)[input + "$__init__"];
  };
  CHECK(initializer("LeakyReLU", {{"act_type", "prelu"}}, "op_gamma") ==
        R"(["Constant", {"value": 0.25}])");
  CHECK(initializer("UpSampling", {{"sample_type", "bilinear"}, {"scale", "2"}, {"num_args", "1"}},
                    "op_weight") == R"(["bilinear", {}])");
}

TEST_CASE("reset_arrays has no output, and clears its inputs", "[declarations]") {
  const Arrays arrays = {Array::of({2}, Floats{1, NAN}), Array::of({1, 3}, Floats{1, 2, 3})};
  CHECK(invoke("reset_arrays", arrays, {{"num_arrays", "2"}}).empty());
  CHECK(arrays[0].values() == Floats(2, 0));
  CHECK(arrays[1].values() == Floats(3, 0));
}

TEST_CASE("A misspelt operator gets a suggestion", "[declarations]") {
  CHECK_THROWS_WITH(operator_named("Convolutoin"),
                    Catch::Matchers::ContainsSubstring("did you mean 'Convolution'"));
}

TEST_CASE("A recurrent cell's first state gets its batch size from the data", "[declarations]") {
  const Symbol state = Symbol::apply("_zeros", "state", {}, {{"shape", "(0, 4)"}});
  const Symbol from_data =
      Symbol::apply("FullyConnected", "i2h", {Symbol::variable("data")}, {{"num_hidden", "8"}});
  const Symbol from_state = Symbol::apply("FullyConnected", "h2h", {state}, {{"num_hidden", "8"}});
  const Symbol sum = Symbol::apply("elemwise_add", "sum", {from_data, from_state});
  const Executor executor = Executor::simple_bind(Symbol::group({state, sum}), {{"data", {5, 3}}});
  const Array zeros = executor.forward()[0];
  CHECK(zeros.shape() == Shape{5, 4});
  CHECK(zeros.values() == Floats(20, 0));
}

}  // namespace test

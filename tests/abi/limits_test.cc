#include <catch2/generators/catch_generators.hpp>

#include "support/limit.h"

#include "abi/common.h"
#include "support/iterator.h"
#include "support/training.h"

using namespace test;

namespace {

std::string repeated(const std::string& text, int64_t count) {
  std::string result = text;
  while (result.size() < text.size() * count) result += result;
  result.resize(text.size() * count);
  return result;
}

const std::string kVariable = R"({"op":"null","name":"x","inputs":[]})";

// Of a variable, followed by `count` times `node`.
std::string graph_of(const std::string& node, int64_t count) {
  return R"({"nodes":[)" + kVariable + repeated("," + node, count) +
         R"(],"arg_nodes":[],"heads":[[0,0]]})";
}

std::string file_of_size(const TempFolder& folder, const std::string& start, int64_t bytes) {
  const std::string path = folder.write("large", start);
  REQUIRE(truncate(path.c_str(), bytes) == 0);
  return path;
}

}  // namespace

TEST_CASE("limits have their stated defaults, and only sensible values", "[limits]") {
  const std::map<std::string, int64_t> stated = {
      {"file_bytes", 1LL << 40}, {"json_bytes", 1 << 28},  {"json_values", 1 << 24},
      {"json_nesting", 64},      {"graph_nodes", 1 << 20}, {"array_bytes", 1LL << 40},
      {"steps", 1 << 25}};
  for (const auto& [name, expected] : stated) {
    CHECK_THAT(error_of(MoxieSetLimit(name.c_str(), -1, nullptr)), ContainsSubstring("found -1"));
    int64_t value = 0;
    ok(MoxieSetLimit(name.c_str(), 0, &value));
    CHECK(value == expected);
  }
  CHECK_THROWS_WITH(Limit("json_nesting", 257), ContainsSubstring("from 1 to 256"));
  CHECK_THROWS_WITH(Limit("bytes", 1), ContainsSubstring("file_bytes, json_bytes"));
}

// Any of these would run out of memory if it were checked only after the parsing.
TEST_CASE("what is past a default limit is refused within 1 GB", "[limits]") {
  const TempFolder folder;
  const MemoryCap cap;
  const std::string split =
      R"({"op":"split","name":"s","attrs":{"num_outputs":"65535"},"inputs":[[0,0]]})";
  CHECK_THROWS_WITH(Symbol::from_json("{\"nodes\":[" + repeated("{},", 1 << 24)),
                    ContainsSubstring("MOXIE_MAX_JSON_VALUES"));
  CHECK_THROWS_WITH(Symbol::from_json("{\"nodes\":" + repeated("[", 1 << 24)),
                    ContainsSubstring("MOXIE_MAX_JSON_NESTING"));
  CHECK_THROWS_WITH(Symbol::from_json(graph_of(kVariable, 1 << 20)),
                    ContainsSubstring("at most 1048576 nodes"));
  CHECK_THROWS_WITH(Symbol::from_json(graph_of(split, 1000)),
                    ContainsSubstring("node 17 's': expected at most 1048576 nodes"));
  CHECK_THROWS_WITH(Symbol::load(file_of_size(folder, "{", 1LL << 32)),
                    ContainsSubstring("found 4294967296; MOXIE_MAX_JSON_BYTES"));
  const std::string idx = folder.write(
      "idx", std::string("\0\0\x08\x03", 4) + "\1\1\1\1" + std::string("\0\0\1\1\0\0\1\1", 8));
  CHECK_THROWS_WITH(DataIterator::named("MNISTIter", {{"image", idx}}),
                    ContainsSubstring("MOXIE_MAX_FILE_BYTES"));
}

TEST_CASE("a width that a CSV file cannot have is refused within 1 GB", "[limits]") {
  const TempFolder folder;
  const MemoryCap cap;
  const std::string path = folder.write("rows.csv", "1\n");
  Attributes options{
      {"data_csv", path}, {"label_csv", path}, {"data_shape", "(1,)"}, {"batch_size", "1"}};
  options[GENERATE("data_shape", "label_shape")] = "(42949672962,)";
  CHECK_THROWS_WITH(DataIterator::named("CSVIter", options),
                    ContainsSubstring("rows.csv': expected rows of 42949672962 numbers"));
}

TEST_CASE("a graph at a limit loads, and one past it does not", "[limits]") {
  // A string is one value, whatever it holds.
  const std::string json = graph_of(R"({"op":"null","name":"\"[[[,{\\","inputs":[]})", 2);
  const std::map<std::string, int64_t> needs = {
      {"json_bytes", json.size()}, {"json_values", 23}, {"json_nesting", 4}, {"graph_nodes", 3}};
  for (const auto& [name, needed] : needs) {
    CAPTURE(name);
    const Limit enough(name.c_str(), needed);
    CHECK_NOTHROW(Symbol::from_json(json));
    const Limit too_low(name.c_str(), needed - 1);
    CHECK_THROWS_WITH(Symbol::from_json(json), ContainsSubstring("sets this limit"));
  }
}

TEST_CASE("the limit on files holds for each kind that is read into memory", "[limits]") {
  const TempFolder folder;
  const std::string prefix = MOXIE_SOURCE_DIR "/tests/abi/fixtures/version1";
  const auto refusal = ContainsSubstring("MOXIE_MAX_FILE_BYTES");
  const Module module(Symbol::load(prefix + "-symbol.json"));
  const auto resume = [&] {
    int64_t position[2];
    ok(MoxieModuleResumeTraining(module.get(), nullptr, prefix.c_str(), 0, position, position + 1));
  };
  const Limit weights_only("file_bytes", std::ssize(read_file(prefix + "-0000.params")));
  CHECK_THROWS_WITH(resume(), ContainsSubstring(".state") && refusal);

  const Limit limit("file_bytes", 4);
  CHECK_THROWS_WITH(load_arrays(prefix + "-0000.params"), refusal);
  CHECK_THROWS_WITH(Symbol::load(prefix + "-symbol.json"), refusal);
  CHECK_THROWS_WITH(invoke("_cvimread", {}, {{"filename", folder.write("a.png", "12345")}}),
                    refusal);
  const std::string records = folder.write("a.rec", {"\x0A\x23\xD7\xCE\x08\0\0\0contents", 16});
  const auto reader = make<Handle<MXRecordIOReaderFree>>(MXRecordIOReaderCreate, records.c_str());
  const char* record = nullptr;
  size_t size = 0;
  CHECK_THAT(error_of(MXRecordIOReaderReadRecord(reader.get(), &record, &size)), refusal);
}

TEST_CASE("the limit on arrays holds for results that need no memory, but not for inference",
          "[limits]") {
  const auto refusal = ContainsSubstring("MOXIE_MAX_ARRAY_BYTES");
  CHECK_THROWS_WITH(Array::empty({1 << 20, 1 << 20}), refusal);
  const Limit limit("array_bytes", 4000);
  CHECK_NOTHROW(Array::empty({1000}));
  CHECK_THROWS_WITH(Array::empty({1001}), refusal);

  const Symbol wide =
      Symbol::apply("broadcast_to", "wide", {Symbol::variable("x")}, {{"shape", "(1000000000,)"}});
  CHECK(wide.infer_shapes({{"x", {1}}}).outputs[0] == Shape{1'000'000'000});
  const Symbol total = Symbol::apply("sum", "total", {wide});
  CHECK_THROWS_WITH(Executor::simple_bind(total, {{"x", {1}}}).forward(),
                    ContainsSubstring("'wide'") && refusal);
}

TEST_CASE("the limit on steps stops an operator that unrolls", "[limits]") {
  const Symbol rnn = Symbol::apply("RNN", "rnn", {Symbol::variable("x")},
                                   {{"mode", "gru"}, {"state_size", "1"}, {"num_layers", "1"}});
  const Limit limit("steps", 1000);
  // Each call starts to count afresh.
  for (int i = 0; i < 50; ++i) Executor::simple_bind(rnn, {{"x", {5, 1, 1}}}).forward();
  CHECK_THROWS_WITH(Executor::simple_bind(rnn, {{"x", {1000, 1, 1}}}).forward(),
                    ContainsSubstring("RNN 'rnn'") && ContainsSubstring("MOXIE_MAX_STEPS"));
}

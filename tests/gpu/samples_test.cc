// The sample table, on a GPU and on the CPU.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdio>
#include <cstdlib>
#include <regex>

#include "gpu/on_gpu.h"
#include "ops/running.h"

namespace test {
namespace {

// MOXIE_OPERATORS is a pattern for operators' names, and MOXIE_PART=2/5 takes the second fifth.
bool is_chosen(const Sample& sample) {
  static const char* const names = std::getenv("MOXIE_OPERATORS");
  static const std::regex pattern(names ? names : ".*");
  size_t part = 1;
  size_t parts = 1;
  if (const char* const text = std::getenv("MOXIE_PART")) {
    REQUIRE(std::sscanf(text, "%zu/%zu", &part, &parts) == 2);  // NOLINT(*-err34-c, *-string-to-*)
  }
  const size_t row = &sample - table().data();
  return row * parts / table().size() + 1 == part && std::regex_match(sample.op, pattern);
}

using Results = std::map<std::string, Tensors>;

// Everything that the row computes, on the current device. A seed gives each device the same
// numbers.
Results results_of(const Sample& sample) {
  const auto seed = [] { ok(MXRandomSeedContext(7, device_kind, 0)); };
  Results results;
  if (!sample.inputs.empty()) {
    const Arrays inputs = arrays_of(sample.inputs);
    seed();
    results["eager outputs"] = call(sample, inputs);
    results["inputs afterwards"] = tensors_of(inputs);
  }
  if (sample.has("eager")) return results;
  const Compiled compiled(sample);
  seed();
  const Tensors& outputs = results["outputs"] = compiled.forward();
  if (sample.inputs.empty() || sample.has("no-gradient")) return results;
  results["gradients"] = compiled.backward(random_like(outputs));
  results["auxiliary states"] = tensors_of(compiled.executor().auxiliary_states);
  return results;
}

void compare(const Sample& sample, double tolerance, double least_scale) {
  const Results found = on_gpu([&] { return results_of(sample); });
  for (const auto& [what, expected] : results_of(sample)) {
    check_close(what.c_str(), found.at(what), expected, tolerance, least_scale);
  }
}

bool is_for_gpus(const Sample& sample) { return is_chosen(sample) && !sample.has("cpu-only"); }

bool is_valid(const Sample& sample) {
  return is_for_gpus(sample) && sample.failure.empty() && (sample.runs() || sample.has("eager"));
}

bool suits_any_dtype(const Sample& sample) {
  return is_valid(sample) && sample.runs() && !sample.has("random") && !sample.inputs.empty() &&
         !sample.has("gradients") && !sample.inputs[0].dtype;
}

}  // namespace

TEST_CASE("The sample table gives the CPU's values and gradients", "[samples]") {
  for_each(table(), is_valid, [](const Sample& sample) { compare(sample, kTolerance, 0.05); });
}

// Also for kernels that do not run, so it compares nothing but types.
TEST_CASE("Every kernel of the sample table compiles", "[.compile]") {
  const auto wanted = [](const Sample& sample) { return is_valid(sample) && sample.runs(); };
  for_each(table(), wanted, [](const Sample& sample) {
    Tensors expected = results_of(sample).at("outputs");
    for (Tensor& output : expected) output.values.clear();
    check_close("outputs", on_gpu([&] { return results_of(sample); }).at("outputs"), expected, 0);
  });
}

TEST_CASE("The sample table's bad calls fail on a GPU too", "[samples]") {
  const auto wanted = [](const Sample& sample) {
    return is_for_gpus(sample) && !sample.failure.empty() && !sample.inputs.empty();
  };
  for_each(table(), wanted, [](const Sample& sample) {
    const OnGpu scope;
    CHECK_THROWS_WITH(call(sample, arrays_of(sample.inputs)),
                      Catch::Matchers::ContainsSubstring(sample.failure));
  });
}

TEST_CASE("A GPU says that it does not implement the rows that need sparse arrays", "[samples]") {
  const auto wanted = [](const Sample& row) { return is_chosen(row) && row.has("cpu-only"); };
  for_each(table(), wanted, [](const Sample& sample) {
    const OnGpu scope;
    CHECK_THROWS_WITH(call(sample, arrays_of(sample.inputs)),
                      Catch::Matchers::ContainsSubstring("not implemented on GPUs"));
  });
}

TEST_CASE("The sample table agrees in the other floating-point dtypes", "[dtypes][.long]") {
  for_each(table(), suits_any_dtype, [](const Sample& sample) {
    compare(with_dtype(sample, kFloat64), 1e-10, 1);
    // Four units in the last place, as between the CPU's dtypes.
    compare(with_dtype(sample, kFloat16), 0x1p-8, 1);
    compare(with_dtype(sample, kBFloat16), 0x1p-5, 1);
  });
}

TEST_CASE("The sample table agrees in integers", "[dtypes][.long]") {
  const auto wanted = [](const Sample& row) { return is_chosen(row) && row.has("integers"); };
  for_each(table(), wanted, [](Sample sample) {
    for (Tensor& input : sample.inputs) {
      for (double& value : input.values) value = 1 + std::floor(std::abs(value) * 2);
    }
    sample.marks.insert("no-gradient");
    for (const int dtype : {kUInt8, kInt8, kInt32, kInt64})
      compare(with_dtype(sample, dtype), 0, 1);
  });
}

}  // namespace test

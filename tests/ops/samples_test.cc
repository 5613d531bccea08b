// The driver: every check, for every row of the table.
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <numeric>

#include "ops/running.h"
#include "support/limit.h"

namespace test {
namespace {

using Catch::Matchers::ContainsSubstring;

bool is_repeatable(const Sample& sample) { return sample.runs() && !sample.has("random"); }

bool has_gradient(const Sample& sample) {
  return is_repeatable(sample) && !sample.inputs.empty() && !sample.has("no-gradient");
}

// A row that states its gradients or a dtype has chosen its numbers for that dtype.
bool suits_any_dtype(const Sample& sample) {
  return is_repeatable(sample) && !sample.inputs.empty() && !sample.has("gradients") &&
         !sample.inputs[0].dtype;
}

Tensors run_eagerly(const Sample& sample, const Arrays& outputs = {}) {
  return call(sample, arrays_of(sample.inputs), outputs);
}

Tensors heads_for(const Sample& sample, Tensors outputs) {
  if (sample.has("heads")) return sample.fields.at("heads");
  for (Tensor& output : outputs) std::ranges::fill(output.values, 1);
  return outputs;
}

void check_results(const Sample& sample) {
  const auto check = [&](const char* field, const char* what, const Tensors& found) {
    if (sample.has(field)) check_close(what, found, sample.fields.at(field), kTolerance);
  };
  if (!sample.has("training")) {
    check("gives", "eager outputs", run_eagerly(sample));
    check("gives", "outputs of inference", Compiled(sample, kNoGradient).forward(false));
  }
  const Compiled compiled(sample);
  const Tensors outputs = compiled.forward();
  check("gives", "outputs", outputs);
  if (sample.has("gradients")) {
    check("gradients", "gradients", compiled.backward(heads_for(sample, outputs)));
  }
  check("leaves", "auxiliary states", tensors_of(compiled.executor().auxiliary_states));
}

double dot(const Tensors& a, const Tensors& b) {
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    total = std::inner_product(a[i].values.begin(), a[i].values.end(), b[i].values.begin(), total);
  }
  return total;
}

Tensor moved(Tensor tensor, const Tensor& direction, double distance) {
  for (size_t i = 0; i < tensor.values.size(); ++i) {
    tensor.values[i] += distance * direction.values[i];
  }
  return tensor;
}

// The slope of the weighted sum of the outputs, along one random direction for each argument.
void check_finite_differences(const Sample& given) {
  constexpr double kStep = 1e-7;
  const Sample sample = with_dtype(given, kFloat64);
  const Compiled compiled(sample);
  const Tensors heads = random_like(compiled.forward());
  if (heads[0].dtype != kFloat64) return;
  const Tensors gradients = compiled.backward(heads);
  const Tensors directions = random_like(gradients);
  for (size_t i = 0, input = 0; i < gradients.size(); ++i, ++input) {
    while (!is_floating(*sample.inputs[input].dtype)) ++input;
    // Indices keep their own dtype, in which the step would vanish.
    if (gradients[i].dtype != kFloat64) continue;
    const auto outputs_at = [&](double distance) {
      const Tensor argument = moved(sample.inputs[input], directions[i], distance);
      compiled.executor().arguments[input].set(argument.values);
      return compiled.forward();
    };
    Tensors change = outputs_at(kStep);
    const Tensors before = outputs_at(-kStep);
    for (size_t k = 0; k < change.size(); ++k) change[k] = moved(change[k], before[k], -1);
    outputs_at(0);
    const double measured = dot(change, heads) / (2 * kStep);
    const double derived = dot({gradients[i]}, {directions[i]});
    CAPTURE(i, measured, derived);
    CHECK(std::abs(measured - derived) <= 1e-5 * std::max(1.0, std::abs(measured)));
  }
}

// `tensors`, rounded to the dtypes of `like`.
Tensors rounded_like(Tensors tensors, const Tensors& like) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    tensors[i].dtype = like.at(i).dtype;
    tensors[i] = Tensor::of(tensors[i].array());
  }
  return tensors;
}

// Compares with what the same numbers give in float64.
void check_dtype(const Sample& given, int dtype, double tolerance) {
  CAPTURE(dtype);
  const Sample sample = with_dtype(given, dtype);
  const Compiled narrow(sample);
  const Compiled wide(with_dtype(sample, kFloat64));
  const Tensors outputs = narrow.forward();
  const Tensors wide_outputs = wide.forward();
  const Tensors expected = rounded_like(wide_outputs, outputs);
  check_close("outputs", outputs, expected, tolerance, 1);
  if (!sample.has("training")) check_close("eager", run_eagerly(sample), expected, tolerance, 1);
  if (!is_floating(dtype) || !has_gradient(sample)) return;
  const Tensors heads = random_like(outputs);
  const Tensors gradients = narrow.backward(heads);
  const Tensors wide_gradients = wide.backward(rounded_like(heads, wide_outputs));
  check_close("gradients", gradients, rounded_like(wide_gradients, gradients), tolerance, 1);
}

std::vector<Shape> legacy_shapes(const Tensors& tensors) {
  std::vector<Shape> shapes;
  for (const Tensor& tensor : tensors) {
    std::ranges::replace(shapes.emplace_back(tensor.shape), -1, 0);
  }
  return shapes;
}

NamedShapes named_shapes(const Symbol& symbol, const Tensors& inputs) {
  const std::vector<Shape> shapes = legacy_shapes(inputs);
  NamedShapes known;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].has_rank) known[input_names(symbol).at(i)] = shapes[i];
  }
  return known;
}

// The attributes, with each number in turn replaced by each of some awkward ones.
std::vector<Attributes> extreme_variants(const Attributes& attributes) {
  std::vector<Attributes> variants;
  for (const auto& [key, text] : attributes) {
    if (key == "num_args") continue;  // eager calls count their inputs themselves
    for (size_t last = 0, first; (first = text.find_first_of("-0123456789", last)) != text.npos;) {
      last = text.find_first_not_of("-.0123456789", first);
      for (const char* number : {"0", "-1", "7", "-7", "16777216", "2147483647", "-2147483648",
                                 "9223372036854775807", "-9223372036854775808", "nan"}) {
        variants.emplace_back(attributes)[key].replace(first, last - first, number);
      }
    }
  }
  return variants;
}

bool is_small(const Shape& shape) { return count_of(shape) < 500; }

void check_runs_or_is_refused(const Sample& sample) {
  std::vector<Shape> shapes;
  try {
    const Symbol symbol = symbol_of(sample);
    const Inferred<Shape> found = symbol.infer_shapes(named_shapes(symbol, sample.inputs));
    if (!found.complete || !std::ranges::all_of(found.outputs, is_small)) return;
    shapes = found.outputs;
  } catch (const std::runtime_error&) {
    // The refusal must come before any large array is made.
    const Limit limit("array_bytes", 1 << 24);
    CHECK_THROWS_WITH(run_eagerly(sample),
                      ContainsSubstring(sample.op) && !ContainsSubstring("MOXIE_MAX_ARRAY_BYTES"));
    return;
  }
  const Compiled compiled(sample);
  const Tensors outputs = compiled.forward();
  CHECK(legacy_shapes(outputs) == shapes);
  if (has_gradient(sample)) compiled.backward(outputs);
}

}  // namespace

TEST_CASE("Operators give the results that the table states", "[samples]") {
  for_each(
      table(), [](const Sample& sample) { return sample.runs() && !sample.fields.empty(); },
      check_results);
}

TEST_CASE("Operators that cannot be bound give the results that the table states", "[samples]") {
  const auto wanted = [](const Sample& row) { return row.has("eager") && row.failure.empty(); };
  for_each(table(), wanted, [](const Sample& sample) {
    check_close("outputs", run_eagerly(sample), sample.fields.at("gives"), kTolerance);
  });
}

TEST_CASE("Operators give MXNet's names, values and gradients", "[samples][reference]") {
  for_each(read_samples(reference_file("samples.txt")), &Sample::runs, [](const Sample& sample) {
    const Symbol symbol = symbol_of(sample);
    Names names = input_names(symbol);
    std::ranges::copy(symbol.outputs(), std::back_inserter(names));
    if (!sample.names.empty()) CHECK(names == sample.names);
    check_results(sample);
  });
}

TEST_CASE("Gradients agree with finite differences", "[samples]") {
  for_each(
      table(),
      [](const Sample& sample) { return has_gradient(sample) && !sample.has("own-gradient"); },
      check_finite_differences);
}

TEST_CASE("Eager calls and compiled graphs agree", "[samples]") {
  for_each(table(), is_repeatable, [](const Sample& sample) {
    const Compiled compiled(sample, kNoGradient);
    const Arrays inputs = arrays_of(sample.inputs);
    Tensors expected = compiled.forward(false);
    check_close("outputs", call(sample, inputs), expected, kTolerance);
    expected = tensors_of(compiled.executor().arguments);
    std::ranges::copy(tensors_of(compiled.executor().auxiliary_states), back_inserter(expected));
    check_close("inputs afterwards", tensors_of(inputs), expected, kTolerance);
  });
}

TEST_CASE("Inferred shapes and dtypes are the real ones", "[samples]") {
  for_each(table(), &Sample::runs, [](const Sample& sample) {
    const Symbol symbol = symbol_of(sample);
    NamedDTypes dtypes;
    for (size_t i = 0; i < sample.inputs.size(); ++i) {
      dtypes[input_names(symbol).at(i)] = sample.inputs[i].dtype.value_or(kFloat32);
    }
    const std::vector<int> types = symbol.infer_types(dtypes, true).outputs;
    const std::vector<Shape> shapes =
        symbol.infer_shapes(named_shapes(symbol, sample.inputs)).outputs;
    for (const Tensors& outputs : {run_eagerly(sample), Compiled(sample).forward()}) {
      CHECK(legacy_shapes(outputs) == shapes);
      // Only a sampler may leave its dtype to the graph around it.
      if (types[0] < 0 && sample.inputs.empty() && sample.has("random")) continue;
      for (size_t i = 0; i < outputs.size(); ++i) CHECK(*outputs[i].dtype == types.at(i));
    }
  });
}

TEST_CASE("Shapes are inferred from partial knowledge, in both directions", "[samples]") {
  const auto wanted = [](const Sample& sample) { return sample.has("infers"); };
  for_each(table(), wanted, [](const Sample& sample) {
    const Symbol symbol = symbol_of(sample);
    NamedShapes known = named_shapes(symbol, sample.inputs);
    std::vector<Symbol> outputs = {symbol};
    if (sample.has("into")) {
      outputs.push_back(Symbol::apply("elemwise_add", "sum", {symbol.output(0)}));
      known["sum_rhs"] = sample.fields.at("into")[0].shape;
    }
    Inferred<Shape> found = Symbol::group(outputs).infer_shapes(known, true);
    found.arguments.resize(symbol.arguments().size());
    found.outputs.resize(symbol.outputs().size());
    std::ranges::copy(found.auxiliary_states, std::back_inserter(found.arguments));
    CHECK(found.arguments == legacy_shapes(sample.fields.at("infers")));
    if (sample.has("gives")) CHECK(found.outputs == legacy_shapes(sample.fields.at("gives")));
  });
}

TEST_CASE("Each floating-point dtype agrees with float64", "[samples]") {
  for_each(table(), suits_any_dtype, [](const Sample& sample) {
    check_dtype(sample, kFloat32, kTolerance);
    // Four units in the last place.
    check_dtype(sample, kFloat16, 0x1p-8);
    check_dtype(sample, kBFloat16, 0x1p-5);
  });
}

TEST_CASE("Each integer dtype agrees with float64", "[samples]") {
  const auto wanted = [](const Sample& sample) { return sample.has("integers"); };
  for_each(table(), wanted, [](Sample sample) {
    for (Tensor& input : sample.inputs) {
      for (double& value : input.values) value = 1 + std::floor(std::abs(value) * 2);
    }
    for (const int dtype : {kUInt8, kInt8, kInt32, kInt64}) check_dtype(sample, dtype, 0);
  });
}

TEST_CASE("Gradients accumulate on request", "[samples]") {
  for_each(table(), has_gradient, [](const Sample& sample) {
    const Compiled writing(sample);
    const Tensors heads = random_like(writing.forward());
    const Tensors once = writing.backward(heads);
    const Compiled adding(sample, kAddGradient);
    Tensors expected = tensors_of(adding.executor().gradients);
    for (int turn = 0; turn < 2; ++turn) {
      for (size_t i = 0; i < once.size(); ++i) expected[i] = moved(expected[i], once[i], 1);
      adding.forward();
      check_close("gradients", adding.backward(heads), expected, kTolerance);
    }
  });
}

TEST_CASE("Results can be written to given arrays, inputs among them", "[samples]") {
  for_each(table(), is_repeatable, [](const Sample& sample) {
    const Tensors expected = run_eagerly(sample);
    check_close("into other arrays", run_eagerly(sample, arrays_of(random_like(expected, "index"))),
                expected, 0);
    for (size_t i = 0; i < symbol_of(sample).arguments().size(); ++i) {
      const Arrays inputs = arrays_of(sample.inputs);
      if (inputs[i].shape() != expected[0].shape || inputs[i].dtype() != expected[0].dtype)
        continue;
      Arrays outputs = arrays_of(expected);
      outputs[0] = inputs[i];
      check_close("into an input", call(sample, inputs, outputs), expected, 0);
    }
  });
}

TEST_CASE("A given output supplies what the attributes leave open", "[samples]") {
  const auto wanted = [](const Sample& row) { return row.has("into") && !row.has("infers"); };
  for_each(table(), wanted, [](const Sample& sample) {
    const Arrays outputs = arrays_of(random_like(sample.fields.at("into")));
    check_close("outputs", run_eagerly(sample, outputs), sample.fields.at("gives"), 0);
  });
}

TEST_CASE("Any number in an attribute is refused by inference, or runs", "[samples]") {
  const auto wanted = [](const Sample& sample) {
    return sample.runs() && !sample.inputs.empty() && is_small(sample.inputs[0].shape);
  };
  for_each(table(), wanted, [](Sample sample) {
    for (const Attributes& attributes : extreme_variants(sample.attributes)) {
      INFO(fmt::format("{}", attributes));
      sample.attributes = attributes;
      CHECK_NOTHROW(check_runs_or_is_refused(sample));
    }
  });
}

TEST_CASE("Bad calls fail with the operator's name and the cause", "[samples]") {
  const auto wanted = [](const Sample& sample) { return !sample.failure.empty(); };
  for_each(table(), wanted, [](const Sample& sample) {
    CHECK_THROWS_WITH(run_eagerly(sample),
                      ContainsSubstring(sample.op) && ContainsSubstring(sample.failure));
    // A graph of its own has another complaint about an operator without inputs.
    if (sample.inputs.empty() || sample.has("eager")) return;
    CHECK_THROWS_WITH(Compiled(sample).forward(),
                      ContainsSubstring(sample.op) && ContainsSubstring(sample.failure));
  });
}

}  // namespace test

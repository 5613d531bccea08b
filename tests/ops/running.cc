#include "ops/running.h"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

namespace test {
namespace {

// A description of the first element that is too far off, if there is one.
std::string first_difference(const Doubles& found, const Doubles& expected, double tolerance,
                             double scale) {
  for (const double value : expected) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (found[i] == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
    if (std::abs(found[i] - expected[i]) <= tolerance * scale) continue;
    return fmt::format("element {} is {}, expected {} within {}", i, found[i], expected[i],
                       tolerance * scale);
  }
  return "";
}

}  // namespace

void for_each(const Samples& samples, const std::function<bool(const Sample&)>& wanted,
              const std::function<void(const Sample&)>& check) {
  for (const Sample& sample : samples) {
    if (!wanted(sample)) continue;
    INFO(sample.place);
    std::optional<NumpyShapes> mode;
    if (sample.has("numpy")) mode.emplace();
    CHECK_NOTHROW(check(sample));
  }
}

void check_close(const char* what, const Tensors& found, const Tensors& expected, double tolerance,
                 double least_scale) {
  INFO(what);
  CHECK(found.size() == expected.size());
  for (size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    CAPTURE(i);
    if (expected[i].dtype) CHECK(*found[i].dtype == *expected[i].dtype);
    CHECK(found[i].shape == expected[i].shape);
    if (found[i].shape != expected[i].shape) continue;
    const std::string difference =
        first_difference(found[i].values, expected[i].values, tolerance, least_scale);
    INFO(difference);
    CHECK(difference.empty());
  }
}

Arrays arrays_of(const Tensors& tensors) {
  Arrays arrays;
  for (const Tensor& tensor : tensors) arrays.push_back(tensor.array());
  return arrays;
}

Tensors tensors_of(const Arrays& arrays) {
  Tensors tensors;
  for (const Array& array : arrays) {
    if (array.get()) tensors.push_back(Tensor::of(array));
  }
  return tensors;
}

Symbol symbol_of(const Sample& sample) {
  return Symbol::apply(sample.op, "op", {}, sample.attributes);
}

Names input_names(const Symbol& symbol) {
  Names names = symbol.arguments();
  for (const std::string& name : symbol.auxiliary_states()) names.push_back(name);
  return names;
}

Tensors call(const Sample& sample, const Arrays& inputs, const Arrays& outputs) {
  Arrays ordered = inputs;
  if (sample.has("interleaved")) {
    const Symbol symbol = symbol_of(sample);
    const Names in_row = input_names(symbol);
    const Names in_call = symbol.internals().outputs();
    for (size_t i = 0; in_row.size() == inputs.size() && i < inputs.size(); ++i) {
      ordered[i] = inputs[std::ranges::find(in_row, in_call[i]) - in_row.begin()];
    }
  }
  return tensors_of(invoke(sample.op, ordered, sample.attributes, outputs));
}

Compiled::Compiled(const Sample& sample, Request request) : is_training_(!sample.has("inference")) {
  const Symbol symbol = symbol_of(sample);
  Arrays arguments = arrays_of(sample.inputs);
  const size_t count = symbol.arguments().size();
  const Arrays states(arguments.begin() + std::min(count, arguments.size()), arguments.end());
  arguments.resize(count);
  Arrays gradients(count);
  for (size_t i = 0; i < count; ++i) {
    if (request == kNoGradient || sample.has("no-gradient")) continue;
    // Not zeros, so that a gradient that is never written shows.
    if (is_floating(arguments[i].dtype())) gradients[i] = invoke("ones_like", {arguments[i]})[0];
  }
  executor_ = Executor::bind(symbol, arguments, gradients, request, states);
}

Tensors Compiled::backward(const Tensors& heads) const {
  executor_.backward(arrays_of(heads));
  return tensors_of(executor_.gradients);
}

Tensors random_like(Tensors tensors, const std::string& domain) {
  std::mt19937 random(7);
  for (Tensor& tensor : tensors) {
    tensor.values = draw(tensor.shape, domain, random);
    tensor = Tensor::of(tensor.array());
  }
  return tensors;
}

Sample with_dtype(Sample sample, int dtype) {
  const Symbol symbol = symbol_of(sample);
  Inferred<int> types = symbol.infer_types({{input_names(symbol)[0], dtype}}, true);
  std::ranges::copy(types.auxiliary_states, std::back_inserter(types.arguments));
  for (size_t i = 0; i < sample.inputs.size(); ++i) {
    if (types.arguments[i] >= 0) sample.inputs[i].dtype = types.arguments[i];
    // ONNX's files declare every input's dtype, so none is inferred.
    if (sample.op == "_onnx") sample.inputs[i].dtype = dtype;
    sample.inputs[i] = Tensor::of(sample.inputs[i].array());
  }
  return sample;
}

}  // namespace test

#pragma once

#include <moxie/moxie.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/files.h"
#include "support/predictor.h"

namespace test {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

inline Symbol dense(const std::string& name, const Symbol& input, int outputs) {
  return Symbol::apply("FullyConnected", name, {input}, {{"num_hidden", std::to_string(outputs)}});
}

// Its variables are data, fc_weight and fc_bias.
inline Symbol dense_layer(int outputs = 2) {
  return dense("fc", Symbol::variable("data"), outputs);
}

inline Model model_of(const Symbol& symbol, const NamedArrays& parameters) {
  const TempFolder folder;
  save_arrays(folder / "model.params", parameters);
  return {symbol.json(), read_file(folder / "model.params")};
}

// Maps (a, b) to (a + 2b + 10, 3a + 4b + 20).
inline NamedArrays dense_parameters() {
  return {{"arg:fc_weight", Array::of({2, 2}, {1, 2, 3, 4})},
          {"arg:fc_bias", Array::of({2}, {10, 20})}};
}

inline int64_t live_handles() {
  int64_t count = 0;
  ok(MoxieGetLiveHandles(&count));
  return count;
}

inline int64_t live_bytes() {
  int64_t bytes = 0;
  ok(MXNDArrayWaitAll());
  ok(MoxieGetLiveBytes(&bytes));
  return bytes;
}

}  // namespace test

// For operators with lists of attributes or outputs.
#pragma once

#include "ops/operation.h"

namespace moxie {

// For two attributes whose entries belong together.
inline void require_pairs(std::string_view names, const Dims& first, const Dims& second) {
  MOXIE_REQUIRE(first.size() == second.size(), "expected {} of one length, found {} and {}", names,
                first, second);
}

// output0, output1 and so on.
inline void number_outputs(Signature& signature, size_t count) {
  signature.outputs.clear();
  for (size_t i = 0; i < count; ++i) signature.outputs.push_back(fmt::format("output{}", i));
}

template <class Fact>
void unify_each_with_its_output(Facts<Fact>& facts) {
  for (size_t i = 0; i < facts.input_count(); ++i) {
    facts.set_output(i, facts.input(i));
    facts.set_input(i, facts.output(i));
  }
}

}  // namespace moxie

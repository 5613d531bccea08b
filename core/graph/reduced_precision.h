// The rewrite behind MXNet's contrib.amp: casts in front of the operators that a request lists.
#pragma once

#include <map>
#include <set>

#include "graph/symbol.h"

namespace moxie {

struct PrecisionRequest {
  // An operator that needs float32 only with some values of an attribute.
  struct Condition {
    std::string op;
    std::string attribute;
    std::set<std::string> values;
  };

  DType narrow = DType::kFloat16;
  std::set<std::string> narrow_operators;
  std::set<std::string> wide_operators;
  std::vector<Condition> conditions;
  std::set<std::string> excluded_nodes;
  std::map<std::string, DType> inputs;
  // Those of these that are only ever cast to the narrow type are declared to have it.
  std::set<std::string> narrowed_parameters;
};

// It changes the symbol's own nodes. Other operators take what comes, unless their operands then
// disagree: those compute in float32, which is also what the outputs are.
Symbol reduce_precision(const Symbol& symbol, const PrecisionRequest& request);

}  // namespace moxie

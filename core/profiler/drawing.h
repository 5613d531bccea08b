// A symbol's summary for people: as a Graphviz graph, and as a table.
#pragma once

#include "base/attributes.h"
#include "profiler/json.h"

namespace moxie {

// The options are those of MoxieSymbolToDot.
std::string summary_dot(const Json& summary, AttributeMap options);
std::string summary_table(const Json& summary);

}  // namespace moxie

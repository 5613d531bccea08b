// What a symbol is made of and what it costs, without running it.
#pragma once

#include <span>

#include "profiler/json.h"
#include "train/inputs.h"

namespace moxie {

// As MoxieSymbolSummarize describes it.
Json summarize(const Graph& graph, std::span<const InputType> inputs);

}  // namespace moxie

// What a symbol is made of and what it costs, without running it.
#pragma once

#include <span>
#include <string>

#include "train/inputs.h"

namespace moxie {

// As MoxieSymbolSummarize describes it.
std::string summary_json(const Graph& graph, std::span<const InputType> inputs);

}  // namespace moxie

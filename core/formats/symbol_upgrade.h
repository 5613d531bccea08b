// Bringing the nodes of an older symbol file up to date.
#pragma once

#include "graph/symbol.h"

namespace moxie {

// Versions are MXNet's: major * 10000 + minor * 100 + patch.
inline constexpr int kSymbolVersion = 10901;
inline constexpr int kUnstatedSymbolVersion = 800;

// Configures a node as it came from a file of this version, and checks the number of its inputs.
// Its inputs have been through this already.
void upgrade_and_configure(Node& node, int64_t version);

// Rewrites a variable's __shape__, in which 0 means unknown, for NumPy-shape mode.
void upgrade_shape_annotation(Node& node);

}  // namespace moxie

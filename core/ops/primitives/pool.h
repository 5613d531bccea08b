#pragma once

#include "ops/value.h"

namespace moxie {

using prim::PoolKind;

// Pools (N, C, ...) at `positions` places along each spatial axis. The last windows may reach past
// the data; one that holds none of it gives 0, or for a maximum the lowest finite number.
Value pool(const Value& x, PoolKind kind, const prim::Window& window, const Dims& positions);

}  // namespace moxie

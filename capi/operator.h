#pragma once

#include "ops/registry.h"

namespace moxie::capi {

// What an AtomicSymbolCreator or OpHandle stands for.
const Operator& operator_of(const void* creator);

}  // namespace moxie::capi

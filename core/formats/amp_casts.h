#pragma once

#include "graph/symbol.h"

namespace moxie {

// A copy whose operators bypass the casts that automatic mixed precision inserted, which is the
// form in which front ends save a model. As in MXNet, a cast that is itself an output stays.
Symbol without_amp_casts(const Symbol& symbol);

}  // namespace moxie

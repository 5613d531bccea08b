#pragma once

#include "backend/backend.h"

namespace moxie::cpu {

// Copies between any two layouts of one shape, converting the dtype.
KernelPtr make_copy(const Layout& from, const Layout& to);

// Copies a tensor into a region of a larger one of the same dtype, and fills the rest.
KernelPtr make_embedding(const Layout& part, const prim::Region& region, const Layout& whole,
                         double background = 0);

}  // namespace moxie::cpu

#pragma once

#include "backend/backend.h"

namespace moxie::cpu {

// Copies between any two layouts of one shape, converting the dtype.
KernelPtr make_copy(const Layout& from, const Layout& to);

}  // namespace moxie::cpu

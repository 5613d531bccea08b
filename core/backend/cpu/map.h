#pragma once

#include "backend/backend.h"

namespace moxie::cpu {

// `operands` are the inputs and then the outputs, all of one shape. `order` is that of the outputs.
KernelPtr make_map(Expression expression, std::span<const Layout> operands, const Dims& order);

}  // namespace moxie::cpu

// The part of an eager call that deals with sparse arrays.
#pragma once

#include "ops/eager.h"

namespace moxie {

// Quick to say no.
bool involves_sparse(const Operation& operation, std::span<const Array> inputs,
                     std::span<const Array> outputs);

// As `invoke_dense`. If the operator's sparse form does the work, nothing is recorded, and the
// result is true.
bool invoke_sparse(const Operation& operation, std::span<const Array> inputs,
                   std::vector<Array>& outputs, bool is_training, Recording* recording);

}  // namespace moxie

// The conventions that MXImperativeInvoke and MXInvokeCachedOp share.
#pragma once

#include "objects.h"

namespace moxie::capi {

// Passes `call` the caller's destinations, if `outputs` is not null, and returns what it leaves
// there: in those handles, or else in new ones.
void invoke_into(int* output_count, NDArrayHandle** outputs,
                 FunctionRef<void(std::vector<autograd::Tracked>&)> call);

// The code of each array's storage type.
int* storage_types_of(NDArrayHandle* handles, int64_t count);

}  // namespace moxie::capi

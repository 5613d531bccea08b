// The conventions that MXImperativeInvoke and MXInvokeCachedOp share.
#pragma once

#include "objects.h"

namespace moxie::capi {

// Passes `call` the caller's destinations, if `outputs` is not null, and returns what it leaves
// there: in those handles, or else in new ones.
void invoke_into(int* output_count, NDArrayHandle** outputs,
                 FunctionRef<void(std::vector<autograd::Tracked>&)> call);

// A list of that many "dense".
int* dense_storage_types(size_t count);

}  // namespace moxie::capi

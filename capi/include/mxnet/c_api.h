// The C ABI of Apache MXNet 1.9.1, as Moxie implements it. docs/c-abi.md is the manual.
//
// A function returns 0, or -1 and leaves a message for MXGetLastError. Each handle that it returns
// is new, and the caller frees it. Strings and arrays that it returns belong to the library, and
// last until the same thread asks for that kind of result again.
#ifndef MXNET_C_API_H_
#define MXNET_C_API_H_

#include "c_api/autograd.h"
#include "c_api/custom.h"
#include "c_api/data_iter.h"
#include "c_api/executor.h"
#include "c_api/functions.h"
#include "c_api/kvstore.h"
#include "c_api/ndarray.h"
#include "c_api/operator.h"
#include "c_api/precision.h"
#include "c_api/profiler.h"
#include "c_api/recordio.h"
#include "c_api/rtc.h"
#include "c_api/runtime.h"
#include "c_api/sharing.h"
#include "c_api/symbol.h"
#include "c_api/unimplemented.h"

#endif

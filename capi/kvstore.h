#pragma once

#include <memory>

#include "kvstore/kvstore.h"
#include "mxnet/c_api/types.h"

namespace moxie::capi {

std::shared_ptr<KVStore> store_of(KVStoreHandle handle);

}  // namespace moxie::capi

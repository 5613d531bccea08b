#pragma once

#include <memory>

#include "io/iterator.h"
#include "mxnet/c_api/types.h"

namespace moxie::capi {

// Each call on the result takes the handle's lock, and leaves its batch for MXDataIterGetData.
std::shared_ptr<Iterator> iterator_of(DataIterHandle handle);
// The iterator behind that, for what it lets any thread ask.
std::shared_ptr<const Iterator> unlocked_iterator_of(DataIterHandle handle);
void return_iterator(DataIterHandle* out, std::unique_ptr<Iterator> iterator);

}  // namespace moxie::capi

// Arrays that several processes see. The memory is an anonymous file, so it goes with its last user
// even if that is killed.
#pragma once

#include "array/array.h"

namespace moxie {

// Moves the array, which must start where its storage does, to shared memory unless it is there.
// The result is the file's descriptor, which lasts as long as the storage.
int share_between_processes(const Array& array);

// On success the array owns the descriptor.
Array open_shared_array(int descriptor, const TensorType& type);

}  // namespace moxie

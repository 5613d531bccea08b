// What takes long to find out and outlives the process: compiled kernels and tuned algorithms.
//
// The folder is MOXIE_CACHE_DIR, or else `moxie` in XDG_CACHE_HOME or ~/.cache. It may be deleted
// at any time. A cache that cannot be read or written only costs time.
#pragma once

#include <string>

#include "base/function_ref.h"

namespace moxie::cuda {

// `key` must hold all that the result depends on, such as the GPU and the library's version.
std::string cached_on_disk(const std::string& key, FunctionRef<std::string()> make);

}  // namespace moxie::cuda

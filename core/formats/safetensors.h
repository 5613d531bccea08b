// safetensors files: a JSON header, and then the arrays' bytes. `load_params` and `save_params`
// pass such files on to these.
#pragma once

#include "base/file.h"
#include "formats/params.h"

namespace moxie {

// From a file's first bytes.
bool is_safetensors(std::string_view start);

// `read` gives the next so many bytes of the `size` that there are. Arrays come in the file's
// order.
NamedArrays read_safetensors(uint64_t size, FunctionRef<void(void*, size_t)> read);
void write_safetensors(AtomicFile& file, const NamedArrays& contents);

}  // namespace moxie

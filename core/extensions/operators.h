#pragma once

#include "extensions/library.h"

namespace moxie::extensions {

// The library must last for ever.
void add_operators_of(const Library& library);

}  // namespace moxie::extensions

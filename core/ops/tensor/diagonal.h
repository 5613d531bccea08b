#pragma once

#include "ops/value.h"

namespace moxie {

// Replaces two axes by a last one. A positive offset is above the main diagonal.
Value diagonal(const Value& x, int64_t offset, int64_t row_axis, int64_t column_axis);

}  // namespace moxie

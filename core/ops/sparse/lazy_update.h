#pragma once

#include "array/sparse.h"
#include "base/function_ref.h"

namespace moxie {

// Updates only the rows that a row_sparse gradient stores. `changed` are a weight and its states,
// dense or row_sparse. `rule` is given the gradient's values and a copy of those rows of each, and
// returns what the rows become.
using RowRule =
    FunctionRef<std::vector<Array>(const Array& gradient, const std::vector<Array>& rows)>;
void update_lazily(std::span<const Array> changed, const Array& gradient, RowRule rule);

}  // namespace moxie

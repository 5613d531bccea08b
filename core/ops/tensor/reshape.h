#pragma once

#include "base/shape.h"

namespace moxie {

// The shape that `spec` gives an array of shape `input`. Besides extents, a spec has these codes,
// which walk along the input's axes (from the last one, if `reverse`):
//    0  keep this extent            -3  join two axes
//   -1  whatever is left            -4  split an axis into the next two entries; one may be -1
//   -2  keep all further extents
// The input must have a rank; what depends on its unknown extents stays unknown. Throws if the spec
// does not fit.
Shape resolve_reshape(const Shape& input, const Dims& spec, bool reverse);

}  // namespace moxie

#pragma once

#include <span>

#include "backend/layout.h"

namespace moxie {

// The order of axes in which to walk these operands, which have been broadcast to one shape: that
// of the first one that is neither row-major nor repeated, so that channels-last carries through.
inline Dims walking_order(std::span<const Layout> inputs, int rank) {
  for (const Layout& input : inputs) {
    if (input.repeats_elements()) continue;
    if (const Dims order = input.order(); order != Dims::range(rank)) return order;
  }
  return Dims::range(rank);
}

}  // namespace moxie

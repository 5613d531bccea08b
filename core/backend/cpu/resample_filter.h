// What each interpolation does along one axis.
#pragma once

#include <vector>

#include "backend/resize.h"

namespace moxie::cpu {

// Each new pixel is a weighted sum of a run of old ones.
template <class Real>
struct Filter {
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
  };
  std::vector<Run> runs;
  std::vector<Real> weights;  // of one run after the other
};

template <class Real>
struct Filters {
  Filter<Real> vertical;
  Filter<Real> horizontal;

  // Between two sizes (height, width).
  Filters(const prim::Resize& resize, const Dims& from, const Dims& to);
};

}  // namespace moxie::cpu

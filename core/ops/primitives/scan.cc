#include "ops/primitives/scan.h"

#include "backend/indexing.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"

namespace moxie {

Value cumulative_sum(const Value& x, int64_t axis) {
  const Value folded = reshape(x, around_axis(x.shape(), normalize_axis(axis, x.rank())));
  const auto rule = [length = folded.extent(1)](const Backward& backward) {
    const auto reversed = [&](const Value& y) { return slice_axis(y, 1, length - 1, length, -1); };
    return Values{reversed(cumulative_sum(reversed(backward.gradient()), 1))};
  };
  return reshape(apply(share(prim::Scan{}), {folded}, {folded.type()}, rule)[0], x.shape());
}

}  // namespace moxie

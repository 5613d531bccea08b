#include "ops/primitives/split.h"

#include "base/error.h"
#include "ops/primitives/movement.h"

namespace moxie {

Values split(const Value& x, int64_t axis, const std::vector<int64_t>& extents) {
  Values parts;
  int64_t begin = 0;
  for (const int64_t extent : extents) {
    parts.push_back(slice_axis(x, axis, begin, extent));
    begin += extent;
  }
  MOXIE_REQUIRE(begin == x.extent(axis), "expected {} elements along axis {}, found shape {}",
                begin, axis, x.shape());
  if (parts.size() == 1) return parts;
  return with_gradient({{x}, std::move(parts), [axis](const Backward& backward) {
                          Values gradients;
                          for (size_t i = 0; i < backward.outputs.size(); ++i) {
                            gradients.push_back(backward.gradient(i));
                          }
                          return Values{concatenate(gradients, axis)};
                        }});
}

Values split_evenly(const Value& x, int64_t axis, int64_t count) {
  return split(x, axis, std::vector<int64_t>(count, x.extent(axis) / count));
}

}  // namespace moxie

// Operators that change an array's shape and keep the order of its elements.
#include "ops/tensor/reshape.h"

#include "base/error.h"

namespace moxie {
namespace {

enum Code : int64_t { kKeep = 0, kRemainder = -1, kKeepRest = -2, kJoin = -3, kSplit = -4 };

int64_t product_if_known(const Shape& shape) {
  return shape.is_complete() ? shape.count() : kUnknownExtent;
}

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

// The product of the extents but that of `axis`, if they are known.
int64_t product_without(Shape shape, int axis) {
  shape.erase(axis);
  return product_if_known(shape);
}

// Works out the extent of `axis` from the number of elements, if all else is known.
void fill_extent(Shape& shape, int axis, int64_t count) {
  const int64_t others = product_without(shape, axis);
  if (count == kUnknownExtent || others == kUnknownExtent) return;
  MOXIE_REQUIRE(others > 0 && count % others == 0, "cannot divide {} elements into shape {}", count,
                shape);
  shape[axis] = count / others;
}

void require_count(const Shape& shape, int64_t count) {
  MOXIE_REQUIRE(!shape.is_complete() || count == kUnknownExtent || shape.count() == count,
                "expected {} elements, found shape {}, which has {}", count, shape, shape.count());
}

Shape split_extent(int64_t extent, Shape parts) {
  MOXIE_REQUIRE(std::ranges::min(parts) >= kRemainder && std::ranges::max(parts) > kRemainder,
                "expected two extents after -4, of which one may be -1, found {}", Dims(parts));
  if (!parts.is_complete()) fill_extent(parts, parts[0] == kRemainder ? 0 : 1, extent);
  require_count(parts, extent);
  return parts;
}

Shape apply_codes(const Shape& input, const Dims& spec) {
  Shape output;
  int remainder_axis = -1;
  int next = 0;
  const auto take = [&] {
    MOXIE_REQUIRE(next < input.rank(), "expected more than {} axes", input.rank());
    return input[next++];
  };
  for (int i = 0; i < spec.size(); ++i) {
    if (spec[i] == kKeep) {
      output.push_back(take());
    } else if (spec[i] == kKeepRest) {
      while (next < input.rank()) output.push_back(take());
    } else if (spec[i] == kJoin) {
      output.push_back(product_if_known({take(), take()}));
    } else if (spec[i] == kSplit) {
      MOXIE_REQUIRE(i + 2 < spec.size(), "expected two extents after -4");
      output.append(split_extent(take(), {spec[i + 1], spec[i + 2]}));
      i += 2;
    } else {
      MOXIE_REQUIRE(spec[i] >= kRemainder, "expected codes from -4 to 0, found {}", spec[i]);
      if (spec[i] == kRemainder) {
        MOXIE_REQUIRE(remainder_axis < 0, "expected at most one -1");
        remainder_axis = output.rank();
      }
      output.push_back(spec[i]);
      ++next;
    }
  }
  if (remainder_axis >= 0) fill_extent(output, remainder_axis, product_if_known(input));
  require_count(output, product_if_known(input));
  return output;
}

}  // namespace

Shape resolve_reshape(const Shape& input, const Dims& spec, bool reverse) {
  return in_context([&] { return fmt::format("reshaping {} to {}", input, spec); },
                    [&]() -> Shape {
                      if (!reverse) return apply_codes(input, spec);
                      return reversed(apply_codes(reversed(input), reversed(spec)));
                    });
}

}  // namespace moxie

#include "ops/nn/window.h"

#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {

Dims per_kernel_axis(std::string_view attribute, const Dims& given, const Dims& kernel,
                     int64_t otherwise) {
  if (given.empty()) return Dims::filled(kernel.size(), otherwise);
  MOXIE_REQUIRE(given.size() == kernel.size(),
                "attribute '{}': expected an entry for each axis of kernel {}, found {}", attribute,
                kernel, given);
  return given;
}

prim::Window make_window(const Dims& kernel, const Dims& stride, const Dims& dilate,
                         const Dims& pad) {
  MOXIE_REQUIRE(!kernel.empty() && kernel.size() <= 3,
                "attribute 'kernel': expected 1 to 3 entries, found {}", kernel);
  return {kernel, per_kernel_axis("stride", stride, kernel, 1),
          per_kernel_axis("dilate", dilate, kernel, 1), per_kernel_axis("pad", pad, kernel, 0)};
}

ChannelOrder::ChannelOrder(std::string_view layout, int rank)
    : rank_(rank), axis_(layout.ends_with('C') ? rank - 1 : 1) {
  MOXIE_REQUIRE(layout == "None" || std::ssize(layout) == rank,
                "attribute 'layout': expected one for data of rank {}, found {}", rank, layout);
}

Value ChannelOrder::to_first(const Value& x) const { return move_axis(x, axis_, 1); }

Value ChannelOrder::from_first(const Value& x) const { return move_axis(x, 1, axis_); }

Shape ChannelOrder::to_first(Shape shape) const {
  require_rank(shape, rank_, rank_);
  std::rotate(shape.begin() + 1, shape.begin() + axis_, shape.begin() + axis_ + 1);
  return shape;
}

Shape ChannelOrder::from_first(Shape shape) const {
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.begin() + axis_ + 1);
  return shape;
}

}  // namespace moxie

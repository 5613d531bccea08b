// What convolution and pooling share: windows, and where the channels are.
#pragma once

#include <string_view>

#include "ops/value.h"

namespace moxie {

// The bound on each entry of a kernel, stride, dilation or padding.
inline constexpr int kMaxWindowEntry = 1 << 24;

// `given`, which must have an entry for each axis of the kernel, or else none.
Dims per_kernel_axis(std::string_view attribute, const Dims& given, const Dims& kernel,
                     int64_t otherwise);

prim::Window make_window(const Dims& kernel, const Dims& stride, const Dims& dilate,
                         const Dims& pad);

// Primitives want channels on axis 1. This converts to that from a layout such as NHWC, and back.
class ChannelOrder {
 public:
  // Throws unless the layout is "None" or has `rank` letters.
  ChannelOrder(std::string_view layout, int rank);

  Value to_first(const Value& x) const;
  Value from_first(const Value& x) const;
  // Shapes must be of the layout's rank; their extents may be unknown.
  Shape to_first(Shape shape) const;
  Shape from_first(Shape shape) const;

 private:
  int rank_;
  int axis_;
};

}  // namespace moxie

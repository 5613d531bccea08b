#pragma once

#include "ops/nn/window.h"
#include "ops/registry.h"

namespace moxie {

// An operator with the window of a convolution.
struct Sliding : Operation {
  Dims kernel;
  Dims stride;
  Dims dilate;
  Dims pad;

  prim::Window window;

  void declare_window(Declaration& op) const {
    op.attribute("kernel", kernel, "The window's extents.").required().range(1, kMaxWindowEntry);
    op.attribute("stride", stride, "The distance between windows; by default 1.")
        .range(1, kMaxWindowEntry);
    op.attribute("dilate", dilate, "The distance between a window's elements; by default 1.")
        .range(1, kMaxWindowEntry);
    op.attribute("pad", pad, "The padding on each side; by default 0.").range(0, kMaxWindowEntry);
  }

  void configure(Signature& /*signature*/) override {
    window = make_window(kernel, stride, dilate, pad);
  }
};

}  // namespace moxie

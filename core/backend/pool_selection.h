#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// The adjoint of a maximum's PoolGradient. Input 0 has the shape of input 1, the pooled data, and
// input 2 is the pooling's output. Each window gives input 0 at the place of its first maximum.
struct PoolSelection final : Primitive {
  Window window;
  std::string describe() const override {
    return fmt::format("pool selection kernel {} stride {} pad {}", window.kernel, window.stride,
                       window.pad);
  }
};

}  // namespace moxie::prim

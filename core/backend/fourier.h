#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// The discrete Fourier transform along the last axis, in which real and imaginary parts alternate.
// Neither direction divides by the length, so each is the adjoint of the other.
struct Fourier final : Primitive {
  bool inverse = false;
  std::string describe() const override { return inverse ? "inverse fourier" : "fourier"; }
};

}  // namespace moxie::prim

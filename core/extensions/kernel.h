// Running an extension's operator.
#pragma once

#include "extensions/library.h"
#include "ops/custom.h"

namespace moxie::extensions {

// What the library has for a CPU. Any may be null.
struct Passes {
  UserFunction forward = nullptr;
  UserFunction backward = nullptr;
  UserFunction create_state = nullptr;  // of an object that has both passes
};

// Shapes as a library's rules take them. What is unknown is 0.
struct NarrowShapes {
  explicit NarrowShapes(std::span<const Shape> shapes);

  std::vector<std::vector<unsigned>> storage;
  std::vector<unsigned*> extents;
  std::vector<int> ranks;
};

std::unique_ptr<CustomKernel> make_kernel(const Library& library, const Passes& passes,
                                          const AttributeMap& attributes,
                                          const Signature& signature, const Device& device,
                                          std::span<const Array> inputs);

}  // namespace moxie::extensions

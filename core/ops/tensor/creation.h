// The base of operators without inputs.
#pragma once

#include "ops/tensor/common.h"

namespace moxie {

// Whatever the attributes leave open comes from the graph around it, or from the given output.
struct Creation : Operation {
  Shape shape = Shape::unknown();
  std::string ctx;
  DType dtype = DType::kFloat32;

  Attribute& declare_result(Declaration& op) const {
    op.attribute("shape", shape, "The shape of the result.");
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
    return op.attribute("dtype", dtype, "The type of the result.");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, shape); }
  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }
  std::string_view device() const override { return ctx; }

  virtual Value create(const TensorType& type) const = 0;

  Values compute(Inputs& in) const final {
    const TensorType& type = in.expected[0];
    MOXIE_REQUIRE(type.shape.is_complete(),
                  "expected a complete shape or an array to write to, found shape {}", type.shape);
    return {create(type)};
  }
};

}  // namespace moxie

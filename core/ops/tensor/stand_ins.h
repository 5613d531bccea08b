// Inference from partly known shapes, for operators that have no rule but their body.
#pragma once

#include "ops/operation.h"

namespace moxie {

// Runs the body with several numbers in place of the unknown extents, and keeps the extents of the
// outputs that are the same each time. The body's time must not grow with the extents.
void infer_with_stand_ins(const Operation& operation, ShapeFacts& shapes);

struct ShapedByBody : Operation {
  void infer_shapes(ShapeFacts& shapes) const override { infer_with_stand_ins(*this, shapes); }
};

}  // namespace moxie

// A graph inside an operator, such as the body of a loop. core/graph implements it.
#pragma once

#include "ops/operation.h"

namespace moxie {

class Subgraph {
 public:
  virtual ~Subgraph() = default;

  // Its inputs are its variables in order, with the roles that they have inside.
  virtual const Signature& signature() const = 0;
  virtual bool needs_arrays() const = 0;

  // These add to what is known, in any direction.
  virtual void infer(ShapeFacts& shapes) const = 0;
  virtual void infer(TypeFacts& types) const = 0;

  // Runs its bodies with the current tracer, and gives states among the inputs their new values.
  virtual Values run(Values& inputs) const = 0;
};

}  // namespace moxie

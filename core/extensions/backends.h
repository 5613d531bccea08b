// Extensions' partitioners and passes, which change a symbol.
#pragma once

#include "executor/simple_bind.h"
#include "extensions/library.h"

namespace moxie::extensions {

// The library must last for ever.
void add_backends_of(const Library& library);

struct BackendRequest {
  AttributeMap options;
  ByName<Array> arguments;  // those that the caller has
  ByName<Array> auxiliary_states;
  ByName<Shape> shapes;
  ByName<DType> dtypes;
  bool infers = false;  // then a partitioner is told the shapes and dtypes
};

struct Optimized {
  Symbol symbol;
  ByName<Array> new_arguments;
  ByName<Array> new_auxiliary_states;
};

// May change the symbol's nodes. For the names of MXNet's own back ends it leaves them as they are,
// since binding does that work.
Optimized optimize_for(Symbol symbol, std::string_view backend, const BackendRequest& request);

}  // namespace moxie::extensions

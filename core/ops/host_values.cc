#include "ops/host_values.h"

#include "base/error.h"
#include "ops/eager_tracer.h"

namespace moxie {
namespace {

EagerTracer& eager_tracer() {
  auto* tracer = dynamic_cast<EagerTracer*>(&Tracer::current());
  if (!tracer) {
    fail(ErrorKind::kNotImplemented,
         "the shape of the output depends on the data, so the operator runs on arrays and in "
         "cached operators, but cannot be bound");
  }
  return *tracer;
}

}  // namespace

Array elements_of(const Value& value) { return eager_tracer().peek(value); }

Value value_of(const Array& array) { return eager_tracer().adopt(array); }

}  // namespace moxie

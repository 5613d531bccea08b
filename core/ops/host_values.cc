#include "ops/host_values.h"

#include "base/error.h"
#include "ops/eager_tracer.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

EagerTracer& eager_tracer() {
  auto* tracer = dynamic_cast<EagerTracer*>(&Tracer::current());
  if (!tracer) {
    fail(ErrorKind::kNotImplemented,
         "the shape of the output depends on the data, so the operator cannot be compiled");
  }
  return *tracer;
}

}  // namespace

Array elements_of(const Value& value) { return eager_tracer().peek(value); }

Array known_elements(const Inputs& in, size_t input) {
  return input < in.known.size() && in.known[input] ? *in.known[input] : elements_of(in[input]);
}

Value value_of(const Array& array) { return eager_tracer().adopt(array); }

Value nonzero_positions(const Value& x) {
  const Array flags = elements_of(fuse_one([&] { return cast(not_equal(x, 0), DType::kUInt8); }));
  std::vector<uint8_t> is_set(x.shape().count());
  flags.copy_to_host(is_set.data(), std::ssize(is_set));
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(is_set); ++i) {
    if (is_set[i]) positions.push_back(i);
  }
  const Array result({{std::ssize(positions)}, DType::kInt64}, flags.device());
  result.copy_from_host(positions.data(), std::ssize(positions));
  return value_of(result);
}

}  // namespace moxie

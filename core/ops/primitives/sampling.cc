#include "ops/primitives/sampling.h"

#include "backend/sampling.h"
#include "base/error.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

Value draw(prim::RejectionSample::Distribution distribution, const Value& mean) {
  const Tracer::RandomStream stream = Tracer::current().random_stream();
  prim::RejectionSample primitive;
  primitive.distribution = distribution;
  primitive.stream_offset = stream.offset;
  const Value wide = cast(mean, DType::kFloat64);
  return apply(share(primitive), {stream.key, wide}, {wide.type()})[0];
}

}  // namespace

Value random_integer(const Shape& shape, int64_t low, int64_t high) {
  MOXIE_REQUIRE(low < high, "expected low to be below high, found {} and {}", low, high);
  const Tracer::RandomStream stream = Tracer::current().random_stream();
  prim::RandomInteger primitive;
  primitive.low = low;
  primitive.high = high;
  primitive.stream_offset = stream.offset;
  return apply(share(primitive), {stream.key}, {{shape, DType::kInt64}})[0];
}

Value random_gamma(const Value& mean) {
  return draw(prim::RejectionSample::Distribution::kGamma, mean);
}

Value random_poisson(const Value& mean) {
  return draw(prim::RejectionSample::Distribution::kPoisson, mean);
}

}  // namespace moxie

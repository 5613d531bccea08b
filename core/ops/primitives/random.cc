#include "ops/primitives/random.h"

#include "base/error.h"

namespace moxie {
namespace {

Value draw(prim::Random::Distribution distribution, const TensorType& type) {
  MOXIE_REQUIRE(is_floating(type.dtype), "expected a floating-point dtype, found {}", type.dtype);
  const Tracer::RandomStream stream = Tracer::current().random_stream();
  prim::Random primitive;
  primitive.distribution = distribution;
  primitive.stream_offset = stream.offset;
  return apply(share(primitive), {stream.key}, {type})[0];
}

}  // namespace

Value random_uniform(const TensorType& type) {
  return draw(prim::Random::Distribution::kUniform, type);
}

Value random_normal(const TensorType& type) {
  return draw(prim::Random::Distribution::kNormal, type);
}

}  // namespace moxie

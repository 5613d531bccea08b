// Eager conversions to and from bytes. In a compiled graph they have become maps.
#include "backend/quantization.h"

#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {
namespace {

template <class Conversion>
void plan_as_map(const Conversion& conversion, KernelPlan& plan) {
  backend().plan(conversion.as_map(plan.outputs[0].dtype), plan);
}

const Implement<prim::Quantize> quantize(plan_as_map);
const Implement<prim::Dequantize> dequantize(plan_as_map);

}  // namespace
}  // namespace moxie::cpu

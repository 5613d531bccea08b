// Random numbers, from the CPU's streams: a key gives the same numbers on either.
#include "backend/cuda/kernels/launches.h"
#include "backend/sampling.h"

namespace moxie::cuda {
namespace {

// Passes a Stream, and then the result and its size.
Call call_with_stream(std::string_view file, KernelPlan& plan, int64_t stream_offset) {
  plan.inputs[0] = Layout::row_major(plan.inputs[0]);
  return Call(file).pass(Address::input(0), stream_offset, Address::output(),
                         plan.outputs[0].shape.count());
}

void plan_random(const prim::Random& random, KernelPlan& plan, Gpu& gpu) {
  const DType dtype = plan.outputs[0].dtype;
  const DType real = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  const bool is_normal = random.distribution == prim::Random::Distribution::kNormal;
  // More digits than a narrow type has could round up to 1.
  const int digits = real == DType::kFloat64            ? 53
                     : is_normal || size_of(dtype) >= 4 ? 24
                     : dtype == DType::kFloat16         ? 11
                                                        : 8;
  Call call = call_with_stream("random.cuh", plan, random.stream_offset);
  call.type("T", real).type("To", dtype).constant("kDigits", digits);
  Launches::start(plan, gpu, "random")
      .add(call.constant("kIsNormal", is_normal),
           grid_of(ceil_div(plan.outputs[0].shape.count(), 16 / size_of(real))));
}

void plan_integer(const prim::RandomInteger& random, KernelPlan& plan, Gpu& gpu) {
  Call call = call_with_stream("random_integer.cuh", plan, random.stream_offset);
  Launches::start(plan, gpu, "sample")
      .add(call.pass(random.low, random.high), grid_of(plan.outputs[0].shape.count()));
}

void plan_rejection(const prim::RejectionSample& random, KernelPlan& plan, Gpu& gpu) {
  plan.inputs[1] = Layout::row_major(plan.inputs[1]);
  Call call = call_with_stream("rejection.cuh", plan, random.stream_offset);
  call.constant("kIsGamma", random.distribution == prim::RejectionSample::Distribution::kGamma);
  Launches::start(plan, gpu, "sample")
      .add(call.pass(Address::input(1)), grid_of(plan.outputs[0].shape.count()));
}

const Implement<prim::Random> random(plan_random);
const Implement<prim::RandomInteger> integer(plan_integer);
const Implement<prim::RejectionSample> rejection(plan_rejection);

}  // namespace
}  // namespace moxie::cuda

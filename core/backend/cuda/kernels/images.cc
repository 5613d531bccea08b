// The kernels that read images between their pixels: resizing, and sampling at given places.
#include <cmath>

#include "backend/cpu/resample_filter.h"
#include "backend/cuda/kernels/map.h"
#include "backend/regions.h"

namespace moxie::cuda {
namespace {

// Passes a Filter.
void pass_filter(Launches& launches, Call& call, const cpu::Filter<double>& filter,
                 int64_t stride) {
  std::vector<int64_t> runs;
  int64_t start = 0;
  for (const auto& [first, count] : filter.runs) {
    runs.insert(runs.end(), {first, count, start});
    start += count;
  }
  call.pass(launches.keep(std::as_bytes(std::span(runs))),
            launches.keep(std::as_bytes(std::span(filter.weights))), stride);
}

void plan_resize(const prim::Resize& resize, KernelPlan& plan, Gpu& gpu) {
  const Layout& from = plan.inputs[0];
  Layout& to = plan.outputs[0];
  if (!plan.prefer_row_major) to = Layout::dense(to, from.order());
  const Layout operands[] = {Layout::strided(to, {from.strides[0], from.strides[1], 0, 0}),
                             Layout::strided(to, {0, 0, 1, 0}), Layout::strided(to, {0, 0, 0, 1})};
  const cpu::Filters<double> filters(resize, from.shape.from(2), to.shape.from(2));
  Launches& launches = Launches::start(plan, gpu, "resize");
  Call call("resize.cuh");
  call.index_type(std::max(Walk(std::span(&from, 1), from.order()).reach(), to.shape.count()));
  call.type("From", from.dtype).type("To", to.dtype);
  call.type("T", compute_type(to.dtype, DType::kFloat32))
      .pass(Address::input(0), Address::output());
  pass_filter(launches, call, filters.vertical, from.strides[2]);
  pass_filter(launches, call, filters.horizontal, from.strides[3]);
  Walk(operands, to.order()).pass_to(call, "Positions");
  launches.add(call, grid_of(to.shape.count()));
}

// Passes Places, with room for `fields` vectors of numbers.
Call call_at_places(std::string_view file, KernelPlan& plan, const Shape& images, int fields) {
  for (Layout& input : plan.inputs) input = Layout::row_major(input);
  Call call(file);
  call.type("T", plan.inputs[0].dtype).constant("kFields", fields);
  call.pass(images[0], images[1], images[2], images[3], plan.inputs[1].shape[0], Address::input(1));
  for (int i = 0; i < fields; ++i) call.pass(Address::input(2 + i));
  return call.pass(Address::input(0), Address::output());
}

void plan_interpolate(const prim::Interpolate& interpolate, KernelPlan& plan, Gpu& gpu) {
  using prim::Border;
  const Layout& result = plan.outputs[0];
  const Shape images = interpolate.is_adjoint ? result.shape : plan.inputs[0].shape;
  Call call = call_at_places("interpolate.cuh", plan, images, std::ssize(plan.inputs) - 2);
  const Border border = interpolate.border;
  for (const int axis : {1, 2}) {
    const auto end = static_cast<double>(images[axis]);
    const double least = border == Border::kZeros        ? std::nextafter(-1.0, 0)
                         : border == Border::kRepeatOne  ? -1
                         : border == Border::kRepeatHalf ? -0.5
                                                         : 0;
    const double most = border == Border::kRepeatOne    ? end
                        : border == Border::kRepeatHalf ? end - 0.5
                                                        : std::nextafter(end, 0);
    call.pass(images[axis] - 1, images.from(axis + 1).product(), border != Border::kZeros,
              axis == 1 ? interpolate.by_y : interpolate.by_x, least, most);
  }
  call.constant("kIsAdjoint", interpolate.is_adjoint);
  Launches& launches =
      Launches::start(plan, gpu, interpolate.is_adjoint ? "interpolate adjoint" : "interpolate");
  if (interpolate.is_adjoint) add_fill(launches, 0, result, Address::output());
  launches.add(call, grid_of(result.shape[0] * images[3]));
}

void plan_box_maximum(const prim::BoxMaximum&, KernelPlan& plan, Gpu& gpu) {
  Call call = call_at_places("box_maximum.cuh", plan, plan.inputs[0].shape, 4);
  Launches::start(plan, gpu, "box maximum")
      .add(call.pass(Address::output(1)), grid_of(plan.outputs[0].shape.count()));
}

const Implement<prim::Resize> resize(plan_resize);
const Implement<prim::Interpolate> interpolate(plan_interpolate);
const Implement<prim::BoxMaximum> box_maximum(plan_box_maximum);

}  // namespace
}  // namespace moxie::cuda

// Sliding windows: the poolings that cuDNN declines, and unfolding. A thread makes one element, or
// one vector of channels, by looking through the windows that concern it.
#include <numeric>

#include "backend/cuda/kernels/walk.h"
#include "backend/patches.h"
#include "backend/pool_selection.h"

namespace moxie::cuda {
namespace {

// Passes a Geometry. `windows` has an element for each position of the window on `data`, and the
// threads walk over `result`.
void pass_geometry(Call& call, const prim::Window& window, const Layout& data,
                   const Layout& windows, const Layout& result, int64_t width) {
  const int missing = 3 - window.rank();
  int64_t reach = std::max(data.shape.count(), windows.shape.count());
  std::vector<Layout> operands;
  for (const Layout* layout : {&data, &windows}) {
    Dims strides = Dims::filled(result.shape.rank(), 0);
    std::copy_n(layout->strides.begin(), 2, strides.begin());
    operands.push_back(Layout::strided(result, strides));
  }
  for (int axis = -missing; axis < window.rank(); ++axis) {
    Dims strides = Dims::filled(result.shape.rank(), 0);
    if (axis < 0) {
      call.pass(1, 0, 1, 0, 1, 1, 0, Divisor{1});
    } else {
      strides[axis + 2] = 1;
      call.pass(data.shape[axis + 2], data.strides[axis + 2], windows.shape[axis + 2],
                windows.strides[axis + 2], window.kernel[axis], window.dilation[axis],
                window.pad[axis], Divisor{window.stride[axis]});
      reach = std::max({reach, window.span(axis), data.shape[axis + 2] + window.pad[axis],
                        checked_multiply(windows.shape[axis + 2], window.stride[axis])});
    }
    operands.push_back(Layout::strided(result, strides));
  }
  // Room for a sum of these bounds.
  call.index_type(std::min<int64_t>(reach, INT32_MAX) * 2).constant("kWidth", width);
  Walk(operands, result.order()).pass_to(call, "Positions");
}

// `data` and `windows` refer to operands of the plan, and so follow the changes to those.
void plan_pooling(std::string_view file, std::string name, const prim::Window& window,
                  prim::PoolKind kind, const Layout& data, const Layout& windows, KernelPlan& plan,
                  Gpu& gpu) {
  Layout& result = plan.outputs[0];
  const Layout& model = plan.inputs[plan.inputs.size() / 2];  // the data, where that is given
  Dims order = Dims::range(result.shape.rank());
  if (model == Layout::channels_last(model) && !(plan.prefer_row_major && model.is_row_major())) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  result = Layout::dense(result, order);
  for (Layout& input : plan.inputs) input = Layout::dense({input.shape, result.dtype}, order);
  const int64_t count = result.shape.count();
  const bool has_vectors = data.shape.count() > kFewElements && order.back() == 1;
  const int64_t width = has_vectors ? std::gcd(result.shape[1], widest_vector(result.dtype)) : 1;

  Call call(file);
  call.type("E", result.dtype).type("T", compute_type(result.dtype, DType::kFloat32));
  call.constant("kIsMaximum", kind == prim::PoolKind::kMaximum);
  for (int i = 0; i < 3; ++i) call.pass(Address::input(i < std::ssize(plan.inputs) ? i : 0));
  call.pass(Address::output(), kind == prim::PoolKind::kMeanOfData,
            kind == prim::PoolKind::kMeanOfPadded);
  pass_geometry(call, window, data, windows, result, width);
  Launches::start(plan, gpu, std::move(name)).add(call, grid_of(count / width));
}

void plan_pool(const prim::Pool& pool, KernelPlan& plan, Gpu& gpu) {
  plan_pooling("pool.cuh", "pool", pool.window, pool.kind, plan.inputs[0], plan.outputs[0], plan,
               gpu);
}

void plan_pool_gradient(const prim::PoolGradient& pool, KernelPlan& plan, Gpu& gpu) {
  plan_pooling("pool_gradient.cuh", "pool gradient", pool.window, pool.kind, plan.outputs[0],
               plan.inputs[0], plan, gpu);
}

void plan_pool_selection(const prim::PoolSelection& pool, KernelPlan& plan, Gpu& gpu) {
  plan_pooling("pool_selection.cuh", "pool selection", pool.window, prim::PoolKind::kMaximum,
               plan.inputs[0], plan.outputs[0], plan, gpu);
}

void plan_unfold(const prim::Unfold& unfold, KernelPlan& plan, Gpu& gpu) {
  plan.inputs[0] = Layout::row_major(plan.inputs[0]);
  const Layout& data = unfold.is_adjoint ? plan.outputs[0] : plan.inputs[0];
  Layout windows = unfold.is_adjoint ? plan.inputs[0] : plan.outputs[0];
  const int64_t positions = windows.shape.from(2).product();
  const int64_t taps = unfold.window.kernel.product();
  Layout threads = unfold.is_adjoint ? data : windows;
  threads.shape[1] = data.shape[1];
  threads = Layout::row_major(threads);
  windows.strides[1] = taps * positions;

  Call call("unfold.cuh");
  call.type("From", plan.inputs[0].dtype).type("To", plan.outputs[0].dtype);
  call.type("T", compute_type(data.dtype)).constant("kFolds", unfold.is_adjoint);
  call.pass(Address::input(0), Address::output(), positions);
  pass_geometry(call, unfold.window, data, windows, threads, 1);
  Launches::start(plan, gpu, unfold.is_adjoint ? "fold" : "unfold")
      .add(call, grid_of(threads.shape.count()));
}

const Implement<prim::Pool> pool(plan_pool);
const Implement<prim::PoolGradient> pool_gradient(plan_pool_gradient);
const Implement<prim::PoolSelection> pool_selection(plan_pool_selection);
const Implement<prim::Unfold> unfold(plan_unfold);

}  // namespace
}  // namespace moxie::cuda

#include "backend/cpu/dnnl/runtime.h"
#include "backend/cpu/linear.h"

namespace moxie::cpu {
namespace {

// Leading axes become one, since oneDNN has a lower limit on rank than we do.
Layout as_batch(const Layout& layout) {
  const int rank = layout.shape.rank();
  if (rank == 2) return layout;
  Shape shape{layout.shape.slice(0, rank - 2).product()};
  shape.append(layout.shape.from(rank - 2));
  return *layout.reshaped(shape);
}

}  // namespace

bool plan_dnnl_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  using onednn::describe;
  const Layout output = as_batch(plan.outputs[0]);
  const dnnl::memory::desc weights = describe(as_batch(plan.inputs[1]));
  const bool packs =
      plan.is_stable[1] && output.shape.rank() == 2 && output.shape[0] >= kSideThatRepaysPacking;
  const dnnl::matmul::primitive_desc descriptor(
      onednn::engine(), describe(as_batch(plan.inputs[0])),
      packs ? onednn::any_format(plan.inputs[1]) : weights,
      matmul.epilogue.bias ? describe(Layout::row_major({{1, output.shape[1]}, output.dtype}))
                           : dnnl::memory::desc(),
      describe(output), onednn::attributes(matmul.epilogue), true);
  if (!onednn::is_fast(descriptor)) return false;
  lay_out_epilogue(matmul.epilogue, plan);
  if (packs) onednn::pack_weights(plan, weights, descriptor.weights_desc());
  onednn::use_call(
      plan, "matmul", descriptor,
      {{DNNL_ARG_SRC, 0}, {DNNL_ARG_WEIGHTS, 1}, {DNNL_ARG_DST, onednn::Call::kOutput}},
      matmul.epilogue);
  return true;
}

}  // namespace moxie::cpu

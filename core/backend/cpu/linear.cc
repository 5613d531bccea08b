// Picks the implementation of each matrix product and convolution.
#include "backend/cpu/linear.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/cpu_backend.h"

namespace moxie::cpu {
namespace {

using Pass = ConvolutionProblem::Pass;

bool stays_narrow(const KernelPlan& plan) {
  return plan.outputs[0].dtype == DType::kBFloat16 && multiplies_bfloat16();
}

void plan_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  const int rank = plan.outputs[0].shape.rank();
  Dims transposed = Dims::range(rank);
  std::swap(transposed[rank - 1], transposed[rank - 2]);
  for (int i = 0; i < std::ssize(plan.inputs); ++i) {
    Layout& input = plan.inputs[i];
    if (i >= 2 || input != Layout::dense(input, transposed)) input = Layout::row_major(input);
  }
  if (stays_narrow(plan) && (plan_bfloat16_matmul(matmul, plan) || plan_dnnl_matmul(matmul, plan)))
    return;
  if (compute_in_floating_point(plan) == DType::kFloat32) {
    for (const auto planner : {plan_dot_products, plan_own_matmul, plan_dnnl_matmul}) {
      if (planner(matmul, plan)) return;
    }
  }
  plan_plain_matmul(matmul, plan);
}

// The tuned kernels may count in 32 bits, store the padding, and expect data under every window.
bool is_ordinary(const ConvolutionProblem& problem) {
  const prim::Window& window = problem.window;
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t reasonable = std::max<int64_t>(problem.data[axis + 2], 64);
    if (std::max({window.stride[axis], window.dilation[axis], window.pad[axis]}) > reasonable ||
        window.pad[axis] >= window.span(axis)) {
      return false;
    }
  }
  return true;
}

void plan_problem(const ConvolutionProblem& problem, KernelPlan& plan) {
  if (stays_narrow(plan) && is_ordinary(problem)) {
    for (const auto planner :
         {plan_bfloat16_convolution, plan_bfloat16_weight_gradient, plan_dnnl_convolution}) {
      if (planner(problem, plan)) return;
    }
  }
  if (compute_in_floating_point(plan) == DType::kFloat32 && is_ordinary(problem)) {
    for (const auto planner :
         {plan_winograd_convolution, plan_winograd_weight_gradient, plan_direct_convolution,
          plan_direct_gradient, plan_depthwise_convolution, plan_dnnl_convolution}) {
      if (planner(problem, plan)) return;
    }
  }
  plan_plain_convolution(problem, plan);
}

void plan_forward(const prim::Convolution& p, KernelPlan& plan) {
  plan_problem({Pass::kForward, p.window, p.groups, plan.inputs[0].shape, plan.inputs[1].shape,
                plan.outputs[0].shape, p.epilogue},
               plan);
}

void plan_data_gradient(const prim::ConvolutionDataGradient& p, KernelPlan& plan) {
  plan_problem({Pass::kDataGradient, p.window, p.groups, plan.outputs[0].shape,
                plan.inputs[1].shape, plan.inputs[0].shape},
               plan);
}

void plan_weight_gradient(const prim::ConvolutionWeightGradient& p, KernelPlan& plan) {
  plan_problem({Pass::kWeightGradient, p.window, p.groups, plan.inputs[0].shape,
                plan.outputs[0].shape, plan.inputs[1].shape},
               plan);
}

const Implement<prim::Matmul> matmul(plan_matmul);
const Implement<prim::Convolution> forward(plan_forward);
const Implement<prim::ConvolutionDataGradient> data_gradient(plan_data_gradient);
const Implement<prim::ConvolutionWeightGradient> weight_gradient(plan_weight_gradient);

}  // namespace

void use_channels_last(const prim::Epilogue& epilogue, KernelPlan& plan) {
  plan.inputs[0] = Layout::channels_last(plan.inputs[0]);
  plan.inputs[1] = Layout::row_major(plan.inputs[1]);
  plan.outputs[0] = Layout::channels_last(plan.outputs[0]);
  lay_out_epilogue(epilogue, plan);
}

Shape pad_data(const ConvolutionProblem& problem, KernelPlan& plan, int64_t channel_multiple,
               double value) {
  Shape padded = problem.data;
  padded[1] = round_up(padded[1], channel_multiple);
  prim::Region inside{{0, 0}, Dims::filled(padded.rank(), 1)};
  for (int axis = 0; axis < problem.window.rank(); ++axis) {
    padded[axis + 2] += 2 * problem.window.pad[axis];
    inside.begin.push_back(problem.window.pad[axis]);
  }
  const Layout layout = Layout::channels_last({padded, plan.inputs[0].dtype});
  if (padded == problem.data) {
    plan.inputs[0] = layout;
  } else {
    plan.packings.push_back({0,
                             {make_embedding(plan.inputs[0], inside, layout, value), layout.bytes(),
                              fmt::format("{} padded with {}", layout, value)}});
  }
  return padded;
}

bool suits_winograd(const ConvolutionProblem& problem) {
  // With fewer channels the transforms cost more than the products save. The data transform also
  // needs one whole vector of them.
  constexpr int64_t kFewestChannels = 16;
  const auto& [kernel, stride, dilation, pad] = problem.window;
  return problem.groups == 1 && (kernel == Dims{3, 3} || kernel == Dims{5, 5}) &&
         stride == Dims{1, 1} && dilation == Dims{1, 1} &&
         std::min(problem.data[1], problem.output[1]) >= kFewestChannels &&
         std::min(problem.output[2], problem.output[3]) >= 4;
}

void lay_out_epilogue(const prim::Epilogue& epilogue, KernelPlan& plan) {
  if (epilogue.bias) plan.inputs[2] = Layout::row_major(plan.inputs[2]);
  if (!epilogue.residual) return;
  plan.inputs[epilogue.residual_input()] = plan.outputs[0];
  plan.in_place.emplace_back(epilogue.residual_input(), 0);
}

}  // namespace moxie::cpu

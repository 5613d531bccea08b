// Convolutions by oneDNN, on channels-last activations and blocked weights.
#include "backend/cpu/dnnl/runtime.h"
#include "backend/cpu/linear.h"
#include "storage/buffer.h"

namespace moxie::cpu {
namespace {

using dnnl::memory;
using onednn::Call;
using Pass = ConvolutionProblem::Pass;

constexpr dnnl::algorithm kDirect = dnnl::algorithm::convolution_direct;

memory::desc describe_channels_last(const Shape& shape, DType dtype) {
  using Tag = memory::format_tag;
  const Tag tag = shape.rank() == 3 ? Tag::nwc : shape.rank() == 4 ? Tag::nhwc : Tag::ndhwc;
  return {{shape.begin(), shape.end()}, onednn::data_type(dtype), tag};
}

// The problem in oneDNN's terms.
struct Description {
  Description(const ConvolutionProblem& problem, DType dtype)
      : data(describe_channels_last(problem.data, dtype)),
        output(describe_channels_last(problem.output, dtype)) {
    Shape shape = problem.weights;
    if (problem.groups > 1) {
      shape[0] /= problem.groups;
      shape.insert(0, problem.groups);
    }
    given_weights = onednn::describe(Layout::row_major({shape, dtype}));
    weights = onednn::any_format({shape, dtype});
    if (problem.epilogue.bias)
      bias = onednn::describe(Layout::row_major({{problem.output[1]}, dtype}));
    for (int axis = 0; axis < problem.window.rank(); ++axis) {
      strides.push_back(problem.window.stride[axis]);
      gaps.push_back(problem.window.dilation[axis] - 1);
      pad.push_back(problem.window.pad[axis]);
    }
  }

  dnnl::convolution_forward::primitive_desc forward(dnnl::prop_kind kind,
                                                    const prim::Epilogue& epilogue = {}) const {
    return {onednn::engine(),
            kind,
            kDirect,
            data,
            weights,
            bias,
            output,
            strides,
            gaps,
            pad,
            pad,
            onednn::attributes(epilogue),
            true};
  }

  // The descriptor of either gradient; empty if there is none.
  template <class Gradient>
  typename Gradient::primitive_desc backward() const {
    const auto hint = forward(dnnl::prop_kind::forward_training);
    if (!hint) return {};
    return {onednn::engine(),     kDirect, data, weights, output, strides, gaps, pad, pad, hint,
            onednn::attributes(), true};
  }

  memory::desc data, output, given_weights, weights, bias;
  memory::dims strides, gaps, pad;
};

// Computes the gradient in the blocked format, and then unpacks it.
class WeightGradientKernel final : public Kernel {
 public:
  WeightGradientKernel(const dnnl::convolution_backward_weights::primitive_desc& descriptor,
                       const memory::desc& result)
      : compute_(
            descriptor,
            {{DNNL_ARG_SRC, 0}, {DNNL_ARG_DIFF_DST, 1}, {DNNL_ARG_DIFF_WEIGHTS, Call::kOutput}}),
        unpack_(onednn::reorder(descriptor.diff_weights_desc(), result)),
        blocked_bytes_(round_up(descriptor.diff_weights_desc().get_size(), kBufferAlignment)) {}

  void run(const KernelArguments& arguments) const override {
    std::byte* const blocked = arguments.scratch;
    compute_.run(arguments.inputs, blocked, blocked + blocked_bytes_);
    unpack_.run(&blocked, arguments.outputs[0], blocked + blocked_bytes_);
  }
  std::string name() const override {
    return fmt::format("convolution weight gradient ({})", compute_.implementation());
  }
  int64_t scratch_bytes() const override {
    return blocked_bytes_ + std::max(compute_.scratch_bytes(), unpack_.scratch_bytes());
  }

 private:
  Call compute_;
  Call unpack_;
  int64_t blocked_bytes_;
};

// oneDNN's weight gradient is wrong for a strided 1x1 window over less than a vector of channels.
bool is_narrow_and_subsampled(const ConvolutionProblem& problem) {
  constexpr int64_t kWidestVector = 16;
  bool strided = false;
  for (int axis = 0; axis < problem.window.rank(); ++axis) {
    if (problem.window.span(axis) > 1) return false;
    strided |= problem.window.stride[axis] > 1;
  }
  return strided && problem.weights[1] < kWidestVector;
}

}  // namespace

bool plan_dnnl_convolution(const ConvolutionProblem& problem, KernelPlan& plan) {
  const Description description(problem, plan.outputs[0].dtype);
  if (problem.pass == Pass::kForward) {
    const auto descriptor =
        description.forward(dnnl::prop_kind::forward_inference, problem.epilogue);
    if (!onednn::is_fast(descriptor)) return false;
    use_channels_last(problem.epilogue, plan);
    onednn::pack_weights(plan, description.given_weights, descriptor.weights_desc());
    onednn::use_call(plan, "convolution", descriptor,
                     {{DNNL_ARG_SRC, 0}, {DNNL_ARG_WEIGHTS, 1}, {DNNL_ARG_DST, Call::kOutput}},
                     problem.epilogue);
  } else if (problem.pass == Pass::kDataGradient) {
    const auto descriptor = description.backward<dnnl::convolution_backward_data>();
    if (!onednn::is_fast(descriptor)) return false;
    use_channels_last(problem.epilogue, plan);
    onednn::pack_weights(plan, description.given_weights, descriptor.weights_desc());
    onednn::use_call(
        plan, "convolution data gradient", descriptor,
        {{DNNL_ARG_DIFF_DST, 0}, {DNNL_ARG_WEIGHTS, 1}, {DNNL_ARG_DIFF_SRC, Call::kOutput}});
  } else {
    if (is_narrow_and_subsampled(problem)) return false;
    const auto descriptor = description.backward<dnnl::convolution_backward_weights>();
    if (!onednn::is_fast(descriptor)) return false;
    for (Layout& input : plan.inputs) input = Layout::channels_last(input);
    plan.kernel = std::make_shared<WeightGradientKernel>(descriptor, description.given_weights);
  }
  return true;
}

}  // namespace moxie::cpu

#include "backend/cpu/dnnl/runtime.h"

#include <fmt/ranges.h>
#include <oneapi/dnnl/dnnl_threadpool.hpp>

#include "backend/cpu/copy.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/settings.h"

namespace moxie::cpu::onednn {
namespace {

using dnnl::memory;

struct CpuEngine : dnnl::engine {
  CpuEngine() : dnnl::engine(kind::cpu, 0) {}
};

class Team final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit Team(int threads) : threads_(threads) {}
  int get_num_threads() const override { return threads_; }
  bool get_in_parallel() const override { return is_running_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    if (is_running_) {
      for (int i = 0; i < count; ++i) task(i, count);
      return;
    }
    is_running_ = true;
    parallel_tasks(count, [&](int i) { task(i, count); });
    is_running_ = false;
  }

 private:
  int threads_;
  bool is_running_ = false;
};

class CallKernel final : public Kernel {
 public:
  CallKernel(std::string_view what, Call call) : what_(what), call_(std::move(call)) {}

  void add_residual(int input, const Layout& layout) {
    residual_ = input;
    copy_residual_ = make_copy(layout, layout);
  }

  void run(const KernelArguments& arguments) const override {
    if (copy_residual_ && arguments.inputs[residual_] != arguments.outputs[0]) {
      copy_residual_->run({arguments.inputs + residual_, arguments.outputs, nullptr});
    }
    call_.run(arguments.inputs, arguments.outputs[0], arguments.scratch);
  }
  std::string name() const override {
    return fmt::format("{} ({})", what_, call_.implementation());
  }
  int64_t scratch_bytes() const override { return call_.scratch_bytes(); }

 private:
  std::string what_;
  Call call_;
  int residual_ = 0;
  KernelPtr copy_residual_;
};

}  // namespace

const dnnl::engine& engine() {
  dnnl_threadpool_interop_set_max_concurrency(thread_count());
  return immortal<CpuEngine>();
}

memory::data_type data_type(DType dtype) {
  return dtype == DType::kBFloat16 ? memory::data_type::bf16 : memory::data_type::f32;
}

memory::desc describe(const Layout& layout) {
  // oneDNN recognizes a format only if axes of extent 1 have the strides that it would give them.
  const Dims order = layout.is_row_major() ? Dims::range(layout.shape.rank()) : layout.order();
  memory::dims strides(order.size());
  int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= layout.shape[order[i]];
  }
  return {{layout.shape.begin(), layout.shape.end()}, data_type(layout.dtype), strides};
}

memory::desc any_format(const TensorType& type) {
  return {{type.shape.begin(), type.shape.end()}, data_type(type.dtype), memory::format_tag::any};
}

dnnl::primitive_attr attributes(const prim::Epilogue& epilogue) {
  using Activation = prim::Epilogue::Activation;
  dnnl::post_ops steps;
  if (epilogue.residual) steps.append_sum();
  if (epilogue.activation != Activation::kNone) {
    steps.append_eltwise(epilogue.activation == Activation::kClip ? dnnl::algorithm::eltwise_clip
                                                                  : dnnl::algorithm::eltwise_relu,
                         static_cast<float>(epilogue.alpha), static_cast<float>(epilogue.beta));
  }
  dnnl::primitive_attr result;
  result.set_post_ops(steps);
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return result;
}

bool is_fast(const dnnl::primitive_desc_base& descriptor) {
  return descriptor.get(true) && !std::string_view(descriptor.impl_info_str()).starts_with("ref");
}

Call::Call(const dnnl::primitive_desc_base& descriptor, const std::vector<Argument>& arguments)
    : primitive_(descriptor.get()),
      scratch_(descriptor.scratchpad_desc()),
      implementation_(descriptor.impl_info_str()),
      threads_(thread_count()) {
  for (const Argument& argument : arguments) {
    arguments_.emplace_back(argument, descriptor.query_md(dnnl::query::exec_arg_md, argument.id));
  }
}

void Call::run(const std::byte* const* inputs, std::byte* output, std::byte* scratch) const {
  const dnnl::engine& cpu = immortal<CpuEngine>();
  Team team(threads_);
  const dnnl::stream stream = dnnl::threadpool_interop::make_stream(cpu, &team);
  std::unordered_map<int, memory> operands;
  for (const auto& [argument, format] : arguments_) {
    void* data =
        argument.operand == kOutput ? output : const_cast<std::byte*>(inputs[argument.operand]);
    operands.emplace(argument.id, memory(format, cpu, data));
  }
  if (scratch_bytes() > 0) operands.emplace(DNNL_ARG_SCRATCHPAD, memory(scratch_, cpu, scratch));
  primitive_.execute(stream, operands);
}

Call reorder(const memory::desc& from, const memory::desc& to) {
  return {dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes()),
          {{DNNL_ARG_FROM, 0}, {DNNL_ARG_TO, Call::kOutput}}};
}

void use_call(KernelPlan& plan, std::string_view what, const dnnl::primitive_desc_base& descriptor,
              std::vector<Call::Argument> arguments, const prim::Epilogue& epilogue) {
  if (epilogue.bias) arguments.push_back({DNNL_ARG_BIAS, 2});
  const auto kernel = std::make_shared<CallKernel>(what, Call(descriptor, arguments));
  if (epilogue.residual) kernel->add_residual(epilogue.residual_input(), plan.outputs[0]);
  plan.kernel = kernel;
}

void pack_weights(KernelPlan& plan, const memory::desc& given, const memory::desc& wanted) {
  if (given == wanted) return;
  const std::string format =
      fmt::format("oneDNN {} by {} in blocks {} of axes {}", wanted.get_padded_dims(),
                  wanted.get_strides(), wanted.get_inner_blks(), wanted.get_inner_idxs());
  plan.packings.push_back({1,
                           {std::make_shared<CallKernel>("pack weights", reorder(given, wanted)),
                            static_cast<int64_t>(wanted.get_size()), format}});
}

}  // namespace moxie::cpu::onednn

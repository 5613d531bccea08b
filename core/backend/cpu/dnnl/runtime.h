// Running oneDNN's primitives on our memory and our threads.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <optional>
#include <vector>

#include "backend/backend.h"

namespace moxie::cpu::onednn {

// Also sets how many threads the primitives that this thread creates next will plan for.
const dnnl::engine& engine();

// For float32 and bfloat16.
dnnl::memory::data_type data_type(DType dtype);
// A dense layout; and the same type in whatever format a primitive likes best.
dnnl::memory::desc describe(const Layout& layout);
dnnl::memory::desc any_format(const TensorType& type);

// With scratch space from us. A residual is whatever the output holds when the primitive starts.
dnnl::primitive_attr attributes(const prim::Epilogue& epilogue = {});

// False if there is no implementation, or only the slow reference one.
bool is_fast(const dnnl::primitive_desc_base& descriptor);

// A primitive, and which of a kernel's operands it takes.
class Call {
 public:
  struct Argument {
    int id;       // DNNL_ARG_*
    int operand;  // an input's index, or kOutput
  };
  static constexpr int kOutput = -1;

  Call(const dnnl::primitive_desc_base& descriptor, const std::vector<Argument>& arguments);

  void run(const std::byte* const* inputs, std::byte* output, std::byte* scratch) const;
  int64_t scratch_bytes() const { return static_cast<int64_t>(scratch_.get_size()); }
  const std::string& implementation() const { return implementation_; }

 private:
  dnnl::primitive primitive_;
  std::vector<std::pair<Argument, dnnl::memory::desc>> arguments_;
  dnnl::memory::desc scratch_;
  std::string implementation_;
  int threads_;
};

Call reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to);

// Completes a plan with the kernel that makes a call. It adds the epilogue's operands to
// `arguments`.
void use_call(KernelPlan& plan, std::string_view what, const dnnl::primitive_desc_base& descriptor,
              std::vector<Call::Argument> arguments, const prim::Epilogue& epilogue = {});

// Has input 1, which is `given`, packed for the primitive if that wants another format.
void pack_weights(KernelPlan& plan, const dnnl::memory::desc& given,
                  const dnnl::memory::desc& wanted);

}  // namespace moxie::cpu::onednn

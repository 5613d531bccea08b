#pragma once

#include <mxnet-cpp/symbol.h>

namespace mxnet {
namespace cpp {

/// A symbol that is bound to arrays.
class Executor {
 public:
  Executor(const Symbol& symbol, Context context, const std::vector<NDArray>& arg_arrays,
           const std::vector<NDArray>& grad_arrays, const std::vector<OpReqType>& grad_reqs,
           const std::vector<NDArray>& aux_arrays,
           const std::map<std::string, Context>& group_to_ctx = {}, Executor* shared_exec = nullptr)
      : arg_arrays(arg_arrays), grad_arrays(grad_arrays), aux_arrays(aux_arrays), symbol_(symbol) {
    const size_t count = arg_arrays.size();
    if (grad_reqs.size() < count && !(grad_reqs.empty() && grad_arrays.empty())) {
      moxie_detail::fail("expected ", count, " gradient requests, found ", grad_reqs.size());
    }
    std::vector<mx_uint> requests(grad_reqs.begin(), grad_reqs.end());
    auto gradients = moxie_detail::handles_of(grad_arrays);
    requests.resize(count, kNullOp);
    gradients.resize(count);
    for (size_t i = 0; i < count; ++i) {
      if (requests[i] == kNullOp) gradients[i] = nullptr;
    }
    using Groups = moxie_detail::Columns<int>;
    Groups types(group_to_ctx, [](const Context& group) { return group.GetDeviceType(); });
    Groups ids(group_to_ctx, [](const Context& group) { return group.GetDeviceId(); });
    handle_ = Handle(moxie_detail::ask<ExecutorHandle>(
        MXExecutorBindEX, symbol.handle(), context.GetDeviceType(), context.GetDeviceId(),
        types.size, types.keys.data(), types.values.data(), ids.values.data(),
        static_cast<mx_uint>(count), moxie_detail::handles_of(arg_arrays).data(), gradients.data(),
        requests.data(), static_cast<mx_uint>(aux_arrays.size()),
        moxie_detail::handles_of(aux_arrays).data(),
        shared_exec ? shared_exec->handle_.handle() : nullptr));
    fetch_outputs();
  }
  explicit Executor(const ExecutorHandle& handle) : handle_(handle) { fetch_outputs(); }
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  void Forward(bool is_train) {
    moxie_detail::check(MXExecutorForward(handle_.handle(), is_train));
  }
  /// Takes a gradient for each output, or none if the symbol ends in a loss.
  void Backward(const std::vector<NDArray>& head_grads = {}) {
    moxie_detail::check(MXExecutorBackward(handle_.handle(),
                                           static_cast<mx_uint>(head_grads.size()),
                                           moxie_detail::handles_of(head_grads).data()));
  }
  std::string DebugStr() const {
    return moxie_detail::ask<const char*>(MXExecutorPrint, handle_.handle());
  }

  std::map<std::string, NDArray> arg_dict() const { return by_argument(arg_arrays); }
  std::map<std::string, NDArray> grad_dict() const { return by_argument(grad_arrays); }
  std::map<std::string, NDArray> aux_dict() const {
    return moxie_detail::by_name(symbol_.ListAuxiliaryStates(), aux_arrays);
  }

  std::vector<NDArray> arg_arrays;
  std::vector<NDArray> grad_arrays;
  std::vector<NDArray> aux_arrays;
  /// Every forward pass writes to these same arrays.
  std::vector<NDArray> outputs;

 private:
  friend class Monitor;
  using Handle = ::moxie::ownership::Handle<ExecutorHandle, MXExecutorFree>;

  void fetch_outputs() {
    mx_uint count = 0;
    const auto all = moxie_detail::ask<NDArrayHandle*>(MXExecutorOutputs, handle_.handle(), &count);
    outputs = moxie_detail::adopt<NDArray>(all, count);
  }
  std::map<std::string, NDArray> by_argument(std::vector<NDArray> arrays) const {
    const std::vector<std::string> names = symbol_.ListArguments();
    arrays.resize(names.size());
    return moxie_detail::by_name(names, arrays);
  }

  Symbol symbol_;
  std::shared_ptr<void> monitor_;  // what the monitor's callback uses, which may outlive it
  Handle handle_;
};

inline Executor* Symbol::Bind(const Context& context, const std::vector<NDArray>& arg_arrays,
                              const std::vector<NDArray>& grad_arrays,
                              const std::vector<OpReqType>& grad_reqs,
                              const std::vector<NDArray>& aux_arrays,
                              const std::map<std::string, Context>& group_to_ctx,
                              Executor* shared_exec) const {
  return new Executor(*this, context, arg_arrays, grad_arrays, grad_reqs, aux_arrays, group_to_ctx,
                      shared_exec);
}

inline Executor* Symbol::SimpleBind(const Context& context, const Arrays& args_map,
                                    const Arrays& arg_grad_store, const Requests& grad_req_type,
                                    const Arrays& aux_map) const {
  std::vector<NDArray> arguments, gradients, states;
  std::vector<OpReqType> requests;
  InferExecutorArrays(context, &arguments, &gradients, &requests, &states, args_map, arg_grad_store,
                      grad_req_type, aux_map);
  return Bind(context, arguments, gradients, requests, states);
}

}  // namespace cpp
}  // namespace mxnet

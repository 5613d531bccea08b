#include "autograd/cached_op.h"

#include "callbacks.h"
#include "invocation.h"
#include "mxnet/c_api.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct CachedOpObject : autograd::CachedOp {
  static constexpr std::string_view kKind = "a cached operator";
  using CachedOp::CachedOp;
};

void create(SymbolHandle symbol, CachedOpHandle* out) {
  return_handle(out, std::make_shared<CachedOpObject>(snapshot_of(symbol)));
}

void invoke_cached(CachedOpHandle handle, int input_count, NDArrayHandle* inputs, int* output_count,
                   NDArrayHandle** outputs) {
  const auto cached = object_of<CachedOpObject>(handle);
  const std::vector<autograd::Tracked> operands = tracked_of(inputs, input_count, "inputs");
  invoke_into(output_count, outputs, [&](auto& results) { cached->invoke(operands, results); });
}

Monitor hook_of(CachedOpMonitorCallback callback, bool shows_inputs) {
  if (!callback) return {};
  using Kind = Monitor::Subject::Kind;
  return {shows_inputs ? Monitor::Scope::kInputsAndOutputs : Monitor::Scope::kOutputs,
          [callback](const Monitor::Subject& subject, const Array& array) {
            if (subject.kind != Kind::kInput && subject.kind != Kind::kOutput) return;
            callback(subject.name.c_str(), subject.op->name().c_str(), give_away(array));
          }};
}

}  // namespace

int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle* out) {
  return guard([&] { create(handle, out); });
}

int MXCreateCachedOpEx(SymbolHandle handle, int /*num_flags*/, const char** /*keys*/,
                       const char** /*vals*/, CachedOpHandle* out) {
  return guard([&] { create(handle, out); });
}

int MXCreateCachedOpEX(SymbolHandle handle, int /*num_flags*/, const char** /*keys*/,
                       const char** /*vals*/, CachedOpHandle* out, bool /*thread_safe*/) {
  return guard([&] { create(handle, out); });
}

int MXFreeCachedOp(CachedOpHandle handle) {
  return guard([&] { free_handle<CachedOpObject>(handle); });
}

int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                     NDArrayHandle** outputs) {
  return guard([&] { invoke_cached(handle, num_inputs, inputs, num_outputs, outputs); });
}

int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs,
                       int* num_outputs, NDArrayHandle** outputs, const int** out_stypes) {
  return guard([&] {
    const int*& storage_types = required(out_stypes, "out_stypes");
    invoke_cached(handle, num_inputs, inputs, num_outputs, outputs);
    storage_types = storage_types_of(*outputs, *num_outputs);
  });
}

int MXCachedOpRegisterOpHook(NDArrayHandle handle, CachedOpMonitorCallback callback,
                             bool monitor_all) {
  return guard(
      [&] { object_of<CachedOpObject>(handle)->set_monitor(hook_of(callback, monitor_all)); });
}

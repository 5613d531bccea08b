#include <utility>

#include "autograd/backward.h"
#include "callbacks.h"
#include "invocation.h"
#include "mxnet/c_api.h"

using namespace moxie;
using namespace moxie::capi;
using autograd::Tracked;

namespace {

// A function whose gradient the host computes.
class CustomFunction final : public autograd::Call {
 public:
  CustomFunction(const MXCallbackList& list, std::span<const Tracked> inputs,
                 std::span<const Tracked> outputs)
      : callbacks_(list, kCustomFunctionDelete + 1, kCustomFunctionDelete, "a custom function") {
    for (const Tracked& input : inputs)
      input_forms_.push_back({input.array.type(), input.array.device()});
    for (const Tracked& output : outputs)
      output_forms_.push_back({output.array.type(), output.array.device()});
  }

  std::vector<Tracked> backward(std::span<const Tracked> gradients, const std::vector<bool>& needed,
                                const autograd::BackwardOptions& options) override {
    MOXIE_REQUIRE(!options.create_graph, ErrorKind::kNotImplemented,
                  "higher-order gradients of a custom function are not implemented");
    std::vector<Array> arrays = autograd::arrays_in(gradients);
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i].is_none()) arrays[i] = output_forms_[i].zeros();
    }
    for (const Form& form : input_forms_) arrays.push_back(form.zeros());
    // MXNet's Python package stops at the first gradient that is not asked for, so all are.
    const std::vector<int> requests(needed.size(), static_cast<int>(GradientRequest::kWrite));
    callbacks_.call<CustomFunctionBwdFunc>(
        kCustomFunctionBackward, "backward", static_cast<int>(gradients.size()),
        static_cast<int>(needed.size()), new_array_handles(arrays).data(), requests.data(),
        int{options.is_training});
    std::vector<Tracked> results;
    for (size_t i = 0; i < needed.size(); ++i) {
      // A copy, since the host may keep its handle.
      const Array& gradient = arrays[gradients.size() + i];
      if (needed[i]) results.push_back({gradient.clone(gradient.device())});
    }
    return results;
  }

 private:
  struct Form {
    TensorType type;
    Device device;
    Array zeros() const { return Array::zeros(type, device); }
  };

  Callbacks callbacks_;
  std::vector<Form> input_forms_;
  std::vector<Form> output_forms_;
};

std::vector<Tracked> head_gradients_of(const NDArrayHandle* handles, uint32_t count) {
  std::vector<Tracked> gradients;
  for (NDArrayHandle handle : list_of(handles, handles ? count : 0, "ograd_handles")) {
    gradients.push_back(handle ? object_of<ArrayObject>(handle)->tracked() : Tracked{});
  }
  return gradients;
}

void backward(uint32_t count, const NDArrayHandle* heads, const NDArrayHandle* gradients,
              const autograd::BackwardOptions& options) {
  autograd::backward(tracked_of(heads, count, "output_handles"),
                     head_gradients_of(gradients, count), options);
}

// Null unless the handle has been marked as a variable.
std::shared_ptr<autograd::Leaf> leaf_of(NDArrayHandle handle) {
  const auto node = object_of<ArrayObject>(handle)->tracked().origin.node;
  return {node, node ? node->leaf() : nullptr};
}

}  // namespace

int MXAutogradSetIsRecording(int is_recording, int* prev) {
  return guard([&] {
    int& previous = required(prev, "prev");
    previous = std::exchange(autograd::mode().is_recording, is_recording != 0);
  });
}

int MXAutogradSetIsTraining(int is_training, int* prev) {
  return guard([&] {
    int& previous = required(prev, "prev");
    previous = std::exchange(autograd::mode().is_training, is_training != 0);
  });
}

int MXAutogradIsRecording(bool* curr) {
  return guard([&] { required(curr, "curr") = autograd::mode().is_recording; });
}

int MXAutogradIsTraining(bool* curr) {
  return guard([&] { required(curr, "curr") = autograd::mode().is_training; });
}

int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle* var_handles, uint32_t* reqs_array,
                            NDArrayHandle* grad_handles) {
  return guard([&] {
    std::vector<Tracked> variables = tracked_of(var_handles, num_var, "var_handles");
    const std::vector<Array> gradients = arrays_of(grad_handles, num_var, "grad_handles");
    const auto requests = list_of(reqs_array, num_var, "reqs_array");
    for (size_t i = 0; i < num_var; ++i) {
      variables[i].origin =
          autograd::mark_variable(variables[i].array, gradients[i], request_from_code(requests[i]));
    }
    for (size_t i = 0; i < num_var; ++i)
      object_of<ArrayObject>(var_handles[i])->assign(variables[i]);
  });
}

int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle* out) {
  return guard([&] {
    const auto leaf = leaf_of(handle);
    required(out, "out") = leaf ? new_array_handles({&leaf->gradient, 1})[0] : nullptr;
  });
}

int MXNDArraySetGradState(NDArrayHandle handle, int state) {
  return guard([&] {
    const auto leaf = leaf_of(handle);
    if (!leaf) refuse("expected an array with a gradient attached");
    leaf->has_fresh_gradient = state != 0;
  });
}

int MXNDArrayGetGradState(NDArrayHandle handle, int* out) {
  return guard([&] {
    const auto leaf = leaf_of(handle);
    required(out, "out") = leaf && leaf->has_fresh_gradient;
  });
}

int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle* output_handles) {
  return guard([&] { backward(num_output, output_handles, nullptr, {}); });
}

int MXAutogradBackward(uint32_t num_output, NDArrayHandle* output_handles,
                       NDArrayHandle* ograd_handles, int retain_graph) {
  return guard([&] { backward(num_output, output_handles, ograd_handles, {retain_graph != 0}); });
}

int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle* output_handles,
                         NDArrayHandle* ograd_handles, uint32_t num_variables,
                         NDArrayHandle* var_handles, int retain_graph, int create_graph,
                         int is_train, NDArrayHandle** grad_handles, int** grad_stypes) {
  return guard([&] {
    const autograd::BackwardOptions options{retain_graph != 0, create_graph != 0, is_train != 0};
    if (num_variables == 0) return backward(num_output, output_handles, ograd_handles, options);
    NDArrayHandle*& results = required(grad_handles, "grad_handles");
    int*& storage_types = required(grad_stypes, "grad_stypes");
    const std::vector<Tracked> gradients =
        autograd::gradients(tracked_of(output_handles, num_output, "output_handles"),
                            head_gradients_of(ograd_handles, num_output),
                            tracked_of(var_handles, num_variables, "var_handles"), options);
    results = keep<struct Gradients>(new_tracked_handles(gradients)).data();
    storage_types = storage_types_of(results, num_variables);
  });
}

int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle* out) {
  return guard([&] {
    return_symbol(out, autograd::symbol_of(object_of<ArrayObject>(handle)->tracked().origin));
  });
}

int MXCustomFunctionRecord(int num_inputs, NDArrayHandle* inputs, int num_outputs,
                           NDArrayHandle* outputs, MXCallbackList* callbacks) {
  return guard([&] {
    const std::vector<Tracked> operands = tracked_of(inputs, num_inputs, "inputs");
    std::vector<Tracked> results = tracked_of(outputs, num_outputs, "outputs");
    const auto function =
        std::make_shared<CustomFunction>(required(callbacks, "callbacks"), operands, results);
    if (!autograd::should_record(operands, results)) return;
    autograd::record(function, operands, results);
    for (size_t i = 0; i < results.size(); ++i)
      object_of<ArrayObject>(outputs[i])->assign(results[i]);
  });
}

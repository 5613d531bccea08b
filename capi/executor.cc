#include "array/sparse.h"
#include "callbacks.h"
#include "executor/simple_bind.h"
#include "graph/placement.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct ExecutorObject : Executor {
  static constexpr std::string_view kKind = "an executor";

  using Executor::Executor;
};

// Null handles become arrays that are none.
std::vector<Array> optional_arrays_of(const NDArrayHandle* handles, uint32_t count,
                                      std::string_view name) {
  std::vector<Array> arrays;
  for (NDArrayHandle handle : list_of(handles, count, name)) {
    arrays.push_back(handle ? array_of(handle) : Array());
  }
  return arrays;
}

struct Placement {
  Device device;
  DeviceGroups groups;

  std::shared_ptr<ExecutorObject> bind(const Graph& graph, Bindings bindings) const {
    const std::vector<Device> devices = place_nodes(graph, device, groups);
    for (const Entry& output : graph.symbol().outputs()) {
      bindings.output_devices.push_back(devices[graph.node_id(*output.node)]);
    }
    return std::make_shared<ExecutorObject>(graph.symbol(), device, std::move(bindings));
  }
};

Placement placement_of(int dev_type, int dev_id, uint32_t group_count = 0,
                       const char** group_names = nullptr, const int* group_types = nullptr,
                       const int* group_ids = nullptr) {
  const auto available = [](int type, int id) {
    const Device device = Device::from_codes(type, id);
    require_available(device);
    return device;
  };
  const std::span types = list_of(group_types, group_count, "map_dev_types");
  const std::span ids = list_of(group_ids, group_count, "map_dev_ids");
  std::vector<Device> devices;
  for (uint32_t i = 0; i < group_count; ++i) devices.push_back(available(types[i], ids[i]));
  return {available(dev_type, dev_id), with_names(group_names, std::move(devices))};
}

GradientRequest request_from_name(std::string_view name) {
  if (name == "null") return GradientRequest::kNone;
  if (name == "write") return GradientRequest::kWrite;
  if (name == "add") return GradientRequest::kAdd;
  refuse("expected the gradient request 'null', 'write' or 'add', found {}", quoted(name));
}

// One request for all arguments if `count` is 0, one for each if `names` is null, or else by name.
std::vector<GradientRequest> requests_of(const Graph& graph, uint32_t count, const char** names,
                                         const char** texts) {
  const size_t argument_count = graph.arguments().size();
  std::vector<GradientRequest> given;
  for (const std::string& text : strings_of(texts, count == 0 && texts ? 1 : count, "requests")) {
    given.push_back(request_from_name(text));
  }
  if (count == 0) return std::vector(argument_count, texts ? given[0] : GradientRequest::kNone);
  if (!names) {
    if (count != argument_count) {
      refuse("expected {} gradient requests, found {}", argument_count, count);
    }
    return given;
  }
  ByName<GradientRequest> named = with_names(names, std::move(given));
  std::vector<GradientRequest> requests;
  for (const Node* argument : graph.arguments()) requests.push_back(named[argument->name]);
  return requests;
}

void bind_arrays(SymbolHandle symbol, const Placement& placement, uint32_t count,
                 NDArrayHandle* arguments, NDArrayHandle* gradients, const uint32_t* requests,
                 uint32_t state_count, NDArrayHandle* states, ExecutorHandle* out) {
  Bindings bindings{arrays_of(arguments, count, "in_args"),
                    arrays_of(states, state_count, "aux_states"),
                    optional_arrays_of(gradients, gradients ? count : 0, "arg_grad_store")};
  for (size_t i = 0; i < bindings.gradients.size(); ++i) {
    Array& gradient = bindings.gradients[i];
    bindings.requests.push_back(
        gradient.is_none() ? GradientRequest::kNone
                           : request_from_code(list_of(requests, count, "grad_req_type")[i]));
    if (bindings.requests[i] == GradientRequest::kNone) gradient = Array();
  }
  return_handle(out, placement.bind(Graph(snapshot_of(symbol)), std::move(bindings)));
}

// Where the caller wants an executor and its arrays. Made first, so that no handle leaks.
class BindResults {
 public:
  BindResults(uint32_t* count, NDArrayHandle** arguments, NDArrayHandle** gradients,
              uint32_t* state_count, NDArrayHandle** states, ExecutorHandle* out)
      : count_(required(count, "num_in_args")),
        arguments_(required(arguments, "in_args")),
        gradients_(required(gradients, "arg_grads")),
        state_count_(required(state_count, "num_aux_states")),
        states_(required(states, "aux_states")),
        out_(required(out, "out")) {}

  void set(std::shared_ptr<ExecutorObject> executor) const {
    Bindings bindings = executor->bindings();
    bindings.gradients.resize(bindings.arguments.size());
    count_ = bindings.arguments.size();
    state_count_ = bindings.auxiliary_states.size();
    arguments_ = keep<struct Arguments>(new_array_handles(bindings.arguments)).data();
    gradients_ = keep<struct Gradients>(new_array_handles(bindings.gradients)).data();
    states_ = keep<struct States>(new_array_handles(bindings.auxiliary_states)).data();
    out_ = new_handle(std::move(executor));
  }

 private:
  uint32_t& count_;
  NDArrayHandle*& arguments_;
  NDArrayHandle*& gradients_;
  uint32_t& state_count_;
  NDArrayHandle*& states_;
  ExecutorHandle& out_;
};

// The parameters of MXExecutorSimpleBind that concern other executors.
struct SharingParameters {
  uint32_t name_count;
  const char** names;
  ExecutorHandle owner;
  int* buffer_size;
  const char** buffer_names;
  NDArrayHandle* buffer_arrays;
  const char*** updated_names;
  NDArrayHandle** updated_arrays;
};

std::shared_ptr<ExecutorObject> simple_bind(const Graph& graph, const Placement& placement,
                                            const VariableTypes& types,
                                            std::vector<GradientRequest> requests,
                                            const SharingParameters& shared) {
  const auto owner = shared.owner ? object_of<ExecutorObject>(shared.owner) : nullptr;
  const auto make_executor = [&](Sharing* sharing) {
    const std::vector<Device> devices = place_nodes(graph, placement.device, placement.groups);
    return placement.bind(graph,
                          allocate_bindings(graph, devices, types, std::move(requests), sharing));
  };
  int& buffer_size = required(shared.buffer_size, "shared_buffer_len");
  if (buffer_size < 0) return make_executor(nullptr);

  const char**& updated_names = required(shared.updated_names, "updated_shared_buffer_name_list");
  NDArrayHandle*& updated_arrays =
      required(shared.updated_arrays, "updated_shared_buffer_handle_list");
  const std::vector<std::string> parameters =
      strings_of(shared.names, shared.name_count, "shared_arg_name_list");
  Sharing sharing{{parameters.begin(), parameters.end()},
                  owner.get(),
                  with_names(shared.buffer_names, arrays_of(shared.buffer_arrays, buffer_size,
                                                            "shared_buffer_handle_list"))};
  auto executor = make_executor(&sharing);
  std::vector<std::string> names;
  std::vector<NDArrayHandle> handles;
  for (const auto& [name, array] : sharing.buffer) {
    names.push_back(name);
    return_array(&handles.emplace_back(), array);
  }
  buffer_size = static_cast<int>(names.size());
  updated_names = keep_strings<Sharing>(std::move(names));
  updated_arrays = keep<Sharing>(std::move(handles)).data();
  return executor;
}

std::vector<StorageType> storage_types_from(uint32_t count, const int* codes) {
  std::vector<StorageType> storage;
  for (const int code : list_of(codes, count, "provided_arg_stypes")) {
    storage.push_back(code == -1 ? StorageType::kUndefined : storage_from_code(code));
  }
  return storage;
}

std::shared_ptr<ExecutorObject> reshape(ExecutorHandle handle, const Placement& placement,
                                        const ByName<Shape>& shapes,
                                        const ReshapeOptions& options) {
  const auto executor = object_of<ExecutorObject>(handle);
  if (placement.device != executor->device()) {
    refuse("expected the executor's device, {}, found {}", executor->device(), placement.device);
  }
  return std::make_shared<ExecutorObject>(*executor, reshape_bindings(*executor, shapes, options));
}

void backward(ExecutorHandle handle, uint32_t count, NDArrayHandle* head_gradients) {
  object_of<ExecutorObject>(handle)->backward(
      optional_arrays_of(head_gradients, count, "head_grads"));
}

}  // namespace

int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len,
                   NDArrayHandle* in_args, NDArrayHandle* arg_grad_store, uint32_t* grad_req_type,
                   uint32_t aux_states_len, NDArrayHandle* aux_states, ExecutorHandle* out) {
  return guard([&] {
    bind_arrays(symbol_handle, placement_of(dev_type, dev_id), len, in_args, arg_grad_store,
                grad_req_type, aux_states_len, aux_states, out);
  });
}

int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                    const char** map_keys, const int* map_dev_types, const int* map_dev_ids,
                    uint32_t len, NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                    uint32_t* grad_req_type, uint32_t aux_states_len, NDArrayHandle* aux_states,
                    ExecutorHandle* out) {
  return guard([&] {
    bind_arrays(symbol_handle,
                placement_of(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids),
                len, in_args, arg_grad_store, grad_req_type, aux_states_len, aux_states, out);
  });
}

int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                     const char** map_keys, const int* map_dev_types, const int* map_dev_ids,
                     uint32_t len, NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                     uint32_t* grad_req_type, uint32_t aux_states_len, NDArrayHandle* aux_states,
                     ExecutorHandle shared_exec, ExecutorHandle* out) {
  return guard([&] {
    if (shared_exec) object_of<ExecutorObject>(shared_exec);
    bind_arrays(symbol_handle,
                placement_of(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids),
                len, in_args, arg_grad_store, grad_req_type, aux_states_len, aux_states, out);
  });
}

// The variants of these two differ only in the width of an extent.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define MOXIE_SIMPLE_BIND(function, Extent)                                                        \
  int function(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,        \
               const char** g2c_keys, const int* g2c_dev_types, const int* g2c_dev_ids,            \
               uint32_t provided_grad_req_list_len, const char** provided_grad_req_names,          \
               const char** provided_grad_req_types, uint32_t num_provided_arg_shapes,             \
               const char** provided_arg_shape_names, const Extent* provided_arg_shape_data,       \
               const uint32_t* provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,           \
               const char** provided_arg_dtype_names, const int* provided_arg_dtypes,              \
               uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names,            \
               const int* provided_arg_stypes, uint32_t num_shared_arg_names,                      \
               const char** shared_arg_name_list, int* shared_buffer_len,                          \
               const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,     \
               const char*** updated_shared_buffer_name_list,                                      \
               NDArrayHandle** updated_shared_buffer_handle_list, uint32_t* num_in_args,           \
               NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,       \
               NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle,                      \
               ExecutorHandle* out) {                                                              \
    return guard([&] {                                                                             \
      const BindResults results(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out); \
      const Graph graph(snapshot_of(symbol_handle));                                               \
      const ByName<Shape> shapes = with_names(                                                     \
          provided_arg_shape_names,                                                                \
          shapes_of(num_provided_arg_shapes, provided_arg_shape_idx, provided_arg_shape_data));    \
      const ByName<DType> dtypes = with_names(                                                     \
          provided_arg_dtype_names, dtypes_of(num_provided_arg_dtypes, provided_arg_dtypes));      \
      VariableTypes types = infer_variable_types(graph, shapes, dtypes);                           \
      infer_variable_storage(                                                                      \
          graph,                                                                                   \
          with_names(provided_arg_stype_names,                                                     \
                     storage_types_from(num_provided_arg_stypes, provided_arg_stypes)),            \
          types);                                                                                  \
      results.set(simple_bind(                                                                     \
          graph,                                                                                   \
          placement_of(dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids),      \
          types,                                                                                   \
          requests_of(graph, provided_grad_req_list_len, provided_grad_req_names,                  \
                      provided_grad_req_types),                                                    \
          {num_shared_arg_names, shared_arg_name_list, shared_exec_handle, shared_buffer_len,      \
           shared_buffer_name_list, shared_buffer_handle_list, updated_shared_buffer_name_list,    \
           updated_shared_buffer_handle_list}));                                                   \
    });                                                                                            \
  }

#define MOXIE_RESHAPE(function, Extent)                                                            \
  int function(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,                 \
               uint32_t num_map_keys, const char** map_keys, const int* map_dev_types,             \
               const int* map_dev_ids, uint32_t num_provided_arg_shapes,                           \
               const char** provided_arg_shape_names, const Extent* provided_arg_shape_data,       \
               const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,                      \
               NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,       \
               NDArrayHandle** aux_states, ExecutorHandle shared_exec, ExecutorHandle* out) {      \
    return guard([&] {                                                                             \
      const BindResults results(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out); \
      const ByName<Shape> shapes = with_names(                                                     \
          provided_arg_shape_names,                                                                \
          shapes_of(num_provided_arg_shapes, provided_arg_shape_idx, provided_arg_shape_data));    \
      results.set(reshape(                                                                         \
          shared_exec,                                                                             \
          placement_of(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids),      \
          shapes, {partial_shaping != 0, allow_up_sizing != 0}));                                  \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

MOXIE_SIMPLE_BIND(MXExecutorSimpleBind, uint32_t)
MOXIE_SIMPLE_BIND(MXExecutorSimpleBindEx, int)
MOXIE_SIMPLE_BIND(MXExecutorSimpleBindEx64, int64_t)
MOXIE_RESHAPE(MXExecutorReshape, uint32_t)
MOXIE_RESHAPE(MXExecutorReshapeEx, int)

int MXExecutorFree(ExecutorHandle handle) {
  return guard([&] { free_handle<ExecutorObject>(handle); });
}

int MXExecutorForward(ExecutorHandle handle, int is_train) {
  return guard([&] { object_of<ExecutorObject>(handle)->forward(is_train != 0); });
}

int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads) {
  return guard([&] { backward(handle, len, head_grads); });
}

int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads,
                         int /*is_train*/) {
  return guard([&] { backward(handle, len, head_grads); });
}

int MXExecutorOutputs(ExecutorHandle handle, uint32_t* out_size, NDArrayHandle** out) {
  return guard([&] {
    const auto executor = object_of<ExecutorObject>(handle);
    NDArrayHandle*& handles = required(out, "out");
    required(out_size, "out_size") = executor->graph().symbol().outputs().size();
    handles = keep<struct ExecutorOutputs>(new_array_handles(executor->latest_outputs())).data();
  });
}

int MXExecutorPrint(ExecutorHandle handle, const char** out_str) {
  return guard([&] {
    required(out_str, "out_str") =
        keep_text<Executor>(object_of<ExecutorObject>(handle)->describe());
  });
}

int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                 void* callback_handle) {
  return guard([&] {
    object_of<ExecutorObject>(handle)->set_monitor(make_monitor(callback, callback_handle, false));
  });
}

int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                   void* callback_handle, bool monitor_all) {
  return guard([&] {
    object_of<ExecutorObject>(handle)->set_monitor(
        make_monitor(callback, callback_handle, monitor_all));
  });
}

int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle* out) {
  return guard(
      [&] { return_symbol(out, object_of<ExecutorObject>(handle)->graph().symbol().clone()); });
}

// Extension libraries, and the back ends that they bring.
#include "extensions/backends.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

// The caller gives one for each variable, some of which may be null, or else none at all.
ByName<Array> parameters_of(const std::vector<const Node*>& variables, NDArrayHandle* handles,
                            uint32_t count, std::string_view name) {
  if (count != 0 && count != variables.size()) {
    refuse("expected {} arrays in '{}', or none, found {}", variables.size(), name, count);
  }
  ByName<Array> arrays;
  for (auto variable = variables.begin(); NDArrayHandle handle : list_of(handles, count, name)) {
    if (handle) arrays[(*variable)->name] = array_of(handle);
    ++variable;
  }
  return arrays;
}

template <class Kind>
void return_parameters(const ByName<Array>& named, int* count, NDArrayHandle** handles,
                       char*** names) {
  if (named.empty() && !count) return;
  std::vector<std::string> keys;
  std::vector<Array> arrays;
  for (const auto& [name, array] : named) {
    keys.push_back(name);
    arrays.push_back(array);
  }
  required(count, "new_args_cnt") = static_cast<int>(keys.size());
  required(names, "new_arg_names_handle") = const_cast<char**>(keep_strings<Kind>(std::move(keys)));
  required(handles, "new_args_handle") = keep<Kind>(new_array_handles(arrays)).data();
}

}  // namespace

int MXLoadLib(const char* path, unsigned /*verbose*/) {
  return guard([&] { extensions::load_library(std::string(text_of(path, "path"))); });
}

int MXGenBackendSubgraph(SymbolHandle sym_handle, const char* backend,
                         SymbolHandle* ret_sym_handle) {
  return guard([&] {
    const Symbol symbol = snapshot_of(sym_handle);
    return_symbol(ret_sym_handle,
                  extensions::optimize_for(symbol, text_of(backend, "backend"), {}).symbol);
  });
}

int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char* backend_name, int /*dev_type*/,
    SymbolHandle* ret_sym_handle, mx_uint args_len, NDArrayHandle* in_args_handle, mx_uint aux_len,
    NDArrayHandle* in_aux_handle, mx_uint num_options, const char** keys, const char** vals,
    uint32_t num_input_shapes, const char** input_shape_names, const int64_t* input_shape_data,
    const uint32_t* input_shape_idx, uint32_t num_input_dtypes, const char** input_dtype_names,
    const int* input_dtypes, uint32_t /*num_input_stypes*/, const char** /*input_stype_names*/,
    const int* /*input_stypes*/, bool skip_infer, int* new_args_cnt,
    NDArrayHandle** new_args_handle, char*** new_arg_names_handle, int* new_aux_cnt,
    NDArrayHandle** new_aux_handle, char*** new_aux_names_handle) {
  return guard([&] {
    const Graph graph(snapshot_of(sym_handle));
    const extensions::BackendRequest request{
        attributes_of(num_options, keys, vals),
        parameters_of(graph.arguments(), in_args_handle, args_len, "in_args_handle"),
        parameters_of(graph.auxiliary_states(), in_aux_handle, aux_len, "in_aux_handle"),
        with_names(input_shape_names,
                   shapes_of(num_input_shapes, input_shape_idx, input_shape_data)),
        with_names(input_dtype_names, dtypes_of(num_input_dtypes, input_dtypes)),
        !skip_infer &&
            (args_len > 0 || aux_len > 0 || num_input_shapes > 0 || num_input_dtypes > 0)};
    const extensions::Optimized result =
        extensions::optimize_for(graph.symbol(), text_of(backend_name, "backend_name"), request);
    return_parameters<struct NewArguments>(result.new_arguments, new_args_cnt, new_args_handle,
                                           new_arg_names_handle);
    return_parameters<struct NewStates>(result.new_auxiliary_states, new_aux_cnt, new_aux_handle,
                                        new_aux_names_handle);
    return_symbol(ret_sym_handle, result.symbol);
  });
}

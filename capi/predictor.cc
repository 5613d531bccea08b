#include "executor/predictor.h"

#include "callbacks.h"

#include "formats/checkpoint.h"
#include "formats/symbol_json.h"
#include "handles.h"
#include "moxie_objects.h"
#include "mxnet/c_predict_api.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr int kMostPredictorsAtOnce = 1 << 16;

using Extents = std::array<uint32_t, kMaxRank>;

struct PredictorObject {
  static constexpr std::string_view kKind = "a predictor";

  template <class... Arguments>
  explicit PredictorObject(const Arguments&... arguments) : predictor(arguments...) {
    for (const Array& output : predictor.outputs()) {
      output_extents.push_back(extents_for_caller<uint32_t>(output.shape()));
    }
  }

  const Array& output(uint32_t index) const {
    const std::vector<Array>& outputs = predictor.outputs();
    if (index >= outputs.size()) {
      refuse("expected an output index below {}, found {}", outputs.size(), index);
    }
    return outputs[index];
  }

  Predictor predictor;
  std::vector<Extents> output_extents;
};

struct ArrayListObject {
  static constexpr std::string_view kKind = "an NDList";

  struct Item {
    std::string name;
    std::vector<float> values;
    Extents extents;
    uint32_t rank;
  };
  std::vector<Item> items;
};

ByName<Array> merged(Parameters parameters) {
  parameters.arguments.merge(parameters.auxiliary_states);
  return std::move(parameters.arguments);
}

// A network without weights needs no file.
ByName<Array> parameters_of(const void* bytes, int size) {
  if (!bytes && size == 0) return {};
  constexpr std::string_view kSource = "the parameter bytes";
  return merged(
      split_parameters(parse_params(bytes_of(bytes, size, "param_bytes"), kSource), kSource));
}

std::shared_ptr<PredictorObject> load(const char* json, const void* bytes, int size, int dev_type,
                                      int dev_id, const ByName<Shape>& shapes,
                                      const ByName<DType>& dtypes = {},
                                      const std::vector<std::string>& layers = {}) {
  Symbol symbol = parse_symbol(text_of(json, "symbol_json_str"), "the symbol JSON");
  if (!layers.empty()) symbol = select_layers(symbol, layers);
  return std::make_shared<PredictorObject>(symbol, Device::from_codes(dev_type, dev_id),
                                           parameters_of(bytes, size), shapes, dtypes);
}

ArrayListObject::Item item_of(std::string name, Array array) {
  if (array.is_none()) return {std::move(name)};
  if (array.dtype() != DType::kFloat32) {
    const auto convert = [](const Values& in) { return Values{cast(in[0], DType::kFloat32)}; };
    array = evaluate_eagerly(array.device(), {&array, 1}, convert)[0];
  }
  std::vector<float> values(array.shape().count());
  array.copy_to_host(values.data(), array.shape().count());
  return {std::move(name), std::move(values), extents_for_caller<uint32_t>(array.shape()),
          rank_for_caller<uint32_t>(array.shape())};
}

}  // namespace

int MoxiePredictorLoad(const char* prefix, int64_t epoch, int dev_type, int dev_id,
                       int64_t input_count, const char* const* names, const int* ranks,
                       const int64_t* const* shapes, const int* dtypes, void** predictor) {
  return guard([&] {
    ByName<Shape> input_shapes;
    ByName<DType> input_dtypes;
    for (const auto& [name, type] : input_types_of(input_count, names, ranks, shapes, dtypes)) {
      input_shapes[name] = type.shape;
      if (type.dtype != DType::kUnknown) input_dtypes[name] = type.dtype;
    }
    Checkpoint model =
        load_checkpoint(std::string(text_of(prefix, "prefix")), narrow<int>(epoch, "the epoch"));
    return_handle(predictor, std::make_shared<PredictorObject>(
                                 model.symbol, Device::from_codes(dev_type, dev_id),
                                 merged(std::move(model.parameters)), input_shapes, input_dtypes));
  });
}

int MXPredCreate(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                 int dev_id, uint32_t num_input_nodes, const char** input_keys,
                 const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                 PredictorHandle* out) {
  return guard([&] {
    const auto shapes =
        with_names(input_keys, shapes_of(num_input_nodes, input_shape_indptr, input_shape_data));
    return_handle(out, load(symbol_json_str, param_bytes, param_size, dev_type, dev_id, shapes));
  });
}

int MXPredCreateEx(const char* symbol_json_str, const void* param_bytes, int param_size,
                   int dev_type, int dev_id, uint32_t num_input_nodes, const char** input_keys,
                   const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                   uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                   const int* provided_arg_dtypes, PredictorHandle* out) {
  return guard([&] {
    const auto shapes =
        with_names(input_keys, shapes_of(num_input_nodes, input_shape_indptr, input_shape_data));
    const auto dtypes = with_names(provided_arg_dtype_names,
                                   dtypes_of(num_provided_arg_dtypes, provided_arg_dtypes));
    return_handle(out,
                  load(symbol_json_str, param_bytes, param_size, dev_type, dev_id, shapes, dtypes));
  });
}

int MXPredCreatePartialOut(const char* symbol_json_str, const void* param_bytes, int param_size,
                           int dev_type, int dev_id, uint32_t num_input_nodes,
                           const char** input_keys, const uint32_t* input_shape_indptr,
                           const uint32_t* input_shape_data, uint32_t num_output_nodes,
                           const char** output_keys, PredictorHandle* out) {
  return guard([&] {
    const auto shapes =
        with_names(input_keys, shapes_of(num_input_nodes, input_shape_indptr, input_shape_data));
    return_handle(out, load(symbol_json_str, param_bytes, param_size, dev_type, dev_id, shapes, {},
                            strings_of(output_keys, num_output_nodes, "output_keys")));
  });
}

int MXPredCreateMultiThread(const char* symbol_json_str, const void* param_bytes, int param_size,
                            int dev_type, int dev_id, uint32_t num_input_nodes,
                            const char** input_keys, const uint32_t* input_shape_indptr,
                            const uint32_t* input_shape_data, int num_threads,
                            PredictorHandle* out) {
  return guard([&] {
    if (num_threads < 1 || num_threads > kMostPredictorsAtOnce) {
      refuse("expected from 1 to {} threads, found {}", kMostPredictorsAtOnce, num_threads);
    }
    const std::span handles = list_of(out, num_threads, "out");
    const auto shapes =
        with_names(input_keys, shapes_of(num_input_nodes, input_shape_indptr, input_shape_data));
    std::vector predictors{
        load(symbol_json_str, param_bytes, param_size, dev_type, dev_id, shapes)};
    while (predictors.size() < handles.size()) {
      predictors.push_back(std::make_shared<PredictorObject>(predictors[0]->predictor, shapes));
    }
    for (size_t i = 0; i < handles.size(); ++i) handles[i] = new_handle(predictors[i]);
  });
}

int MXPredReshape(uint32_t num_input_nodes, const char** input_keys,
                  const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                  PredictorHandle handle, PredictorHandle* out) {
  return guard([&] {
    const auto sibling = object_of<PredictorObject>(handle);
    const auto shapes =
        with_names(input_keys, shapes_of(num_input_nodes, input_shape_indptr, input_shape_data));
    return_handle(out, std::make_shared<PredictorObject>(sibling->predictor, shapes));
  });
}

int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                             void* callback_handle, bool monitor_all) {
  return guard([&] {
    object_of<PredictorObject>(handle)->predictor.set_monitor(
        make_monitor(callback, callback_handle, monitor_all));
  });
}

int MXPredFree(PredictorHandle handle) {
  return guard([&] { free_handle<PredictorObject>(handle); });
}

int MXPredSetInput(PredictorHandle handle, const char* key, const float* data, uint32_t size) {
  return guard([&] {
    const auto object = object_of<PredictorObject>(handle);
    const Array& input = object->predictor.input(text_of(key, "key"));
    in_context([&] { return "input " + quoted(key); }, [&] { input.copy_from_host(data, size); });
  });
}

int MXPredForward(PredictorHandle handle) {
  return guard([&] { object_of<PredictorObject>(handle)->predictor.forward(); });
}

int MXPredPartialForward(PredictorHandle handle, int step, int* step_left) {
  return guard([&] {
    const auto object = object_of<PredictorObject>(handle);
    required(step_left, "step_left") = 0;
    if (step == 0) object->predictor.forward();
  });
}

int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t** shape_data,
                         uint32_t* shape_ndim) {
  return guard([&] {
    const auto object = object_of<PredictorObject>(handle);
    required(shape_ndim, "shape_ndim") = object->output(index).shape().rank();
    required(shape_data, "shape_data") = object->output_extents[index].data();
  });
}

int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int* out_dtype) {
  return guard([&] {
    const auto object = object_of<PredictorObject>(handle);
    required(out_dtype, "out_dtype") = static_cast<int>(object->output(out_index).dtype());
  });
}

int MXPredGetOutput(PredictorHandle handle, uint32_t index, float* data, uint32_t size) {
  return guard([&] { object_of<PredictorObject>(handle)->output(index).copy_to_host(data, size); });
}

int MXNDListCreate(const char* nd_file_bytes, int nd_file_size, NDListHandle* out,
                   uint32_t* out_length) {
  return guard([&] {
    NamedArrays contents =
        parse_params(bytes_of(nd_file_bytes, nd_file_size, "nd_file_bytes"), "the buffer");
    contents.names.resize(contents.arrays.size());
    const auto list = std::make_shared<ArrayListObject>();
    for (size_t i = 0; i < contents.arrays.size(); ++i) {
      list->items.push_back(item_of(std::move(contents.names[i]), std::move(contents.arrays[i])));
    }
    required(out_length, "out_length") = list->items.size();
    return_handle(out, list);
  });
}

int MXNDListGet(NDListHandle handle, uint32_t index, const char** out_key, const float** out_data,
                const uint32_t** out_shape, uint32_t* out_ndim) {
  return guard([&] {
    const auto list = object_of<ArrayListObject>(handle);
    if (index >= list->items.size()) {
      refuse("expected an index below {}, found {}", list->items.size(), index);
    }
    const ArrayListObject::Item& item = list->items[index];
    required(out_key, "out_key") = item.name.c_str();
    required(out_data, "out_data") = item.values.data();
    required(out_shape, "out_shape") = item.extents.data();
    required(out_ndim, "out_ndim") = item.rank;
  });
}

int MXNDListFree(NDListHandle handle) {
  return guard([&] { free_handle<ArrayListObject>(handle); });
}

#include "data_iter.h"
#include "formats/onnx.h"
#include "moxie_objects.h"
#include "train/quantizer.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

void return_model(SymbolHandle* symbol, int64_t* count, const char* const** names,
                  const NDArrayHandle** arrays, const Checkpoint& model) {
  required(symbol, "symbol");
  return_named_arrays(count, names, arrays, join_parameters(model.parameters));
  return_symbol(symbol, model.symbol);
}

}  // namespace

int MoxieOnnxImport(const char* path, SymbolHandle* symbol, int64_t* count,
                    const char* const** names, const NDArrayHandle** arrays) {
  return guard([&] {
    return_model(symbol, count, names, arrays, load_onnx(std::string(text_of(path, "path"))));
  });
}

int MoxieOnnxExport(const char* path, SymbolHandle symbol, int64_t count, const char* const* names,
                    const NDArrayHandle* arrays, int64_t input_count,
                    const char* const* input_names, const int* ranks, const int64_t* const* shapes,
                    const int* dtypes) {
  return guard([&] {
    std::map<std::string, TensorType, std::less<>> inputs;
    for (const auto& [name, type] :
         input_types_of(input_count, input_names, ranks, shapes, dtypes, kUnknownExtent))
      inputs[name] = type;
    save_onnx(std::string(text_of(path, "path")), snapshot_of(symbol),
              parameters_of(count, names, arrays), inputs);
  });
}

int MoxieModuleQuantize(MoxieModule module, DataIterHandle iterator, int64_t option_count,
                        const char* const* keys, const char* const* values, SymbolHandle* symbol,
                        int64_t* count, const char* const** names, const NDArrayHandle** arrays) {
  return guard([&] {
    return_model(symbol, count, names, arrays,
                 quantize_module(*value_of(module), *iterator_of(iterator),
                                 attributes_of(option_count, keys, values)));
  });
}

int MoxieCheckpointSave(const char* prefix, int64_t epoch, SymbolHandle symbol, int64_t count,
                        const char* const* names, const NDArrayHandle* arrays) {
  return guard([&] {
    const Graph graph(snapshot_of(symbol));
    Parameters parameters{parameters_of(count, names, arrays)};
    for (const Node* state : graph.auxiliary_states())
      parameters.auxiliary_states.insert(parameters.arguments.extract(state->name));
    save_checkpoint(std::string(text_of(prefix, "prefix")), narrow<int>(epoch, "the epoch"),
                    {graph.symbol(), parameters});
  });
}

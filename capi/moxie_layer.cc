#include "moxie_callbacks.h"
#include "moxie_parameter.h"
#include "train/layers/files.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct LayerObject {
  static constexpr std::string_view kKind = "a layer";
  nn::LayerPtr value;
};

// Where a callback leaves its outputs.
struct CallObject {
  static constexpr std::string_view kKind = "a layer call";
  bool is_symbolic = false;
  nn::Tensors arrays;
  nn::Symbols symbols;
};

struct InitializeOptions {
  bool force_reinit = false;
  std::string device = "cpu(0)";

  void declare(Schema& schema) {
    schema.attribute("force_reinit", force_reinit, "Whether values are replaced.");
    schema.attribute("device", device, "Where new values live.");
  }
};

// Calls `initialize` with what MoxieLayerInitialize and MoxieParameterInitialize have in common.
void initialize_with(MoxieInitializer initializer, const AttributeMap& given,
                     FunctionRef<void(const InitializerPtr&, const Device&, bool)> initialize) {
  const auto options = parse_attributes<InitializeOptions>(given);
  initialize(initializer ? value_of(initializer) : make_initializer("uniform"),
             Device::parse(options.device), options.force_reinit);
}

nn::LayerPtr layer_of(MoxieLayer handle) { return object_of<LayerObject>(handle)->value; }

void return_layer(MoxieLayer* out, nn::LayerPtr layer) {
  return_handle(out, std::make_shared<LayerObject>(std::move(layer)));
}

size_t input_count_of(int64_t count) {
  if (count < 0) refuse("expected a count of 'inputs', found {}", count);
  return count;
}

nn::Symbols symbols_of(const SymbolHandle* handles, int64_t count, std::string_view name) {
  nn::Symbols symbols;
  for (SymbolHandle handle : list_of(handles, count, name)) {
    with_symbol(handle, [&](const Symbol& symbol) {
      MOXIE_REQUIRE(symbol.outputs().size() == 1, ErrorKind::kValue,
                    "expected each of the {} to be a symbol with one output, found {}", name,
                    symbol.outputs().size());
      symbols.push_back(symbol);
    });
  }
  return symbols;
}

std::vector<SymbolHandle> new_symbol_handles(const nn::Symbols& symbols) {
  std::vector<SymbolHandle> handles(symbols.size());
  for (size_t i = 0; i < symbols.size(); ++i) return_symbol(&handles[i], symbols[i]);
  return handles;
}

// Makes the call, and then frees the handles. Nothing in between can throw.
CallObject call_back(MoxieLayerCallback forward, void* user_data, bool is_symbolic,
                     const std::vector<void*>& inputs, const std::vector<void*>& parameters) {
  const auto call = std::make_shared<CallObject>(is_symbolic);
  auto* const handle = static_cast<MoxieLayerCall>(new_handle(call));
  const int status = forward(user_data, is_symbolic, std::ssize(inputs), inputs.data(),
                             std::ssize(parameters), parameters.data(), handle);
  free_handle<CallObject>(handle);
  for (const auto* lent : {&inputs, &parameters}) {
    std::ranges::for_each(*lent, is_symbolic ? MXSymbolFree : MXNDArrayFree);
  }
  require_success(status, "a layer");
  MOXIE_REQUIRE(!call->arrays.empty() || !call->symbols.empty(),
                "expected the callback of a layer to return outputs, found none");
  return std::move(*call);
}

}  // namespace

int MoxieLayerCreate(const char* name, int64_t option_count, const char* const* keys,
                     const char* const* values, MoxieLayer* layer) {
  return guard([&] {
    return_layer(layer,
                 nn::make_layer(text_of(name, "name"), attributes_of(option_count, keys, values)));
  });
}

int MoxieLayerCreateFromSymbol(SymbolHandle symbol, int64_t input_count,
                               const char* const* input_names, MoxieLayer* layer) {
  return guard([&] {
    const Symbol snapshot = snapshot_of(symbol);
    return_layer(layer, nn::make_symbol_layer(snapshot,
                                              strings_of(input_names, input_count, "input_names")));
  });
}

int MoxieLayerCreateCustom(MoxieLayerCallback forward, void* user_data, MoxieRelease release,
                           MoxieLayer* layer) {
  return guard([&] {
    const UserData data = own_user_data(user_data, release);
    required(forward, "forward");
    const auto on_arrays = [forward, data](const nn::Tensors& inputs, const nn::Tensors& own) {
      return call_back(forward, data.get(), false, new_tracked_handles(inputs),
                       new_tracked_handles(own))
          .arrays;
    };
    const auto on_symbols = [forward, data](const nn::Symbols& inputs, const nn::Symbols& own) {
      return call_back(forward, data.get(), true, new_symbol_handles(inputs),
                       new_symbol_handles(own))
          .symbols;
    };
    return_layer(layer, nn::make_custom_layer({on_arrays, on_symbols}));
  });
}

int MoxieLayerCallReturn(MoxieLayerCall call, int64_t count, void* const* outputs) {
  return guard([&] {
    const auto results = object_of<CallObject>(call);
    if (results->is_symbolic) {
      results->symbols = symbols_of(outputs, count, "outputs");
    } else {
      results->arrays = tracked_of(outputs, count, "outputs");
    }
  });
}

int MoxieLayerFree(MoxieLayer layer) {
  return guard([&] { free_handle<LayerObject>(layer); });
}

int MoxieLayerAddChild(MoxieLayer layer, const char* name, MoxieLayer child) {
  return guard([&] { layer_of(layer)->add_child(name ? name : "", layer_of(child)); });
}

int MoxieLayerSetParameter(MoxieLayer layer, const char* name, MoxieParameter parameter) {
  return guard([&] {
    layer_of(layer)->set_parameter(std::string(text_of(name, "name")),
                                   object_of<ParameterObject>(parameter)->value.parameter);
  });
}

int MoxieLayerGetParameters(MoxieLayer layer, int64_t* count, const char* const** names,
                            const MoxieParameter** parameters) {
  return guard([&] {
    const nn::NamedParameters all = layer_of(layer)->parameters();
    required(count, "count") = std::ssize(all);
    required(names, "names");
    required(parameters, "parameters");
    std::vector<std::string> texts;
    std::vector<MoxieParameter> handles;
    for (const nn::NamedParameter& each : all) {
      texts.push_back(each.name);
      return_handle(&handles.emplace_back(), std::make_shared<ParameterObject>(each));
    }
    *names = keep_strings<struct ParameterNames>(std::move(texts));
    *parameters = keep<struct ParameterHandles>(std::move(handles)).data();
  });
}

int MoxieLayerInitialize(MoxieLayer layer, MoxieInitializer initializer, int64_t option_count,
                         const char* const* keys, const char* const* values) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    initialize_with(initializer, attributes_of(option_count, keys, values),
                    [&](const auto&... how) { target->initialize(how...); });
  });
}

int MoxieParameterInitialize(MoxieParameter parameter, const char* name,
                             MoxieInitializer initializer, int64_t option_count,
                             const char* const* keys, const char* const* values) {
  return guard([&] {
    const nn::ParameterPtr target = object_of<ParameterObject>(parameter)->value.parameter;
    initialize_with(initializer, attributes_of(option_count, keys, values),
                    [&](const InitializerPtr& fill, const Device& device, bool again) {
                      target->initialize(fill, std::string(text_of(name, "name")), device, again);
                    });
  });
}

int MoxieLayerCast(MoxieLayer layer, const char* dtype) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    const AttributeMap given{{"dtype", std::string(text_of(dtype, "dtype"))}};
    target->cast(parse_attributes<nn::ParameterOptions>(given).dtype);
  });
}

int MoxieLayerSetCompiled(MoxieLayer layer, int is_compiled) {
  return guard([&] { layer_of(layer)->set_compiled(is_compiled != 0); });
}

int MoxieLayerForward(MoxieLayer layer, int64_t input_count, const NDArrayHandle* inputs,
                      int64_t* output_count, const NDArrayHandle** outputs) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    required(output_count, "output_count");
    required(outputs, "outputs");
    const nn::Tensors results = target->forward(tracked_of(inputs, input_count, "inputs"));
    *outputs = keep<struct LayerArrays>(new_tracked_handles(results)).data();
    *output_count = std::ssize(results);
  });
}

int MoxieLayerForwardSymbols(MoxieLayer layer, int64_t input_count, const SymbolHandle* inputs,
                             int64_t* output_count, const SymbolHandle** outputs) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    required(output_count, "output_count");
    required(outputs, "outputs");
    const SymbolLock lock;
    const nn::Symbols results = target->forward(symbols_of(inputs, input_count, "inputs"));
    *outputs = keep<struct LayerSymbols>(new_symbol_handles(results)).data();
    *output_count = std::ssize(results);
  });
}

int MoxieLayerCompose(MoxieLayer layer, const char* name, int64_t input_count,
                      const SymbolHandle* inputs, int64_t parameter_count,
                      const SymbolHandle* parameters, int64_t* output_count,
                      const SymbolHandle** outputs) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    required(output_count, "output_count");
    required(outputs, "outputs");
    const SymbolLock lock;
    const nn::Symbols results = target->compose(
        std::string(text_of(name, "name")), symbols_of(inputs, input_count, "inputs"),
        symbols_of(parameters, parameter_count, "parameters"));
    *outputs = keep<struct ComposedSymbols>(new_symbol_handles(results)).data();
    *output_count = std::ssize(results);
  });
}

int MoxieParameterCreateVariable(MoxieParameter parameter, const char* name,
                                 SymbolHandle* variable) {
  return guard([&] {
    const nn::ParameterPtr source = object_of<ParameterObject>(parameter)->value.parameter;
    return_symbol(variable, source->variable(std::string(text_of(name, "name"))));
  });
}

int MoxieLayerGetSymbol(MoxieLayer layer, int64_t input_count, SymbolHandle* symbol) {
  return guard([&] {
    const nn::LayerPtr source = layer_of(layer);
    return_symbol(symbol, nn::symbol_of(*source, input_count_of(input_count)));
  });
}

int MoxieLayerSaveParameters(MoxieLayer layer, const char* path) {
  return guard([&] {
    const nn::LayerPtr source = layer_of(layer);
    nn::save_parameters(*source, std::string(text_of(path, "path")));
  });
}

int MoxieLayerLoadParameters(MoxieLayer layer, const char* path, int flags) {
  return guard([&] {
    const nn::LayerPtr target = layer_of(layer);
    if (flags & ~(MOXIE_ALLOW_MISSING | MOXIE_ALLOW_EXTRA)) refuse("unknown flags in {}", flags);
    nn::load_parameters(*target, std::string(text_of(path, "path")), flags & MOXIE_ALLOW_MISSING,
                        flags & MOXIE_ALLOW_EXTRA);
  });
}

int MoxieLayerExport(MoxieLayer layer, int64_t input_count, const char* prefix, int64_t epoch) {
  return guard([&] {
    const nn::LayerPtr source = layer_of(layer);
    nn::export_layer(*source, input_count_of(input_count), std::string(text_of(prefix, "prefix")),
                     narrow<int>(epoch, "the epoch"));
  });
}

// Layers, their parameters, and trainers.
#include "conversions.h"

namespace moxie::jni {
namespace {

NewHandles share(bool are_symbols, void* const* handles, int64_t count) {
  if (!are_symbols) return share_arrays(handles, count);
  NewHandles shared;
  for (int64_t i = 0; i < count; ++i) shared.push_back(get(MXShallowCopySymbol, handles[i]));
  return shared;
}

int forward(void* bridge, int is_symbolic, int64_t input_count, void* const* inputs,
            int64_t parameter_count, void* const* parameters, MoxieLayerCall results) {
  const bool on_symbols = is_symbolic != 0;
  const bool has_returned = in_callback([&] {
    call(bridge, "forward", on_symbols, share(on_symbols, inputs, input_count),
         share(on_symbols, parameters, parameter_count), static_cast<void*>(results));
  });
  return has_returned ? MOXIE_CONTINUE : -1;
}

const Natives natives(
    "ai/moxie/javaapi/LayerNative",
    {
        method("create",
               [](const std::string& name, const Texts& keys, const Texts& values) -> void* {
                 return get<MoxieLayer>(MoxieLayerCreate, name.c_str(), keys.size(), keys.data(),
                                        values.data());
               }),
        method("ofSymbol",
               [](Handle symbol, const Texts& inputs) -> void* {
                 return get<MoxieLayer>(MoxieLayerCreateFromSymbol, symbol, inputs.size(),
                                        inputs.data());
               }),
        method("ofCallback",
               [](jobject bridge) -> void* {
                 return get<MoxieLayer>(MoxieLayerCreateCustom, forward, weak(bridge),
                                        release_weak);
               }),
        method("callReturn",
               [](void* results, const Handles& outputs) {
                 check(MoxieLayerCallReturn(Handle{results}, outputs.size(), outputs.data()));
               }),
        method("addChild",
               [](Handle layer, const std::string& name, Handle child) {
                 check(MoxieLayerAddChild(layer, name.empty() ? nullptr : name.c_str(), child));
               }),
        method("setParameter",
               [](Handle layer, const std::string& name, Handle parameter) {
                 check(MoxieLayerSetParameter(layer, name.c_str(), parameter));
               }),
        method("parameters",
               [](Handle layer) {
                 int64_t count = 0;
                 const char* const* names = nullptr;
                 const auto* handles =
                     get<const MoxieParameter*>(MoxieLayerGetParameters, layer, &count, &names);
                 return std::tuple(Strings(names, names + count),
                                   NewHandles(handles, handles + count));
               }),
        method("initialize",
               [](Handle layer, Handle initializer, const Texts& keys, const Texts& values) {
                 check(MoxieLayerInitialize(layer, initializer, keys.size(), keys.data(),
                                            values.data()));
               }),
        method("setCompiled",
               [](Handle layer, bool compiled) { check(MoxieLayerSetCompiled(layer, compiled)); }),
        method("forward",
               [](Handle layer, bool on_symbols, const Handles& inputs) {
                 return get_list<NewHandles, int64_t, void* const*>(
                     on_symbols ? MoxieLayerForwardSymbols : MoxieLayerForward, layer,
                     inputs.size(), inputs.data());
               }),
        method("symbol",
               [](Handle layer, int inputs) { return get(MoxieLayerGetSymbol, layer, inputs); }),
        method("save",
               [](Handle layer, const std::string& path) {
                 check(MoxieLayerSaveParameters(layer, path.c_str()));
               }),
        method("load",
               [](Handle layer, const std::string& path, bool missing, bool extra) {
                 check(MoxieLayerLoadParameters(
                     layer, path.c_str(),
                     (missing ? MOXIE_ALLOW_MISSING : 0) | (extra ? MOXIE_ALLOW_EXTRA : 0)));
               }),
        method("export",
               [](Handle layer, int inputs, const std::string& prefix, int epoch) {
                 check(MoxieLayerExport(layer, inputs, prefix.c_str(), epoch));
               }),

        method("parameterCreate",
               [](const Texts& keys, const Texts& values) -> void* {
                 return get<MoxieParameter>(MoxieParameterCreate, keys.size(), keys.data(),
                                            values.data());
               }),
        method("parameterSetOptions",
               [](Handle parameter, const Texts& keys, const Texts& values) {
                 check(
                     MoxieParameterSetOptions(parameter, keys.size(), keys.data(), values.data()));
               }),
        method("parameterValue",
               [](Handle parameter) { return get(MoxieParameterGetValue, parameter); }),
        method("parameterGradient",
               [](Handle parameter) { return get(MoxieParameterGetGradient, parameter); }),
        method("parameterSetValue",
               [](Handle parameter, Handle value) {
                 check(MoxieParameterSetValue(parameter, value));
               }),

        method("trainerCreate",
               [](Handle optimizer, const Texts& names, const Handles& parameters) -> void* {
                 return get<MoxieTrainer>(MoxieTrainerCreate, optimizer, names.size(), names.data(),
                                          parameters.as<MoxieParameter>().data());
               }),
        method("trainerStep",
               [](Handle trainer, int batch_size, bool ignores_stale) {
                 check(MoxieTrainerStep(trainer, batch_size, ignores_stale));
               }),
        method("trainerSave",
               [](Handle trainer, const std::string& path) {
                 check(MoxieTrainerSaveState(trainer, path.c_str()));
               }),
        method("trainerLoad",
               [](Handle trainer, const std::string& path) {
                 check(MoxieTrainerLoadState(trainer, path.c_str()));
               }),
    });

}  // namespace
}  // namespace moxie::jni

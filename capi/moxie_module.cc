// Modules, but for the functions that run over an iterator.
#include "base/text.h"
#include "moxie_objects.h"
#include "train/module.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct CreationOptions {
  std::string device = "cpu(0)";

  void declare(Schema& schema) { schema.attribute("device", device, "Where the module runs."); }
};

Leniency leniency_of(int flags) {
  if ((flags & ~(MOXIE_ALLOW_MISSING | MOXIE_ALLOW_EXTRA)) != 0) {
    refuse("expected MOXIE_ALLOW_MISSING, MOXIE_ALLOW_EXTRA, both or 0 as flags, found {}", flags);
  }
  return {(flags & MOXIE_ALLOW_MISSING) != 0, (flags & MOXIE_ALLOW_EXTRA) != 0};
}

// The symbol says which variables are auxiliary, so the prefixes add nothing.
ArrayMap by_variable_name(const NamedArrays& given) {
  ArrayMap arrays;
  for (size_t i = 0; i < given.names.size(); ++i) {
    std::string_view name = given.names[i];
    if (name.starts_with("arg:") || name.starts_with("aux:")) name.remove_prefix(4);
    MOXIE_REQUIRE(arrays.emplace(name, given.arrays[i]).second, ErrorKind::kValue,
                  "expected one value for parameter {}, found two", quoted(name));
  }
  return arrays;
}

}  // namespace

int MoxieModuleCreate(SymbolHandle symbol, int64_t data_count, const char* const* data_names,
                      int64_t label_count, const char* const* label_names, int64_t fixed_count,
                      const char* const* fixed_names, int64_t option_count, const char* const* keys,
                      const char* const* values, MoxieModule* module) {
  return guard([&] {
    const auto given = parse_attributes<CreationOptions>(attributes_of(option_count, keys, values));
    const ModuleOptions options{strings_of(data_names, data_count, "data_names"),
                                strings_of(label_names, label_count, "label_names"),
                                strings_of(fixed_names, fixed_count, "fixed_names"),
                                Device::parse(given.device)};
    auto made = std::make_shared<Module>(snapshot_of(symbol), options);
    return_handle(module, std::make_shared<ModuleObject>(std::move(made)));
  });
}

int MoxieModuleFree(MoxieModule module) {
  return guard([&] { free_handle<ModuleObject>(module); });
}

int MoxieModuleBind(MoxieModule module, int64_t input_count, const char* const* names,
                    const int* ranks, const int64_t* const* shapes, const int* dtypes) {
  return guard(
      [&] { value_of(module)->bind(input_types_of(input_count, names, ranks, shapes, dtypes)); });
}

int MoxieModuleInitParameters(MoxieModule module, MoxieInitializer initializer) {
  return guard([&] { value_of(module)->initialize(*value_of(initializer)); });
}

int MoxieModuleSetParameters(MoxieModule module, int64_t count, const char* const* names,
                             const NDArrayHandle* arrays, int flags) {
  return guard([&] {
    const NamedArrays given{arrays_of(arrays, count, "arrays"), strings_of(names, count, "names")};
    value_of(module)->set_parameters(by_variable_name(given), leniency_of(flags));
  });
}

int MoxieModuleGetParameters(MoxieModule module, int64_t* count, const char* const** names,
                             const NDArrayHandle** arrays) {
  return guard([&] {
    NamedArrays parameters = join_parameters(value_of(module)->parameters());
    required(names, "names") = keep_strings<struct ParameterNames>(std::move(parameters.names));
    return_arrays(count, arrays, parameters.arrays);
  });
}

int MoxieModuleSaveCheckpoint(MoxieModule module, const char* prefix, int64_t epoch) {
  return guard([&] {
    const auto source = value_of(module);
    save_checkpoint(std::string(text_of(prefix, "prefix")), narrow<int>(epoch, "the epoch"),
                    {source->symbol(), source->parameters()});
  });
}

int MoxieModuleLoadCheckpoint(MoxieModule module, const char* prefix, int64_t epoch, int flags) {
  return guard([&] {
    const auto target = value_of(module);
    const Leniency leniency = leniency_of(flags);
    const std::string path = checkpoint_params_path(std::string(text_of(prefix, "prefix")),
                                                    narrow<int>(epoch, "the epoch"));
    const NamedArrays contents = join_parameters(split_parameters(load_params(path), path));
    in_context([&]() -> const std::string& { return path; },
               [&] { target->set_parameters(by_variable_name(contents), leniency); });
  });
}

int MoxieModuleSetOptimizer(MoxieModule module, MoxieOptimizer optimizer) {
  return guard([&] { value_of(module)->set_optimizer(value_of(optimizer)); });
}

int MoxieModuleForward(MoxieModule module, int64_t data_count, const NDArrayHandle* data,
                       int64_t label_count, const NDArrayHandle* labels, int is_training) {
  return guard([&] {
    value_of(module)->forward(arrays_of(data, data_count, "data"),
                              arrays_of(labels, label_count, "labels"), is_training != 0);
  });
}

int MoxieModuleBackward(MoxieModule module, int64_t gradient_count,
                        const NDArrayHandle* output_gradients) {
  return guard([&] {
    value_of(module)->backward(arrays_of(output_gradients, gradient_count, "output_gradients"));
  });
}

int MoxieModuleUpdate(MoxieModule module) {
  return guard([&] { value_of(module)->update(); });
}

int MoxieModuleStep(MoxieModule module, int64_t data_count, const NDArrayHandle* data,
                    int64_t label_count, const NDArrayHandle* labels) {
  return guard([&] {
    value_of(module)->step(arrays_of(data, data_count, "data"),
                           arrays_of(labels, label_count, "labels"));
  });
}

int MoxieModuleGetOutputs(MoxieModule module, int64_t* count, const NDArrayHandle** outputs) {
  return guard([&] { return_arrays(count, outputs, value_of(module)->outputs()); });
}

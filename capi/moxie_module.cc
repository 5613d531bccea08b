// Modules, but for making them and running them over an iterator.
#include "data_iter.h"
#include "moxie_objects.h"
#include "train/resume.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

Leniency leniency_of(int flags) {
  if ((flags & ~(MOXIE_ALLOW_MISSING | MOXIE_ALLOW_EXTRA)) != 0) {
    refuse("expected MOXIE_ALLOW_MISSING, MOXIE_ALLOW_EXTRA, both or 0 as flags, found {}", flags);
  }
  return {(flags & MOXIE_ALLOW_MISSING) != 0, (flags & MOXIE_ALLOW_EXTRA) != 0};
}

}  // namespace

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
    value_of(module)->set_parameters(parameters_of(count, names, arrays), leniency_of(flags));
  });
}

int MoxieModuleGetParameters(MoxieModule module, int64_t* count, const char* const** names,
                             const NDArrayHandle** arrays) {
  return guard([&] {
    return_named_arrays(count, names, arrays, join_parameters(value_of(module)->parameters()));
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
    const ArrayMap contents = by_name(split_parameters(load_params(path), path));
    in_context([&]() -> const std::string& { return path; },
               [&] { target->set_parameters(contents, leniency); });
  });
}

int MoxieModuleSaveTraining(MoxieModule module, DataIterHandle iterator, const char* prefix,
                            int64_t epoch) {
  return guard([&] {
    const auto source = value_of(module);
    const auto batches = iterator ? iterator_of(iterator) : nullptr;
    save_training(*source, batches.get(), std::string(text_of(prefix, "prefix")),
                  narrow<int>(epoch, "the epoch"));
  });
}

int MoxieModuleResumeTraining(MoxieModule module, DataIterHandle iterator, const char* prefix,
                              int64_t epoch, int64_t* begin_epoch, int64_t* batches) {
  return guard([&] {
    const auto target = value_of(module);
    const auto source = iterator ? iterator_of(iterator) : nullptr;
    int64_t& epoch_result = required(begin_epoch, "begin_epoch");
    int64_t& batches_result = required(batches, "batches");
    const FitProgress progress =
        resume_training(*target, source.get(), std::string(text_of(prefix, "prefix")),
                        narrow<int>(epoch, "the epoch"));
    epoch_result = progress.epoch;
    batches_result = progress.batches;
  });
}

int MoxieModuleSetOptimizer(MoxieModule module, MoxieOptimizer optimizer) {
  return guard([&] { value_of(module)->set_optimizer(value_of(optimizer)); });
}

int MoxieModuleGetOptimizer(MoxieModule module, MoxieOptimizer* optimizer) {
  return guard([&] {
    std::shared_ptr<Optimizer> own = value_of(module)->optimizer();
    required(optimizer, "optimizer") = nullptr;
    if (own) return_handle(optimizer, std::make_shared<OptimizerObject>(std::move(own)));
  });
}

int MoxieModuleSetRateMultiplier(MoxieModule module, const char* name, double lr_mult) {
  return guard([&] { value_of(module)->set_multipliers(text_of(name, "name"), lr_mult, {}); });
}

int MoxieModuleSetDecayMultiplier(MoxieModule module, const char* name, double wd_mult) {
  return guard([&] { value_of(module)->set_multipliers(text_of(name, "name"), {}, wd_mult); });
}

int MoxieModuleForward(MoxieModule module, int64_t data_count, const NDArrayHandle* data,
                       int64_t label_count, const NDArrayHandle* labels, int is_training) {
  return guard([&] {
    value_of(module)->forward(
        {arrays_of(data, data_count, "data"), arrays_of(labels, label_count, "labels")},
        is_training != 0);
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
    value_of(module)->step(
        {arrays_of(data, data_count, "data"), arrays_of(labels, label_count, "labels")});
  });
}

int MoxieModuleGetOutputs(MoxieModule module, int64_t* count, const NDArrayHandle** outputs) {
  return guard([&] { return_arrays(count, outputs, value_of(module)->outputs()); });
}

int MoxieModuleGetGradients(MoxieModule module, int64_t* count, const char* const** names,
                            const NDArrayHandle** gradients) {
  return guard(
      [&] { return_named_arrays(count, names, gradients, value_of(module)->gradients()); });
}

int MoxieModuleGetInputGradients(MoxieModule module, int64_t* count,
                                 const NDArrayHandle** gradients) {
  return guard([&] { return_arrays(count, gradients, value_of(module)->input_gradients()); });
}

#include "kvstore.h"
#include "moxie_parameter.h"
#include "train/layers/trainer.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct TrainerObject : nn::Trainer {
  static constexpr std::string_view kKind = "a trainer";

  using Trainer::Trainer;
};

}  // namespace

int MoxieTrainerCreate(MoxieOptimizer optimizer, int64_t count, const char* const* names,
                       const MoxieParameter* parameters, MoxieTrainer* trainer) {
  return guard([&] {
    const auto rule = value_of(optimizer);
    nn::NamedParameters named;
    for (const std::string& name : strings_of(names, count, "names")) {
      MoxieParameter handle = list_of(parameters, count, "parameters")[named.size()];
      named.push_back({name, name, object_of<ParameterObject>(handle)->value.parameter});
    }
    return_handle(trainer, std::make_shared<TrainerObject>(rule, std::move(named)));
  });
}

int MoxieTrainerFree(MoxieTrainer trainer) {
  return guard([&] { free_handle<TrainerObject>(trainer); });
}

int MoxieTrainerSetKVStore(MoxieTrainer trainer, KVStoreHandle store) {
  return guard([&] {
    const auto target = object_of<TrainerObject>(trainer);
    target->set_kvstore(store_of(store));
  });
}

int MoxieTrainerStep(MoxieTrainer trainer, int64_t batch_size, int ignores_stale) {
  return guard([&] { object_of<TrainerObject>(trainer)->step(batch_size, ignores_stale != 0); });
}

int MoxieTrainerSaveState(MoxieTrainer trainer, const char* path) {
  return guard(
      [&] { object_of<TrainerObject>(trainer)->save(std::string(text_of(path, "path"))); });
}

int MoxieTrainerLoadState(MoxieTrainer trainer, const char* path) {
  return guard(
      [&] { object_of<TrainerObject>(trainer)->load(std::string(text_of(path, "path"))); });
}

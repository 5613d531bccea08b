#include "moxie_objects.h"
#include "train/indexed_updater.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct UpdaterObject : IndexedUpdater {
  static constexpr std::string_view kKind = "an updater";

  using IndexedUpdater::IndexedUpdater;
};

}  // namespace

int MoxieUpdaterCreate(MoxieOptimizer optimizer, MoxieUpdater* updater) {
  return guard(
      [&] { return_handle(updater, std::make_shared<UpdaterObject>(value_of(optimizer))); });
}

int MoxieUpdaterFree(MoxieUpdater updater) {
  return guard([&] { free_handle<UpdaterObject>(updater); });
}

int MoxieUpdaterSetOptimizer(MoxieUpdater updater, MoxieOptimizer optimizer) {
  return guard([&] { object_of<UpdaterObject>(updater)->set_optimizer(value_of(optimizer)); });
}

int MoxieUpdaterSetMultipliers(MoxieUpdater updater, int64_t index, double lr_mult,
                               double wd_mult) {
  return guard(
      [&] { object_of<UpdaterObject>(updater)->set_multipliers(index, {lr_mult, wd_mult}); });
}

int MoxieUpdaterUpdate(MoxieUpdater updater, int64_t index, NDArrayHandle weight,
                       NDArrayHandle gradient, int64_t batch_size) {
  return guard([&] {
    object_of<UpdaterObject>(updater)->update(index, array_of(weight), array_of(gradient),
                                              batch_size);
  });
}

int MoxieUpdaterSaveState(MoxieUpdater updater, const char* path) {
  return guard(
      [&] { object_of<UpdaterObject>(updater)->save(std::string(text_of(path, "path"))); });
}

int MoxieUpdaterLoadState(MoxieUpdater updater, const char* path) {
  return guard(
      [&] { object_of<UpdaterObject>(updater)->load(std::string(text_of(path, "path"))); });
}

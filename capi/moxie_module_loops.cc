// The functions that run a module over an iterator.
#include "data_iter.h"
#include "moxie_objects.h"
#include "train/loops.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

std::vector<std::shared_ptr<Metric>> metrics_of(const MoxieMetric* handles, int64_t count) {
  std::vector<std::shared_ptr<Metric>> metrics;
  for (MoxieMetric handle : list_of(handles, count, "metrics")) metrics.push_back(value_of(handle));
  return metrics;
}

FitCallback callback_of(MoxieFitCallback callback, void* user_data) {
  if (!callback) return nullptr;
  return [callback, user_data](int64_t epoch, int64_t batches) {
    const int status = callback(user_data, epoch, batches);
    MOXIE_REQUIRE(status == MOXIE_CONTINUE || status == MOXIE_STOP,
                  "a callback failed with status {} in epoch {}, after {} batches", status, epoch,
                  batches);
    return status == MOXIE_CONTINUE;
  };
}

}  // namespace

int MoxieModuleFit(MoxieModule module, DataIterHandle iterator, int64_t metric_count,
                   const MoxieMetric* metrics, int64_t begin_epoch, int64_t end_epoch,
                   MoxieFitCallback after_batch, MoxieFitCallback after_epoch, void* user_data) {
  return guard([&] {
    fit(*value_of(module), *iterator_of(iterator), metrics_of(metrics, metric_count),
        {begin_epoch, end_epoch, callback_of(after_batch, user_data),
         callback_of(after_epoch, user_data)});
  });
}

int MoxieModuleScore(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                     int64_t metric_count, const MoxieMetric* metrics) {
  return guard([&] {
    score(*value_of(module), *iterator_of(iterator), max_batches,
          metrics_of(metrics, metric_count));
  });
}

int MoxieModulePredict(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                       int64_t* count, const NDArrayHandle** outputs) {
  return guard([&] {
    return_arrays(count, outputs, predict(*value_of(module), *iterator_of(iterator), max_batches));
  });
}

#include "moxie_objects.h"
#include "train/optimizer.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieOptimizerCreate(const char* name, int64_t option_count, const char* const* keys,
                         const char* const* values, MoxieOptimizer* optimizer) {
  return guard([&] {
    auto made = make_optimizer(text_of(name, "name"), attributes_of(option_count, keys, values));
    return_handle(optimizer, std::make_shared<OptimizerObject>(std::move(made)));
  });
}

int MoxieOptimizerFree(MoxieOptimizer optimizer) {
  return guard([&] { free_handle<OptimizerObject>(optimizer); });
}

int MoxieOptimizerGetLearningRate(MoxieOptimizer optimizer, double* rate) {
  return guard([&] { required(rate, "rate") = value_of(optimizer)->learning_rate(); });
}

int MoxieOptimizerSetLearningRate(MoxieOptimizer optimizer, double rate) {
  return guard([&] { value_of(optimizer)->set_learning_rate(rate); });
}

int MoxieOptimizerGetScheduledRate(MoxieOptimizer optimizer, int64_t update, double* rate) {
  return guard([&] {
    const auto source = value_of(optimizer);
    if (update < 1) refuse("expected the number of an update, from 1, found {}", update);
    required(rate, "rate") = source->scheduled_rate(update);
  });
}

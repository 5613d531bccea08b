// The functions that run a module over an iterator.
#include "data_iter.h"
#include "moxie_objects.h"
#include "train/loops.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct ValidationOptions {
  std::optional<int64_t> patience;
  double min_delta = 0;
  std::string goal = "auto";
  bool restore_best = false;

  void declare(Schema& schema) {
    schema.attribute("patience", patience, "Stop after this many epochs in a row without a gain.")
        .at_least(1);
    schema.attribute("min_delta", min_delta, "A gain is greater than this.").at_least(0);
    schema.attribute("goal", goal, "Which way the metric improves.")
        .choices({"auto", "max", "min"});
    schema.attribute("restore_best", restore_best, "End with the parameters of the best epoch.");
  }
};

Validation make_validation(std::shared_ptr<Iterator> iterator,
                           std::vector<std::shared_ptr<Metric>> metrics, const AttributeMap& text) {
  const auto options = parse_attributes<ValidationOptions>(text);
  MOXIE_REQUIRE(!metrics.empty(), ErrorKind::kValue,
                "expected at least one metric to validate with, found none");
  const std::optional<bool> higher_is_better =
      options.goal == "auto" ? metrics[0]->higher_is_better() : options.goal == "max";
  MOXIE_REQUIRE(higher_is_better || (!options.patience && !options.restore_best), ErrorKind::kValue,
                "expected the option 'goal', min or max, to stop early by a custom metric");
  return {std::move(iterator), std::move(metrics), higher_is_better.value_or(false),
          options.min_delta,   options.patience,   options.restore_best};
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

int MoxieSetInterruptCheck(MoxieInterruptCheck check, void* user_data) {
  return guard([&] { set_interrupt_check({check, user_data}); });
}

int MoxieModuleFit(MoxieModule module, DataIterHandle iterator, int64_t metric_count,
                   const MoxieMetric* metrics, int64_t begin_epoch, int64_t end_epoch,
                   MoxieFitCallback after_batch, MoxieFitCallback after_epoch, void* user_data) {
  return guard([&] {
    const auto target = value_of(module);
    fit(*target, *iterator_of(iterator), values_of(metrics, metric_count, "metrics"),
        {begin_epoch, end_epoch, callback_of(after_batch, user_data),
         callback_of(after_epoch, user_data)});
  });
}

int MoxieModuleSetInitializer(MoxieModule module, MoxieInitializer initializer) {
  return guard([&] {
    const auto target = value_of(module);
    auto chosen = initializer ? value_of(initializer) : nullptr;
    target->with_fit_state([&](FitState& state) { std::swap(state.initializer, chosen); });
  });
}

int MoxieModuleSetValidation(MoxieModule module, DataIterHandle iterator, int64_t metric_count,
                             const MoxieMetric* metrics, int64_t option_count,
                             const char* const* keys, const char* const* values) {
  return guard([&] {
    const auto target = value_of(module);
    std::optional<Validation> validation;
    if (iterator) {
      validation =
          make_validation(iterator_of(iterator), values_of(metrics, metric_count, "metrics"),
                          attributes_of(option_count, keys, values));
    }
    // The earlier one is dropped without the lock, since that may call the user's code.
    target->with_fit_state([&](FitState& state) { std::swap(state.validation, validation); });
  });
}

int MoxieModuleGetBestEpoch(MoxieModule module, int64_t* epoch, double* value) {
  return guard([&] {
    value_of(module)->with_fit_state([&](const FitState& state) {
      const BestEpoch none{-1, std::numeric_limits<double>::quiet_NaN()};
      const BestEpoch& best = state.progress && state.progress->best ? *state.progress->best : none;
      required(epoch, "epoch") = best.epoch;
      required(value, "value") = best.value;
    });
  });
}

int MoxieModuleScore(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                     int64_t metric_count, const MoxieMetric* metrics) {
  return guard([&] {
    const auto source = value_of(module);
    score(*source, *iterator_of(iterator), max_batches,
          values_of(metrics, metric_count, "metrics"));
  });
}

int MoxieModulePredict(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                       int64_t* count, const NDArrayHandle** outputs) {
  return guard([&] {
    const auto source = value_of(module);
    return_arrays(count, outputs, predict(*source, *iterator_of(iterator), max_batches));
  });
}

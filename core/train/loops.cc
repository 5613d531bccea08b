#include "train/loops.h"

#include <cmath>

#include "base/text.h"
#include "train/conversion.h"
#include "train/job_loops.h"

namespace moxie {
namespace {

thread_local InterruptCheck interrupt_check;

// Hands each batch, and how many came before it, to `use` until that returns false or the pass
// ends. Says whether the pass ended. Unless batches are done already, it starts a new pass.
bool for_each_batch(Iterator& iterator, int64_t done, int64_t max_batches,
                    FunctionRef<bool(const Batch&, int64_t)> use) {
  if (done == 0) iterator.reset();
  for (int64_t index = done; index != max_batches; ++index) {
    MOXIE_REQUIRE(!interrupt_check.ask || interrupt_check.ask(interrupt_check.user_data) == 0,
                  "interrupted after {} batches", index);
    const std::optional<Batch> batch = iterator.next();
    MOXIE_REQUIRE(batch || index > 0, "expected an iterator with at least one batch, found none");
    if (!batch) break;
    if (!use(*batch, index)) return false;
  }
  return true;
}

Feed feed_of(const Batch& batch) { return {batch.data, batch.labels, batch.bucket}; }

void reset(Metrics metrics) {
  for (const auto& metric : metrics) metric->reset();
}

void measure(Metrics metrics, const Batch& batch, std::span<const Array> outputs) {
  for (const auto& metric : metrics) metric->update(batch.labels, outputs, batch.pad);
}

void require_numbers(const Module& module, std::span<const Array> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    read_floats(outputs[i], [&](std::span<const float> values) {
      if (std::ranges::none_of(values, [](float x) { return std::isnan(x); })) return;
      const std::vector<std::string> names = module.symbol().output_names();
      fail(ErrorKind::kValue,
           "output {} is NaN: the data holds one, or training has diverged and needs a lower "
           "learning rate",
           names.size() == outputs.size() ? quoted(names[i]) : std::to_string(i));
    });
  }
}

bool is_at(const Iterator& iterator, const IteratorPosition& wanted) {
  const IteratorPosition now = iterator.position();
  return now.seed == wanted.seed && now.pass == wanted.pass && now.phase == wanted.phase &&
         now.rows == wanted.rows;
}

// The batch settles the shapes, unless the module is bound.
void initialize_for(const Batch& batch, Module& module, const Initializer& initializer) {
  bool needs_shapes = false;
  for (const ParameterSet* set : module.parameter_sets()) {
    const auto held = set->lock();
    for (const Parameter& parameter : set->all()) {
      needs_shapes |= parameter.weight->value.is_none() && !parameter.weight->type.shape.has_rank();
    }
  }
  std::vector<InputType> inputs;
  const auto add = [&](const std::vector<std::string>& names, const std::vector<Array>& arrays) {
    for (size_t i = 0; i < std::min(names.size(), arrays.size()); ++i) {
      inputs.push_back({names[i], {arrays[i].shape(), DType::kUnknown}});
    }
  };
  add(module.data_names(), batch.data);
  add(module.label_names(), batch.labels);
  if (needs_shapes) module.bind(inputs);
  module.initialize(initializer);
}

// One call of `fit`. The module gets a copy of the progress before each callback, which may save
// it.
class Fit {
 public:
  Fit(Module& module, Iterator& iterator, Metrics metrics, const FitOptions& options)
      : module_(module), iterator_(iterator), metrics_(metrics), options_(options) {
    progress_.epoch = options.begin_epoch;
    std::optional<IteratorPosition> position;
    module.with_fit_state([&](FitState& state) {
      position = state.resumed_position;
      initializer_ = state.initializer;
      validation_ = state.validation;
      if (state.is_resumed && state.progress) take_up(*state.progress);
      state.is_resumed = false;
    });
    // If the iterator has been used since it was resumed, the epoch would lose or repeat batches.
    if (progress_.batches > 0 && position && !is_at(iterator, *position)) iterator.seek(*position);
    if (validation_ && validation_->iterator.get() != &iterator && progress_.validation_position) {
      in_context([] { return "validation data"; },
                 [&] { validation_->iterator->seek(*progress_.validation_position); });
    }
    publish();
  }

  void run() {
    while (progress_.epoch < options_.end_epoch && has_patience()) {
      if (!train_epoch()) return;
      meet_after_epoch();
      if (validation_) validate(*validation_);
      const int64_t epoch = progress_.epoch++;
      const int64_t batches = std::exchange(progress_.batches, 0);
      progress_.metrics.clear();
      publish();
      if (options_.after_epoch && !options_.after_epoch(epoch, batches)) return;
    }
    if (validation_ && validation_->restores_best && progress_.best &&
        !progress_.best->parameters.empty()) {
      module_.set_parameters(progress_.best->parameters);
    }
  }

 private:
  void take_up(const FitProgress& saved) {
    if (saved.epoch == options_.begin_epoch) {
      progress_ = saved;
      return;
    }
    MOXIE_REQUIRE(saved.batches == 0, ErrorKind::kValue,
                  "expected begin_epoch {}, in the middle of which training was resumed, found {}",
                  saved.epoch, options_.begin_epoch);
  }

  void publish() {
    module_.with_fit_state([&](FitState& state) { state.progress = progress_; });
  }

  // Spares each batch a copy of the best parameters' names.
  void publish_batch() {
    std::vector<MetricState> states;
    for (const auto& metric : metrics_) metric->add_state(states);
    module_.with_fit_state([&](FitState& state) {
      if (!state.progress) return;
      state.progress->batches = progress_.batches;
      state.progress->metrics = std::move(states);
    });
  }

  bool has_patience() const {
    return !validation_ || !validation_->patience ||
           progress_.epochs_without_gain < *validation_->patience;
  }

  // Says whether the epoch came to its end.
  bool train_epoch() {
    reset(metrics_);
    if (progress_.batches > 0) {
      std::vector<MetricState> saved = progress_.metrics;
      for (const auto& metric : metrics_) metric->take_state(saved);
    }
    const auto train = [&](const Batch& batch, int64_t index) {
      in_context([&] { return fmt::format("epoch {}, batch {}", progress_.epoch, index); },
                 [&] {
                   if (const auto first = std::exchange(initializer_, nullptr)) {
                     initialize_for(batch, module_, *first);
                   }
                   const std::vector<Array> outputs = module_.step(feed_of(batch));
                   require_numbers(module_, outputs);
                   measure(metrics_, batch, outputs);
                 });
      progress_.batches = index + 1;
      publish_batch();
      return !options_.after_batch || options_.after_batch(progress_.epoch, progress_.batches);
    };
    return for_each_batch(iterator_, progress_.batches, -1, train);
  }

  // Asynchronous workers wait for each other only if they have to decide when to stop.
  void meet_after_epoch() {
    const std::shared_ptr<Exchange> exchange = exchange_of(module_);
    if (!exchange || !(exchange->is_synchronous() || validation_)) return;
    meet_workers(module_, fmt::format("the end of epoch {}", progress_.epoch));
    merge_metrics(module_, metrics_);
  }

  void validate(const Validation& validation) {
    in_context([&] { return fmt::format("validating epoch {}", progress_.epoch); },
               [&] { score(module_, *validation.iterator, -1, validation.metrics); });
    progress_.validation_position = validation.iterator->position();
    merge_metrics(module_, validation.metrics);
    const double value = agreed_value(module_, validation.metrics[0]->value());
    const double sign = validation.higher_is_better ? 1 : -1;
    std::optional<BestEpoch>& best = progress_.best;
    if (best ? sign * (value - best->value) > validation.least_gain : !std::isnan(value)) {
      best = {progress_.epoch, value};
      if (validation.restores_best) best->parameters = by_name(module_.parameters());
      progress_.epochs_without_gain = 0;
    } else {
      ++progress_.epochs_without_gain;
    }
  }

  Module& module_;
  Iterator& iterator_;
  Metrics metrics_;
  const FitOptions& options_;
  std::shared_ptr<const Initializer> initializer_;  // until the first batch
  std::optional<Validation> validation_;
  FitProgress progress_;
};

}  // namespace

void set_interrupt_check(InterruptCheck check) { interrupt_check = check; }

void fit(Module& module, Iterator& iterator, Metrics metrics, const FitOptions& options) {
  MOXIE_REQUIRE(0 <= options.begin_epoch && options.begin_epoch <= options.end_epoch,
                ErrorKind::kValue, "expected 0 <= begin_epoch <= end_epoch, found {} and {}",
                options.begin_epoch, options.end_epoch);
  Fit(module, iterator, metrics, options).run();
}

void score(Module& module, Iterator& iterator, int64_t max_batches, Metrics metrics) {
  reset(metrics);
  for_each_batch(iterator, 0, max_batches, [&](const Batch& batch, int64_t index) {
    in_context([&] { return fmt::format("batch {}", index); },
               [&] { measure(metrics, batch, module.forward(feed_of(batch), false)); });
    return true;
  });
}

std::vector<Array> predict(Module& module, Iterator& iterator, int64_t max_batches) {
  MOXIE_REQUIRE(max_batches != 0, ErrorKind::kValue,
                "expected at least one batch to predict, found max_batches 0");
  std::vector<std::vector<Array>> parts;
  for_each_batch(iterator, 0, max_batches, [&](const Batch& batch, int64_t index) {
    const Feed feed = feed_of(batch);
    const std::vector<Array> outputs = module.forward(feed, false);
    if (index == 0) parts.resize(outputs.size());
    MOXIE_REQUIRE(outputs.size() == parts.size(),
                  "batch {}: expected {} outputs, as the first batch had, found {}", index,
                  parts.size(), outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto rows = without_padding(outputs[i], feed.example_count(), batch.pad);
      MOXIE_REQUIRE(rows, "expected an output with rows for each of {} examples, found shape {}",
                    feed.example_count(), outputs[i].shape());
      parts[i].push_back(rows->clone(Device{}));
    }
    return true;
  });
  std::vector<Array> results;
  results.reserve(parts.size());
  for (std::vector<Array>& output : parts) {
    results.emplace_back(join_rows(std::exchange(output, {}), Device{})).wait_to_read();
  }
  return results;
}

}  // namespace moxie

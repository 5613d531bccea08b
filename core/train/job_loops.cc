#include "train/job_loops.h"

#include "ops/eager.h"

namespace moxie {
namespace {

// In float64, so that workers that agree leave the values exactly as they are.
void average(dist::Job& job, std::span<const dist::Named> arrays) {
  std::vector<dist::Named> sums;
  for (const auto& [name, array] : arrays) {
    sums.push_back({name, dist::converted(array, DType::kFloat64).clone(Device{})});
  }
  dist::Residuals none;
  dist::sum_in_place(job, sums, {}, none);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Array mean =
        invoke("_div_scalar", {sums[i].array}, {{"scalar", std::to_string(job.size())}})[0];
    arrays[i].array.copy_from(dist::converted(mean, arrays[i].array.dtype()));
  }
}

}  // namespace

std::shared_ptr<Exchange> exchange_of(Module& module) {
  const ParameterSet& set = *module.parameter_sets().front();
  const auto held = set.lock();
  return set.store()->exchange;
}

void meet_workers(Module& module, const std::string& place) {
  for (ParameterSet* set : module.parameter_sets()) {
    const auto held = set->lock();
    const std::shared_ptr<Exchange>& exchange = set->store()->exchange;
    if (!exchange) continue;
    set->share_weights();
    std::vector<dist::Named> trained;
    std::vector<dist::Named> states;
    for (const Parameter& parameter : set->all()) {
      const dist::Named named{parameter.name(), parameter.weight->value};
      if (parameter.is_trained()) trained.push_back(named);
      if (parameter.is_auxiliary && is_floating(named.array.dtype())) states.push_back(named);
    }
    exchange->catch_up(trained, place);
    average(exchange->job(), states);
  }
}

void merge_metrics(Module& module, Metrics metrics) {
  const std::shared_ptr<Exchange> exchange = exchange_of(module);
  if (!exchange) return;
  dist::Job& job = exchange->job();
  std::vector<MetricState> states;
  for (const auto& metric : metrics) metric->add_state(states);
  for (auto& [name, sums] : states) {
    const std::string place = "the metric " + name;
    // Some metrics have sums for each class that they have seen.
    std::vector<double> lengths(job.size());
    lengths[job.rank()] = static_cast<double>(sums.size());
    sums.resize(static_cast<size_t>(std::ranges::max(job.sum(place, lengths))));
    sums = job.sum(place, sums);
  }
  for (const auto& metric : metrics) metric->take_state(states);
}

double agreed_value(Module& module, double value) {
  const std::shared_ptr<Exchange> exchange = exchange_of(module);
  if (!exchange) return value;
  dist::Job& job = exchange->job();
  return job.sum("the end of a validation", {job.rank() == 0 ? value : 0})[0];
}

}  // namespace moxie

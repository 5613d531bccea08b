#pragma once

#include <mxnet-cpp/symbol.h>

#include <regex>

namespace mxnet {
namespace cpp {

/// The root of the mean square.
inline NDArray _default_monitor_func(const NDArray& x) {
  return Operator("norm")(x).Invoke().at(0) / std::sqrt(static_cast<mx_float>(x.Size()));
}

/// Collects a statistic of each output and parameter whose name matches, in every nth batch.
class Monitor {
 public:
  using StatFunc = std::function<NDArray(const NDArray&)>;
  using Stat = std::tuple<int, std::string, NDArray>;  ///< The batch, the name and the statistic.

  // A template, so that only the programs that use it spend seconds on compiling std::regex.
  template <class Pattern = std::regex>
  Monitor(int interval, const Pattern& pattern = Pattern(".*"),
          const StatFunc& stat_func = _default_monitor_func)
      : interval_(interval) {
    CHECK_GT(interval, 0);
    log_->matches = [pattern](const std::string& name) { return std::regex_match(name, pattern); };
    log_->measure = stat_func;
  }

  void install(Executor* exe) {
    moxie_detail::check(
        MXExecutorSetMonitorCallback(CHECK_NOTNULL(exe)->handle_.handle(), observe, log_.get()));
    exe->monitor_ = log_;
    for (const auto& arrays : {exe->arg_dict(), exe->aux_dict()}) {
      watched_.insert(watched_.end(), arrays.begin(), arrays.end());
    }
  }
  /// Call it before the forward pass of each batch.
  void tic() {
    if (log_->step++ % interval_ != 0) return;
    log_->is_active = true;
    log_->stats.clear();
  }
  /// Call it after each batch. It gives nothing between intervals.
  std::vector<Stat> toc() {
    for (const auto& named : watched_) log_->add(named.first, named.second);
    log_->is_active = false;
    std::vector<Stat> stats;
    stats.swap(log_->stats);
    return stats;
  }
  void toc_print() {
    for (const Stat& stat : toc()) {
      const NDArray& value = std::get<2>(stat);
      LG << "Batch: " << std::get<0>(stat) << ' ' << std::get<1>(stat) << ' '
         << (value.Size() == 1 ? moxie_detail::text_of(value.At(0)) : moxie_detail::text_of(value));
    }
  }

 private:
  struct Log {
    void add(const std::string& name, const NDArray& array) {
      if (is_active && matches(name)) stats.emplace_back(step, name, measure(array));
    }

    std::function<bool(const std::string&)> matches;
    StatFunc measure;
    std::vector<Stat> stats;
    int step = 0;
    bool is_active = false;
  };

  static void observe(const char* name, NDArrayHandle handle, void* log) {
    moxie_detail::guarded([&] {
      static_cast<Log*>(log)->add(name, NDArray(handle));
      return 0;
    });
  }

  int interval_;
  std::shared_ptr<Log> log_ = std::make_shared<Log>();
  std::vector<std::pair<std::string, NDArray>> watched_;
};

}  // namespace cpp
}  // namespace mxnet

// Initializers, optimizers and metrics. docs/training.md lists their names and options.
#pragma once

#include <moxie/cpp/symbol.h>

#include <functional>

namespace moxie::inline v1 {

class Initializer : public ownership::Handle<MoxieInitializer, MoxieInitializerFree> {
 public:
  using Handle::Handle;
  /// Such as "xavier", "uniform" or "normal".
  explicit Initializer(const std::string& name, const Options& options = {})
      : Handle(detail::ask_with<MoxieInitializer>(options, MoxieInitializerCreate,
                                                  detail::c_string(name))) {}

  using Fill = std::function<void(const std::string& name, const Array& zeros)>;
  /// Your own, which overwrites the array of each parameter.
  static Initializer custom(const Fill& fill) {
    const auto call = [](void* user_data, const char* name, NDArrayHandle array) {
      return detail::guarded([&] {
        (*static_cast<Fill*>(user_data))(name, detail::borrow<Array>(&array, 1)[0]);
        return MOXIE_CONTINUE;
      });
    };
    return Initializer(detail::ask<MoxieInitializer>(MoxieInitializerCreateCustom, +call,
                                                     new Fill(fill), detail::release<Fill>));
  }

  /// Fills the array as the end of its name asks: a weight at random, a bias with 0, and so on.
  void operator()(const std::string& name, const Array& array) const {
    detail::check(MoxieInitializerApply(handle(), detail::c_string(name), array.handle()));
  }
};

class Optimizer : public ownership::Handle<MoxieOptimizer, MoxieOptimizerFree> {
 public:
  using Handle::Handle;
  /// Such as "sgd" or "adam". The options include the schedule of the learning rate.
  explicit Optimizer(const std::string& name, const Options& options = {})
      : Handle(detail::ask_with<MoxieOptimizer>(options, MoxieOptimizerCreate,
                                                detail::c_string(name))) {}

  double learning_rate() const {
    return detail::ask<double>(MoxieOptimizerGetLearningRate, handle());
  }
  /// Takes effect with the next update of every module and trainer that uses the optimizer.
  void set_learning_rate(double rate) const {
    detail::check(MoxieOptimizerSetLearningRate(handle(), rate));
  }
};

class Metric : public ownership::Handle<MoxieMetric, MoxieMetricFree> {
 public:
  using Handle::Handle;
  /// Such as "accuracy" or "mse".
  explicit Metric(const std::string& name, const Options& options = {})
      : Handle(detail::ask_with<MoxieMetric>(options, MoxieMetricCreate, detail::c_string(name))) {}

  /// What a batch adds. The metric's value is the total of `sum` over that of `count`.
  struct Tally {
    double sum = 0;
    double count = 1;
  };
  using Measure = std::function<Tally(const Arrays& labels, const Arrays& outputs)>;
  /// Your own, which gets each batch without its padding.
  static Metric custom(const std::string& name, const Measure& measure) {
    const char* const text = detail::c_string(name);
    return Metric(detail::ask<MoxieMetric>(MoxieMetricCreateCustom, text, call, nullptr, nullptr,
                                           new Measure(measure), detail::release<Measure>));
  }

  void reset() const { detail::check(MoxieMetricReset(handle())); }
  /// Adds a batch, whose last `padding` rows do not count.
  void update(const Arrays& labels, const Arrays& outputs, int64_t padding = 0) const {
    detail::check(MoxieMetricUpdate(handle(), std::ssize(labels), detail::handles_of(labels).data(),
                                    std::ssize(outputs), detail::handles_of(outputs).data(),
                                    padding));
  }
  /// Since the last reset; NaN if nothing was counted.
  double value() const { return detail::ask<double>(MoxieMetricGet, handle()); }

 private:
  static int call(void* measure, int64_t label_count, const NDArrayHandle* labels,
                  int64_t output_count, const NDArrayHandle* outputs, double* sum, double* count) {
    return detail::guarded([&] {
      const Tally tally = (*static_cast<Measure*>(measure))(
          detail::borrow<Array>(labels, label_count), detail::borrow<Array>(outputs, output_count));
      *sum = tally.sum;
      *count = tally.count;
      return MOXIE_CONTINUE;
    });
  }
};

using Metrics = std::vector<Metric>;

/// How far a set of parameters may depart from those that a module or layer has.
struct Leniency {
  bool allow_missing = false;  ///< Parameters that are not given stay as they are.
  bool allow_extra = false;    ///< Names that are not parameters are ignored.
};

namespace detail {

inline int flags_of(Leniency leniency) {
  return (leniency.allow_missing ? MOXIE_ALLOW_MISSING : 0) |
         (leniency.allow_extra ? MOXIE_ALLOW_EXTRA : 0);
}

// Calls a function of the library that gives a count, and as many names and new handles.
template <class Object, class Result, class Function, class Raw>
Result ask_named(Function function, Raw owner) {
  int64_t count = 0;
  const char* const* names = nullptr;
  const auto handles = ask<const RawOf<Object>*>(function, owner, &count, &names);
  Result named;
  for (int64_t i = 0; i < count; ++i) named.insert(named.end(), {names[i], Object(handles[i])});
  return named;
}

}  // namespace detail
}  // namespace moxie::inline v1

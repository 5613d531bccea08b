#pragma once

#include <mxnet-cpp/ndarray.h>

namespace mxnet {
namespace cpp {

/// A subclass adds to `sum_metric` and `num_inst`, whose ratio is the value.
class EvalMetric {
 public:
  explicit EvalMetric(const std::string& name, int num = 0) : name(name), num(num) {}
  virtual ~EvalMetric() = default;

  virtual void Update(NDArray labels, NDArray preds) = 0;
  void Reset() {
    sum_metric = 0;
    num_inst = 0;
  }
  /// NaN if nothing was counted.
  float Get() const { return static_cast<float>(sum_metric / num_inst); }

 protected:
  /// Both must have the same size or, if strict, the same shape.
  static void CheckLabelShapes(const NDArray& labels, const NDArray& preds, bool strict = false) {
    if (strict) {
      CHECK_EQ(Shape(labels.GetShape()), Shape(preds.GetShape()));
    } else {
      CHECK_EQ(labels.Size(), preds.Size());
    }
  }

  std::string name;
  int num;
  double sum_metric = 0;
  int num_inst = 0;
};

/// One of the library's metrics, averaged over labels or else over batches.
class MoxieBuiltinMetric : public EvalMetric {
 public:
  void Update(NDArray labels, NDArray preds) override {
    NDArrayHandle arrays[] = {labels.handle(), preds.handle()};
    moxie_detail::check(MoxieMetricReset(metric_.handle()));
    moxie_detail::check(MoxieMetricUpdate(metric_.handle(), 1, &arrays[0], 1, &arrays[1], 0));
    const int count = counts_labels_ ? static_cast<int>(labels.Size()) : 1;
    sum_metric += count * moxie_detail::ask<double>(MoxieMetricGet, metric_.handle());
    num_inst += count;
  }

 protected:
  MoxieBuiltinMetric(const char* name, const char* kind, bool counts_labels,
                     const ::moxie::Options& options = {})
      : EvalMetric(name),
        metric_(moxie_detail::ask_with<MoxieMetric>(options, MoxieMetricCreate, kind)),
        counts_labels_(counts_labels) {}

 private:
  ::moxie::ownership::Handle<MoxieMetric, MoxieMetricFree> metric_;
  bool counts_labels_;
};

struct Accuracy : MoxieBuiltinMetric {
  Accuracy() : MoxieBuiltinMetric("accuracy", "accuracy", true) {}
};
struct LogLoss : MoxieBuiltinMetric {
  LogLoss() : MoxieBuiltinMetric("logloss", "cross-entropy", true, {{"eps", 1e-15}}) {}
};
struct MAE : MoxieBuiltinMetric {
  MAE() : MoxieBuiltinMetric("mae", "mae", false) {}
};
struct MSE : MoxieBuiltinMetric {
  MSE() : MoxieBuiltinMetric("mse", "mse", false) {}
};
struct RMSE : MoxieBuiltinMetric {
  RMSE() : MoxieBuiltinMetric("rmse", "rmse", false) {}
};
struct PSNR : MoxieBuiltinMetric {
  PSNR() : MoxieBuiltinMetric("psnr", "psnr", false) {}
};

}  // namespace cpp
}  // namespace mxnet

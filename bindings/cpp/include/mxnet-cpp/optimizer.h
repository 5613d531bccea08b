#pragma once

#include <mxnet-cpp/lr_scheduler.h>
#include <mxnet-cpp/ndarray.h>

namespace mxnet {
namespace cpp {

/// Keeps the parameters and the schedule. A subclass makes the updates.
class Optimizer {
 public:
  explicit Optimizer(unsigned begin_num_update = 0)
      : begin_num_update_(begin_num_update), num_update_(begin_num_update) {}
  virtual ~Optimizer() = default;

  virtual std::string GetType() const = 0;
  /// Changes the weight in place. State, such as a momentum, belongs to the index.
  virtual void Update(int index, NDArray weight, NDArray grad) = 0;

  /// Such as lr, wd, momentum, rescale_grad and clip_gradient, at any time.
  template <class T>
  Optimizer* SetParam(const std::string& name, const T& value) {
    if (name == "learning_rate") return SetParam("lr", value);
    params_[name] = moxie_detail::text_of(value);
    if (name == "lr" && lrScheduler_) lrScheduler_->SetLR(number("lr"));
    return this;
  }
  Optimizer* SetLRScheduler(std::unique_ptr<LRScheduler> scheduler) {
    CHECK_NOTNULL(scheduler)->SetLR(number("lr"));
    lrScheduler_ = std::move(scheduler);
    return this;
  }
  /// Lines of "name=value".
  std::string Serialize() const {
    std::string text = "opt_type=" + GetType();
    for (const auto& param : params_) text += '\n' + param.first + '=' + param.second;
    return text;
  }

 protected:
  unsigned UpdateCount_(int index) {
    const unsigned count = ++count_.emplace(index, begin_num_update_).first->second;
    return num_update_ = std::max(num_update_, count);
  }
  float GetLR_(int /*index*/) {
    return lrScheduler_ ? lrScheduler_->GetLR(num_update_) : number("lr");
  }
  float GetWD_(int /*index*/) { return number("wd"); }
  /// For a subclass to override, and to call from its `Update`.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): overrides spell it so.
  virtual void CreateState_(int /*index*/, NDArray /*weight*/) {}

  std::map<std::string, std::string> params_{{"lr", "0.01"}, {"wd", "0"}};
  std::map<int, unsigned> count_;
  unsigned begin_num_update_;
  unsigned num_update_;
  std::unique_ptr<LRScheduler> lrScheduler_;

 private:
  friend class MoxieBuiltinOptimizer;

  float number(const char* name) {
    moxie_detail::PlainStream text;
    float value = 0;
    text.str(params_[name]);
    if (text >> value && text.eof()) return value;
    moxie_detail::fail("expected a number for '", name, "', found '", params_[name], "'");
  }
};

/// One of the library's optimizers, with mxnet-cpp's defaults.
class MoxieBuiltinOptimizer : public Optimizer {
 public:
  std::string GetType() const override { return type_; }

  void Update(int index, NDArray weight, NDArray grad) override {
    if (params_ != applied_) configure();
    // As in MXNet, the schedule is asked before the update counts, and AdaDelta has no rate.
    const float rate = type_ == "adadelta" ? 1 : GetLR_(index);
    moxie_detail::check(MoxieOptimizerSetLearningRate(optimizer_.handle(), rate));
    moxie_detail::check(
        MoxieUpdaterUpdate(updater_.handle(), index, weight.handle(), grad.handle(), 1));
    UpdateCount_(index);
  }

 protected:
  MoxieBuiltinOptimizer(const char* type, unsigned begin_num_update,
                        const ::moxie::Options& defaults = {})
      : Optimizer(begin_num_update), type_(type), defaults_(defaults) {}

 private:
  friend class KVStore;

  // For a store that applies it without calling back, and so without a schedule.
  MoxieOptimizer native() {
    if (lrScheduler_) moxie_detail::fail("an asynchronous store cannot follow an LRScheduler");
    configure();
    moxie_detail::check(
        MoxieOptimizerSetLearningRate(optimizer_.handle(), type_ == "adadelta" ? 1 : GetLR_(0)));
    return optimizer_.handle();
  }

  // The library's optimizers are fixed, apart from their rate.
  void configure() {
    applied_["lr"] = params_["lr"];
    if (params_ == applied_) return;
    ::moxie::Options options = defaults_;
    for (const auto& param : params_) options[param.first] = param.second;
    options.erase("lr");
    options.erase("lazy_update");
    // Programs set a momentum whichever optimizer they were asked for.
    if (type_ != "sgd" && type_ != "signum") options.erase("momentum");
    const decltype(optimizer_) made(
        moxie_detail::ask_with<MoxieOptimizer>(options, MoxieOptimizerCreate, type_.c_str()));
    // The state has a momentum only while that is on, so switching it starts afresh.
    const bool has_momentum =
        options.count("momentum") > 0 && params_.count("momentum") > 0 && number("momentum") != 0;
    if (updater_.handle() && has_momentum == has_momentum_) {
      moxie_detail::check(MoxieUpdaterSetOptimizer(updater_.handle(), made.handle()));
    } else {
      updater_ =
          decltype(updater_)(moxie_detail::ask<MoxieUpdater>(MoxieUpdaterCreate, made.handle()));
    }
    optimizer_ = made;
    has_momentum_ = has_momentum;
    applied_ = params_;
  }

  std::string type_;
  ::moxie::Options defaults_;
  std::map<std::string, std::string> applied_;
  bool has_momentum_ = false;
  ::moxie::ownership::Handle<MoxieOptimizer, MoxieOptimizerFree> optimizer_;
  ::moxie::ownership::Handle<MoxieUpdater, MoxieUpdaterFree> updater_;
};

#define MOXIE_OPTIMIZER(CLASS, TYPE, ...)                               \
  class CLASS : public MoxieBuiltinOptimizer {                          \
   public:                                                              \
    explicit CLASS(unsigned begin_num_update = 0)                       \
        : MoxieBuiltinOptimizer(TYPE, begin_num_update, __VA_ARGS__) {} \
  }
MOXIE_OPTIMIZER(SGDOptimizer, "sgd", {});
MOXIE_OPTIMIZER(SignumOptimizer, "signum", {{"momentum", 0}});
MOXIE_OPTIMIZER(RMSPropOptimizer, "rmsprop", {{"centered", true}});
MOXIE_OPTIMIZER(AdamOptimizer, "adam", {});
MOXIE_OPTIMIZER(AdaGradOptimizer, "adagrad", {});
MOXIE_OPTIMIZER(AdaDeltaOptimizer, "adadelta", {});
#undef MOXIE_OPTIMIZER

using OptimizerCreator = std::function<Optimizer*()>;

class OptimizerRegistry {
 public:
  /// A new optimizer, which the caller deletes; null if the name is unknown.
  static Optimizer* Find(const std::string& name) {
    const auto found = creators().find(name);
    return found == creators().end() ? nullptr : found->second();
  }
  // NOLINTNEXTLINE(bugprone-reserved-identifier): programs spell it so.
  static int __REGISTER__(const std::string& name, const OptimizerCreator& creator) {
    CHECK(creators().emplace(name, creator).second) << "'" << name << "' is registered already";
    return 0;
  }
  template <class Kind>
  static Optimizer* Create() {
    return new Kind();
  }

 private:
  static std::map<std::string, OptimizerCreator>& creators() {
    static std::map<std::string, OptimizerCreator> all{
        {"sgd", &Create<SGDOptimizer>},          {"ccsgd", &Create<SGDOptimizer>},
        {"signum", &Create<SignumOptimizer>},    {"rmsprop", &Create<RMSPropOptimizer>},
        {"adam", &Create<AdamOptimizer>},        {"adagrad", &Create<AdaGradOptimizer>},
        {"adadelta", &Create<AdaDeltaOptimizer>}};
    return all;
  }
};

#define MXNETCPP_REGISTER_OPTIMIZER(NAME, KIND)        \
  ::mxnet::cpp::OptimizerRegistry::__REGISTER__(#NAME, \
                                                &::mxnet::cpp::OptimizerRegistry::Create<KIND>)

}  // namespace cpp
}  // namespace mxnet

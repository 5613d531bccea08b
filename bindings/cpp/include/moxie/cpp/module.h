// Modules: a symbol with its parameters, and the loops that train and run it.
#pragma once

#include <moxie/cpp/kvstore.h>

namespace moxie::inline v1 {

/// Every variable of a module's symbol that is neither data nor a label is a parameter.
struct ModuleOptions {
  Names data{"data"};
  Names labels{"softmax_label"};
  Names fixed{};      ///< Parameters that are not trained.
  Options options{};  ///< device, work_load_list, grad_req, inputs_need_grad and precision.
};

/// What a fit tells its callbacks.
struct Progress {
  int64_t epoch = 0;    ///< From 0.
  int64_t batches = 0;  ///< How many of the epoch are done.
  bool stop = false;    ///< Set it to end the fit.
};

struct Validation {
  DataIterator data{};
  Metrics metrics{};
  Options
      stopping{};  ///< patience, min_delta, goal and restore_best, which watch the first metric.
};

struct FitOptions {
  int64_t epochs = 1;  ///< Where to stop, which counts those before `begin_epoch`.
  int64_t begin_epoch = 0;
  Initializer initializer{};  ///< For the parameters that have no value yet.
  Metrics metrics{};          ///< Of the training data, and reset before each epoch.
  Validation validation{};    ///< Scored before each call of `on_epoch`.
  std::function<void(Progress&)> on_batch{};
  std::function<void(Progress&)> on_epoch{};
};

class Module : public ownership::Handle<MoxieModule, MoxieModuleFree> {
 public:
  using Handle::Handle;
  explicit Module(const Symbol& symbol, const ModuleOptions& settings = {})
      : Handle(detail::ask_with<MoxieModule>(
            settings.options, MoxieModuleCreate, symbol.handle(), std::ssize(settings.data),
            detail::c_strings(settings.data).data(), std::ssize(settings.labels),
            detail::c_strings(settings.labels).data(), std::ssize(settings.fixed),
            detail::c_strings(settings.fixed).data())) {}

  /// Opens PREFIX-symbol.json and PREFIX-EPOCH.params.
  static Module load(const std::string& prefix, int64_t epoch, const ModuleOptions& settings = {}) {
    Module module(Symbol::load(prefix + "-symbol.json"), settings);
    module.load_checkpoint(prefix, epoch);
    return module;
  }

  using MakeSymbol = std::function<Symbol(int64_t key)>;
  /// Runs each batch on the symbol of its bucket. That of `default_key` has every parameter.
  static Module bucketing(const MakeSymbol& make_symbol, int64_t default_key,
                          const ModuleOptions& settings = {}) {
    const Module first(make_symbol(default_key), settings);
    const auto call = [](void* make, int64_t key, SymbolHandle* out) {
      return detail::guarded([&] {
        detail::check(MXShallowCopySymbol((*static_cast<MakeSymbol*>(make))(key).handle(), out));
        return MOXIE_CONTINUE;
      });
    };
    return Module(detail::ask<MoxieModule>(MoxieModuleCreateBucketing, first.handle(), default_key,
                                           +call, new MakeSymbol(make_symbol),
                                           detail::release<MakeSymbol>));
  }

  /// Settles the shapes of the parameters from those of the data, for `initialize`.
  void bind(const Shapes& inputs) const {
    const detail::ShapeColumns list(inputs);
    call(MoxieModuleBind, list.size, list.keys.data(), list.ranks.data(), list.values.data(),
         nullptr);
  }
  /// Fills the parameters that have no value yet.
  void initialize(const Initializer& initializer) const {
    call(MoxieModuleInitParameters, initializer.handle());
  }
  /// Its state, such as momenta, belongs to the module and starts afresh here.
  void set_optimizer(const Optimizer& optimizer) const {
    call(MoxieModuleSetOptimizer, optimizer.handle());
  }
  /// With a distributed store, it trains together with the other workers' modules.
  void set_kvstore(const KVStore& store) const { call(MoxieModuleSetKVStore, store.handle()); }
  /// Copies, named "arg:NAME" and "aux:NAME".
  NamedArrays parameters() const {
    return detail::ask_named<Array, NamedArrays>(MoxieModuleGetParameters, handle());
  }
  void set_parameters(const NamedArrays& arrays, Leniency leniency = {}) const {
    const auto list = detail::named_handles(arrays);
    call(MoxieModuleSetParameters, list.size, list.keys.data(), list.values.data(),
         detail::flags_of(leniency));
  }

  /// Trains with the optimizer that was set. An exception from a callback comes out of here.
  void fit(const DataIterator& data, FitOptions settings) const {
    const Validation& validation = settings.validation;
    const auto stopping = detail::columns_of(validation.stopping);
    call(MoxieModuleSetInitializer, settings.initializer.handle());
    call(MoxieModuleSetValidation, validation.data.handle(), std::ssize(validation.metrics),
         detail::handles_of(validation.metrics).data(), stopping.size, stopping.keys.data(),
         stopping.values.data());
    call(MoxieModuleFit, data.handle(), std::ssize(settings.metrics),
         detail::handles_of(settings.metrics).data(), settings.begin_epoch, settings.epochs,
         settings.on_batch ? notify<&FitOptions::on_batch> : nullptr,
         settings.on_epoch ? notify<&FitOptions::on_epoch> : nullptr, &settings);
  }
  /// The metric's value over one pass.
  double score(const DataIterator& data, const Metric& metric) const {
    MoxieMetric raw = metric.handle();
    call(MoxieModuleScore, data.handle(), -1, 1, &raw);
    return metric.value();
  }
  /// One array for each output, with the rows of all batches and no padding.
  Arrays predict(const DataIterator& data) const {
    return detail::ask_all(MoxieModulePredict, handle(), data.handle(), -1);
  }

  /// Gives the outputs, which the next batch may overwrite. Inference needs no labels.
  Arrays forward(const Batch& batch, bool is_training = false) const {
    return run(MoxieModuleForward, batch, is_training);
  }
  /// Takes a gradient for each output, or none if the symbol ends in a loss.
  void backward(const Arrays& heads = {}) const {
    call(MoxieModuleBackward, std::ssize(heads), detail::handles_of(heads).data());
  }
  /// The arrays that `backward` fills and `update` reads, so they can be clipped in between.
  NamedArrays gradients() const {
    return detail::ask_named<Array, NamedArrays>(MoxieModuleGetGradients, handle());
  }
  /// With the option inputs_need_grad, the gradient of each array of data.
  Arrays input_gradients() const { return detail::ask_all(MoxieModuleGetInputGradients, handle()); }
  void update() const { call(MoxieModuleUpdate); }
  /// Forward, backward and update at once, which is faster.
  Arrays step(const Batch& batch) const { return run(MoxieModuleStep, batch); }

  void save_checkpoint(const std::string& prefix, int64_t epoch) const {
    call(MoxieModuleSaveCheckpoint, detail::c_string(prefix), epoch);
  }
  void load_checkpoint(const std::string& prefix, int64_t epoch, Leniency leniency = {}) const {
    call(MoxieModuleLoadCheckpoint, detail::c_string(prefix), epoch, detail::flags_of(leniency));
  }
  /// A checkpoint, and all else that `resume_training` needs to go on exactly.
  void save_training(const DataIterator& data, const std::string& prefix, int64_t epoch) const {
    call(MoxieModuleSaveTraining, data.handle(), detail::c_string(prefix), epoch);
  }
  /// Gives the `begin_epoch` for the next fit.
  int64_t resume_training(const DataIterator& data, const std::string& prefix,
                          int64_t epoch) const {
    Progress saved;
    call(MoxieModuleResumeTraining, data.handle(), detail::c_string(prefix), epoch, &saved.epoch,
         &saved.batches);
    return saved.epoch;
  }

 private:
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    detail::check(function(handle(), arguments...));
  }
  template <class Function, class... Rest>
  Arrays run(Function function, const Batch& batch, Rest... rest) const {
    if (batch.bucket != MOXIE_NO_BUCKET) call(MoxieModuleSelectBucket, batch.bucket);
    call(function, std::ssize(batch.data), detail::handles_of(batch.data).data(),
         std::ssize(batch.labels), detail::handles_of(batch.labels).data(), rest...);
    return detail::ask_all(MoxieModuleGetOutputs, handle());
  }
  template <auto kCallback>
  static int notify(void* settings, int64_t epoch, int64_t batches) {
    return detail::guarded([&] {
      Progress progress{.epoch = epoch, .batches = batches};
      (static_cast<FitOptions*>(settings)->*kCallback)(progress);
      return progress.stop ? MOXIE_STOP : MOXIE_CONTINUE;
    });
  }
};

}  // namespace moxie::inline v1

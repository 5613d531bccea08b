// Layers, losses and trainers. docs/layers.md lists the layers and their options.
#pragma once

#include <moxie/cpp/kvstore.h>
#include <moxie/cpp/training.h>

namespace moxie::inline v1::nn {

class Parameter : public ownership::Handle<MoxieParameter, MoxieParameterFree> {
 public:
  using Handle::Handle;

  /// Options: shape (-1 for an extent to infer), dtype, init, grad_req, lr_mult and wd_mult.
  static Parameter create(const Options& options) {
    return Parameter(detail::ask_with<MoxieParameter>(options, MoxieParameterCreate));
  }
  /// `{{"grad_req", "null"}}` freezes it.
  void set_options(const Options& options) const {
    const auto list = detail::columns_of(options);
    detail::check(
        MoxieParameterSetOptions(handle(), list.size, list.keys.data(), list.values.data()));
  }
  /// These two give the arrays themselves.
  Array value() const { return Array(detail::ask<void*>(MoxieParameterGetValue, handle())); }
  Array gradient() const { return Array(detail::ask<void*>(MoxieParameterGetGradient, handle())); }
  /// Copies the array, which also settles the shape.
  void set_value(const Array& value) const {
    detail::check(MoxieParameterSetValue(handle(), value.handle()));
  }
};

/// In the layer's order, with names like "0.weight".
using Parameters = std::vector<std::pair<std::string, Parameter>>;

class Layer : public ownership::Handle<MoxieLayer, MoxieLayerFree> {
 public:
  using Handle::Handle;
  /// A layer or loss by the name of Gluon's class, such as "Conv1D", "LSTM" or "L2Loss".
  explicit Layer(const std::string& kind, const Options& options = {})
      : Handle(detail::ask_with<MoxieLayer>(options, MoxieLayerCreate, detail::c_string(kind))) {}

  /// Every variable that is not an input becomes a parameter.
  static Layer from_symbol(const Symbol& symbol, const Names& inputs = {"data"}) {
    return Layer(detail::ask<MoxieLayer>(MoxieLayerCreateFromSymbol, symbol.handle(),
                                         std::ssize(inputs), detail::c_strings(inputs).data()));
  }

  /// Your own. `forward(inputs, parameters)` is generic: it gets two vectors of arrays or of
  /// symbols, and gives one or a vector. The layers that it calls must be added as children.
  template <class Forward>
  static Layer custom(Forward forward) {
    const auto call = [](void* user_data, int is_symbolic, auto... rest) {
      return detail::guarded([&] {
        const Forward& function = *static_cast<Forward*>(user_data);
        is_symbolic ? answer<Symbol>(function, rest...) : answer<Array>(function, rest...);
        return MOXIE_CONTINUE;
      });
    };
    return Layer(detail::ask<MoxieLayer>(MoxieLayerCreateCustom, MoxieLayerCallback{call},
                                         new Forward(std::move(forward)),
                                         detail::release<Forward>));
  }

  /// Gives a sequential or custom layer a child, which is by default named by its position.
  void add(const Layer& child, const std::string& name = {}) const {
    detail::check(MoxieLayerAddChild(handle(), name.empty() ? nullptr : detail::c_string(name),
                                     child.handle()));
  }
  /// Replaces one of the layer's own parameters, and so shares it, or adds one to a custom layer.
  void set_parameter(const std::string& name, const Parameter& parameter) const {
    detail::check(MoxieLayerSetParameter(handle(), detail::c_string(name), parameter.handle()));
  }
  /// Its own and its children's.
  Parameters parameters() const {
    return detail::ask_named<Parameter, Parameters>(MoxieLayerGetParameters, handle());
  }
  Parameter parameter(const std::string& name) const {
    Names known;
    for (const auto& [key, parameter] : parameters()) {
      if (key == name) return parameter;
      known.push_back(key);
    }
    detail::fail("expected one of the parameters ", known, ", found '", name, "'");
  }

  /// Fills each parameter as soon as its shape is known. Options: force_reinit and device.
  void initialize(const Initializer& initializer = {}, const Options& options = {}) const {
    const auto list = detail::columns_of(options);
    detail::check(MoxieLayerInitialize(handle(), initializer.handle(), list.size, list.keys.data(),
                                       list.values.data()));
  }
  /// Gluon's hybridize: the layer runs as one program, compiled for each set of shapes.
  void set_compiled(bool is_compiled = true) const {
    detail::check(MoxieLayerSetCompiled(handle(), is_compiled));
  }

  /// All outputs. Threads may call one layer at once.
  template <Tensor T = Array>
  std::vector<T> forward(const std::vector<T>& inputs) const {
    constexpr auto kForward = std::same_as<T, Array> ? MoxieLayerForward : MoxieLayerForwardSymbols;
    return detail::ask_all<T>(kForward, handle(), std::ssize(inputs),
                              detail::handles_of(inputs).data());
  }
  /// The only output.
  template <Tensor T, std::same_as<T>... Others>
  T operator()(const T& input, const Others&... others) const {
    return detail::only(forward<T>({input, others...}), "the layer", "forward");
  }

  /// The files of Gluon's save_parameters. Loading also reads the parameters of an export.
  void save_parameters(const std::string& path) const {
    detail::check(MoxieLayerSaveParameters(handle(), detail::c_string(path)));
  }
  void load_parameters(const std::string& path, Leniency leniency = {}) const {
    detail::check(
        MoxieLayerLoadParameters(handle(), detail::c_string(path), detail::flags_of(leniency)));
  }
  /// Writes a checkpoint whose input is "data", or whose inputs are "data0", "data1" and so on.
  void export_checkpoint(const std::string& prefix, int64_t epoch, int64_t input_count = 1) const {
    detail::check(MoxieLayerExport(handle(), input_count, detail::c_string(prefix), epoch));
  }

 private:
  template <Tensor T, class Forward>
  static void answer(const Forward& forward, int64_t input_count, void* const* inputs,
                     int64_t parameter_count, void* const* parameters, MoxieLayerCall call) {
    const std::vector<T> outputs{forward(detail::borrow<T>(inputs, input_count),
                                         detail::borrow<T>(parameters, parameter_count))};
    detail::check(
        MoxieLayerCallReturn(call, std::ssize(outputs), detail::handles_of(outputs).data()));
  }
};

inline Layer sequential(const std::vector<Layer>& layers) {
  Layer chain("Sequential");
  for (const Layer& layer : layers) chain.add(layer);
  return chain;
}
inline Layer dense(int64_t units, Options options = {}) {
  options["units"] = units;
  return Layer("Dense", options);
}
/// A window is one number, or one for each axis.
inline Layer conv2d(int64_t channels, const Value& kernel_size, Options options = {}) {
  options["channels"] = channels;
  options["kernel_size"] = kernel_size;
  return Layer("Conv2D", options);
}
inline Layer max_pool2d(const Value& pool_size = 2, Options options = {}) {
  options["pool_size"] = pool_size;
  return Layer("MaxPool2D", options);
}
inline Layer batch_norm(const Options& options = {}) { return Layer("BatchNorm", options); }
inline Layer activation(const std::string& kind) {
  return Layer("Activation", {{"activation", kind}});
}
inline Layer dropout(double rate) { return Layer("Dropout", {{"rate", rate}}); }
inline Layer flatten() { return Layer("Flatten"); }

/// Applies an optimizer to parameters, after each backward pass.
class Trainer : public ownership::Handle<MoxieTrainer, MoxieTrainerFree> {
 public:
  using Handle::Handle;
  Trainer(const Parameters& parameters, const Optimizer& optimizer)
      : Trainer(optimizer, detail::named_handles(parameters)) {}

  /// Divides the gradients by `batch_size`. One that no backward pass has written since the last
  /// step is an error, unless such ones are ignored.
  void step(int64_t batch_size, bool ignores_stale = false) const {
    detail::check(MoxieTrainerStep(handle(), batch_size, ignores_stale));
  }
  /// With a distributed store, each step applies the gradients of all workers.
  void set_kvstore(const KVStore& store) const {
    detail::check(MoxieTrainerSetKVStore(handle(), store.handle()));
  }
  void save_state(const std::string& path) const {
    detail::check(MoxieTrainerSaveState(handle(), detail::c_string(path)));
  }
  void load_state(const std::string& path) const {
    detail::check(MoxieTrainerLoadState(handle(), detail::c_string(path)));
  }

 private:
  Trainer(const Optimizer& optimizer, const detail::Columns<MoxieParameter>& list)
      : Handle(detail::ask<MoxieTrainer>(MoxieTrainerCreate, optimizer.handle(), list.size,
                                         list.keys.data(), list.values.data())) {}
};

}  // namespace moxie::inline v1::nn

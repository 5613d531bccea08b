// Wrappers for the objects of moxie.h, and a small classifier to use them on.
#pragma once

#include <moxie/moxie.h>

#include <cmath>
#include <functional>
#include <random>

#include "support/symbol.h"

namespace test {

// Owns an object that is made by name.
template <class Object, auto Create, auto Free>
class Named {
 public:
  explicit Named(const std::string& name, const Attributes& options = {}) {
    const KeyValues text(options);
    Object* handle = nullptr;
    ok(Create(name.c_str(), text.count, text.keys.data(), text.values.data(), &handle));
    handle_.reset(handle, Free);
  }
  explicit Named(Object* handle) : handle_(handle, Free) {}
  Object* get() const { return handle_.get(); }

 private:
  std::shared_ptr<Object> handle_;
};

using Initializer = Named<MoxieInitializerObject, MoxieInitializerCreate, MoxieInitializerFree>;
using Optimizer = Named<MoxieOptimizerObject, MoxieOptimizerCreate, MoxieOptimizerFree>;

struct Metric : Named<MoxieMetricObject, MoxieMetricCreate, MoxieMetricFree> {
  using Named::Named;

  void update(const Array& labels, const Array& output, int64_t padding = 0) const {
    void* const handles[] = {labels.get(), output.get()};
    ok(MoxieMetricUpdate(get(), 1, handles, 1, handles + 1, padding));
  }
  double value() const {
    double value = 0;
    ok(MoxieMetricGet(get(), &value));
    return value;
  }
};

// Over arrays, unless it is made from a handle.
struct ArrayIterator : Handle<MXDataIterFree> {
  using Handle::Handle;
  ArrayIterator() = default;
  explicit ArrayIterator(const Handle& other) : Handle(other) {}
  ArrayIterator(const Arrays& data, const Arrays& labels, const Attributes& options) {
    const KeyValues text(options);
    Handle::operator=(make<Handle>(
        MoxieArrayIteratorCreate, std::ssize(data), handles_of(data).data(), std::ssize(labels),
        handles_of(labels).data(), text.count, text.keys.data(), text.values.data()));
  }
};

// Named shapes as moxie.h takes them. They point into the argument.
struct ShapeList {
  explicit ShapeList(const NamedShapes& named) : count(named.size()) {
    for (const auto& [name, shape] : named) {
      names.push_back(name.c_str());
      ranks.push_back(shape.size());
      shapes.push_back(shape.data());
    }
  }
  int64_t count;
  std::vector<const char*> names;
  std::vector<int> ranks;
  std::vector<const int64_t*> shapes;
};

using Weights = std::map<std::string, Floats>;

class Module {
 public:
  using Callback = std::function<int(int64_t epoch, int64_t batches)>;

  explicit Module(const Symbol& symbol, const Names& labels = {"softmax_label"},
                  const Names& fixed = {}, const Names& data = {"data"},
                  const Attributes& options = {}) {
    const KeyValues text(options);
    MoxieModule handle = nullptr;
    ok(MoxieModuleCreate(symbol.get(), data.size(), c_strings(data).data(), labels.size(),
                         c_strings(labels).data(), fixed.size(), c_strings(fixed).data(),
                         text.count, text.keys.data(), text.values.data(), &handle));
    handle_.reset(handle, MoxieModuleFree);
  }
  explicit Module(MoxieModule handle) : handle_(handle, MoxieModuleFree) {}
  MoxieModule get() const { return handle_.get(); }

  void bind(const NamedShapes& inputs, const int* dtypes = nullptr) const {
    const ShapeList list(inputs);
    ok(MoxieModuleBind(get(), list.count, list.names.data(), list.ranks.data(), list.shapes.data(),
                       dtypes));
  }
  void use(const Initializer& initializer) const {
    ok(MoxieModuleInitParameters(get(), initializer.get()));
  }
  void use(const Optimizer& optimizer) const {
    ok(MoxieModuleSetOptimizer(get(), optimizer.get()));
  }

  void set(const NamedArrays& parameters, int flags = 0) const {
    std::vector<const char*> names;
    std::vector<void*> arrays;
    for (const auto& [name, array] : parameters) {
      names.push_back(name.c_str());
      arrays.push_back(array.get());
    }
    ok(MoxieModuleSetParameters(get(), names.size(), names.data(), arrays.data(), flags));
  }
  NamedArrays parameters(
      decltype(MoxieModuleGetParameters) function = MoxieModuleGetParameters) const {
    int64_t count = 0;
    const char* const* names = nullptr;
    void* const* arrays = nullptr;
    ok(function(get(), &count, &names, &arrays));
    NamedArrays result;
    for (int64_t i = 0; i < count; ++i) result[names[i]] = Array(arrays[i]);
    return result;
  }
  Weights weights(decltype(MoxieModuleGetParameters) function = MoxieModuleGetParameters) const {
    Weights result;
    for (const auto& [name, array] : parameters(function)) result[name] = array.values();
    return result;
  }

  Arrays forward(const Arrays& data, const Arrays& labels = {}, bool is_training = false) const {
    ok(MoxieModuleForward(get(), data.size(), handles_of(data).data(), labels.size(),
                          handles_of(labels).data(), is_training));
    return outputs();
  }
  void backward(const Arrays& gradients = {}) const {
    ok(MoxieModuleBackward(get(), gradients.size(), handles_of(gradients).data()));
  }
  void update() const { ok(MoxieModuleUpdate(get())); }
  void step(const Arrays& data, const Arrays& labels) const {
    ok(MoxieModuleStep(get(), data.size(), handles_of(data).data(), labels.size(),
                       handles_of(labels).data()));
  }
  Arrays outputs() const { return receive(MoxieModuleGetOutputs); }
  Weights gradients() const { return weights(MoxieModuleGetGradients); }
  Arrays input_gradients() const { return receive(MoxieModuleGetInputGradients); }

  void validate(const ArrayIterator& batches, const Metric& metric,
                const Attributes& options = {}) const {
    const KeyValues text(options);
    const MoxieMetric handle = metric.get();
    ok(MoxieModuleSetValidation(get(), batches.get(), 1, &handle, text.count, text.keys.data(),
                                text.values.data()));
  }
  void fit(const ArrayIterator& batches, int64_t epochs, const Metric& metric = Metric("accuracy"),
           const Callback& after_batch = {}, const Callback& after_epoch = {},
           int64_t begin_epoch = 0) const {
    const Callback* callbacks[] = {&after_batch, &after_epoch};
    const MoxieMetric handle = metric.get();
    ok(MoxieModuleFit(get(), batches.get(), 1, &handle, begin_epoch, epochs,
                      after_batch ? call<0> : nullptr, after_epoch ? call<1> : nullptr, callbacks));
  }
  double score(const ArrayIterator& batches, const Metric& metric = Metric("accuracy"),
               int64_t max_batches = -1) const {
    const MoxieMetric handle = metric.get();
    ok(MoxieModuleScore(get(), batches.get(), max_batches, 1, &handle));
    return metric.value();
  }
  Arrays predict(const ArrayIterator& batches, int64_t max_batches = -1) const {
    return receive(MoxieModulePredict, batches.get(), max_batches);
  }

 private:
  template <int kWhich>
  static int call(void* callbacks, int64_t epoch, int64_t batches) {
    return (*static_cast<const Callback**>(callbacks)[kWhich])(epoch, batches);
  }

  template <class Function, class... Arguments>
  Arrays receive(Function function, Arguments... arguments) const {
    int64_t count = 0;
    void* const* handles = nullptr;
    ok(function(get(), arguments..., &count, &handles));
    return adopt<Array>(handles, count);
  }

  std::shared_ptr<MoxieModuleObject> handle_;
};

inline int64_t live(int (*counter)(int64_t*)) {
  int64_t count = 0;
  ok(counter(&count));
  return count;
}

// Takes rows of 2 numbers to 3 classes.
inline Symbol small_classifier(bool with_batch_norm = false) {
  Symbol net =
      Symbol::apply("FullyConnected", "fc1", {Symbol::variable("data")}, {{"num_hidden", "16"}});
  if (with_batch_norm) net = Symbol::apply("BatchNorm", "bn", {net}, {{"fix_gamma", "False"}});
  net = Symbol::apply("Activation", "tanh", {net}, {{"act_type", "tanh"}});
  net = Symbol::apply("FullyConnected", "fc2", {net}, {{"num_hidden", "3"}});
  return Symbol::apply("SoftmaxOutput", "softmax", {net});
}

// One that is ready to be trained.
inline Module seeded_classifier(const Symbol& symbol = small_classifier(),
                                const Optimizer& optimizer = Optimizer("adam"), int seed = 1) {
  ok(MXRandomSeed(seed));
  const Module module(symbol);
  module.bind({{"data", {8, 2}}});
  module.use(Initializer("xavier"));
  module.use(optimizer);
  return module;
}

// Points around three centres that lie well apart, with the number of the centre as the label.
struct Blobs {
  explicit Blobs(int64_t count) {
    std::mt19937 random(count);
    std::uniform_real_distribution<float> noise(-0.5F, 0.5F);
    Floats points;
    Floats classes;
    for (int64_t i = 0; i < count; ++i) {
      const float centre = classes.emplace_back(i % 3);
      points.push_back(2 * std::cos(2 * centre) + noise(random));
      points.push_back(2 * std::sin(2 * centre) + noise(random));
    }
    data = Array::of({count, 2}, points);
    labels = Array::of({count}, classes);
  }

  ArrayIterator batches(int size, bool shuffle = false) const {
    return {{data},
            {labels},
            {{"batch_size", std::to_string(size)}, {"shuffle", shuffle ? "true" : "false"}}};
  }

  Array data;
  Array labels;
};

}  // namespace test

// The variables of a module that are not its inputs, their values, and the optimizer at work on
// them.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "executor/executor.h"
#include "formats/checkpoint.h"
#include "train/exchange.h"
#include "train/initializer.h"
#include "train/loss_scale.h"

namespace moxie {

// What the variables of one name have in common, in all the modules that share parameters.
struct Weight {
  TensorType type{Shape::unknown(), DType::kUnknown};  // known once a module is bound
  Array value;     // none at first; once `type` is known too, always the same storage
  Array gradient;  // made for the first unfused training pass
  int64_t gradient_examples = 0;          // those behind a gradient that no update has used yet
  std::optional<double> rate_multiplier;  // these two overrule the variable's annotations
  std::optional<double> decay_multiplier;
  bool is_shared = false;  // other workers have had the value since it was assigned
};

struct WeightStore {
  explicit WeightStore(const Device& home) : device(home) {}

  const Device device;
  std::mutex mutex;  // serializes all the modules that share the store
  std::map<std::string, Weight> weights;
  std::optional<Updater> updater;
  std::optional<LossScale> loss_scale;            // if a module of the store computes in float16
  int64_t settings_version = 0;                   // rises whenever plans of updates become outdated
  std::shared_ptr<Exchange> exchange;             // null unless training is distributed
  std::optional<ExchangeState> resumed_exchange;  // until the weights are next shared
};

struct Parameter {
  const Node* variable = nullptr;
  bool is_auxiliary = false;
  size_t position = 0;  // among the graph's arguments, or its auxiliary states
  bool is_fixed = false;
  Weight* weight = nullptr;

  const std::string& name() const { return variable->name; }
  bool is_trained() const { return !is_fixed && is_floating(weight->value.dtype()); }
};

// One graph's view of a store. Hold `lock()` for any call but those of the first group.
class ParameterSet {
 public:
  // `inputs` are positions among the arguments of the graph, which must outlive this.
  ParameterSet(const Graph& graph, std::shared_ptr<WeightStore> store,
               std::span<const size_t> inputs, std::span<const std::string> fixed_names);

  [[nodiscard]] std::unique_lock<std::mutex> lock() const {
    return std::unique_lock(store_->mutex);
  }
  const Graph& graph() const { return graph_; }
  const std::shared_ptr<WeightStore>& store() const { return store_; }
  const std::vector<Parameter>& all() const { return parameters_; }

  // Given the shapes and dtypes of the inputs, by entry, returns the type of every entry. Throws if
  // a parameter's value does not fit.
  std::vector<TensorType> infer(std::vector<Shape> shapes, std::vector<DType> dtypes) const;
  // From now on, values must have these types.
  void settle(const std::vector<TensorType>& types);

  // Names that are not among the parameters are ignored. `assign` needs values that passed `check`.
  void check(const ArrayMap& values) const;
  void assign(const ArrayMap& values);

  // The rest throw unless every parameter has a value.
  void require_values() const;
  // With none in the places of the inputs, and with no gradients.
  Bindings bindings() const;
  // The gradient of each argument, or none. One that is made now is stored as `storage` says for
  // its argument, if that is not empty.
  std::vector<Array> gradients(std::span<const StorageType> storage = {});

  // In distributed training, replaces values that were assigned by rank 0's. It precedes each
  // training pass.
  void share_weights();

  void step(Executor& executor, int64_t examples);
  // Around each backward pass, which either overwrites the gradients or adds to those that no
  // update has used.
  void before_backward(GradientRequest request);
  void after_backward(GradientRequest request, int64_t examples);
  // Says whether there was a new gradient, or no weight to have one.
  bool update();

  // Of these parameters alone.
  UpdaterState updater_state() const;
  void restore_updater(const UpdaterState& state);

 private:
  std::vector<const Parameter*> trained() const;
  Updater& updater() const;

  const Graph& graph_;
  const std::shared_ptr<WeightStore> store_;
  std::vector<Parameter> parameters_;
  std::shared_ptr<const Update> plan_;
  int64_t plan_version_ = -1;
};

// Arguments and auxiliary states together.
ArrayMap by_name(Parameters parameters);

// "'a', 'b' and 3 more".
std::string list_names(std::span<const std::string> names);

}  // namespace moxie

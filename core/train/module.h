// Modules: networks with their parameters and an optimizer, which take batches of any size.
#pragma once

#include <mutex>
#include <optional>

#include "train/fit_state.h"
#include "train/inputs.h"
#include "train/parameters.h"

namespace moxie {

// A batch, as a module takes it. Its arrays are converted to the bound dtypes. A module without
// label names ignores labels.
struct Feed {
  std::span<const Array> data;
  std::span<const Array> labels;
  std::optional<int64_t> bucket;
  std::optional<int64_t> examples;  // if that is not the first extent of the first data array

  int64_t example_count() const;
};

struct Leniency {
  bool allow_missing = false;
  bool allow_extra = false;
};

// Any thread may use one. The kinds differ in how they compute; all that concerns parameters is
// written once, on `parameter_sets`.
class Module {
 public:
  virtual ~Module() = default;

  // The one that a checkpoint holds. Nobody may change its nodes.
  virtual Symbol symbol() const = 0;
  virtual std::vector<std::string> data_names() const = 0;
  virtual std::vector<std::string> label_names() const = 0;
  // No two have a parameter of the same name. They live as long as the module.
  virtual std::vector<ParameterSet*> parameter_sets() = 0;

  // Settles the types of the parameters and the dtypes of the inputs, and returns the types of the
  // outputs. Without this call, the first batch and the values of the parameters settle them.
  virtual std::vector<TensorType> bind(std::span<const InputType> inputs) = 0;
  // From now on, backward passes compute the gradients of the data too.
  virtual void need_input_gradients() = 0;

  // These three return the outputs, which the next batch may overwrite.
  virtual std::vector<Array> forward(const Feed& feed, bool is_training) = 0;
  // Forward, backward and update; at once, where that is possible.
  virtual std::vector<Array> step(const Feed& feed);
  virtual std::vector<Array> outputs() const = 0;

  virtual void backward(std::span<const Array> output_gradients) = 0;
  // One for each data array of the last backward pass.
  virtual std::vector<Array> input_gradients() const = 0;
  void update();

  // Nothing changes if one of these two throws.
  void initialize(const Initializer& initializer);
  void set_parameters(const ArrayMap& values, Leniency leniency = {});
  // Copies.
  Parameters parameters();
  // The arrays themselves, of the trained parameters. They start at 0.
  NamedArrays gradients();

  void set_optimizer(const std::shared_ptr<Optimizer>& optimizer);
  // Null if there is none.
  std::shared_ptr<Optimizer> optimizer();
  // With a distributed store, training goes on together with the job's other workers.
  void set_kvstore(const std::shared_ptr<const KVStore>& kvstore);
  // A multiplier that is not given stays as it is.
  void set_multipliers(std::string_view name, std::optional<double> rate,
                       std::optional<double> decay);

  // One for each set of parameters.
  std::vector<UpdaterState> updater_states();
  // Sets all parameters, and the optimizer's state. A module without an optimizer gets the saved
  // one. Nothing changes if this throws.
  void restore(const ArrayMap& values, std::span<const UpdaterState> states);

  // Holds a lock for the call.
  void with_fit_state(FunctionRef<void(FitState&)> use);

 private:
  void check_names(const ArrayMap& values, Leniency leniency);

  std::mutex fit_mutex_;
  FitState fit_state_;
};

}  // namespace moxie

// A symbol with its parameters and an optimizer, which takes batches of any size.
#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "train/inputs.h"
#include "train/parameters.h"
#include "train/updater.h"

namespace moxie {

struct ModuleOptions {
  std::vector<std::string> data_names;
  std::vector<std::string> label_names;
  std::vector<std::string> fixed_names;
  Device device;
};

// Calls are serialized.
class Module {
 public:
  // Nobody else may change the symbol's nodes.
  Module(Symbol symbol, const ModuleOptions& options);

  const Symbol& symbol() const { return graph_.symbol(); }

  // Settles the types of the parameters and the dtypes of the inputs. Without this call, the first
  // batch and the values of the parameters do.
  void bind(std::span<const InputType> inputs);

  void initialize(const Initializer& initializer);
  void set_parameters(const ArrayMap& values, Leniency leniency);
  // Copies.
  Parameters parameters() const;

  void set_optimizer(std::shared_ptr<const Optimizer> optimizer);

  // Batches are converted to the bound dtypes. A module without label names ignores labels. Both
  // return the outputs, which the next batch may overwrite.
  std::vector<Array> forward(std::span<const Array> data, std::span<const Array> labels,
                             bool is_training);
  std::vector<Array> step(std::span<const Array> data, std::span<const Array> labels);
  std::vector<Array> outputs() const;

  void backward(std::span<const Array> output_gradients);
  void update();

 private:
  enum class Pass { kInference, kTraining, kFusedStep };

  // An executor for batches of one shape.
  struct Runner {
    std::vector<Shape> shapes;  // of the data, and of the labels if it is given any
    bool has_gradients;
    std::unique_ptr<Executor> executor;

    int64_t batch_size() const { return shapes[0].rank() > 0 ? shapes[0][0] : 1; }
  };

  const Node& input(size_t i) const { return *graph_.arguments()[inputs_[i]]; }
  // The types of all entries, from what is known about each input.
  std::vector<TensorType> infer(const std::vector<TensorType>& inputs) const;
  void settle(const std::vector<TensorType>& types);

  // These leave the Runner for the batch at the front of `runners_`.
  Runner& load(std::span<const Array> data, std::span<const Array> labels, Pass pass);
  Runner& find_runner(std::vector<Shape> shapes, bool has_gradients);

  std::unique_ptr<Executor> make_executor(const std::vector<Shape>& shapes, bool has_gradients);
  void add_gradients(Bindings& bindings);
  Updater& updater();

  mutable std::mutex mutex_;
  const Graph graph_;
  const Device device_;
  const size_t data_count_;
  const std::vector<size_t> inputs_;  // positions among the arguments: data, then labels
  const bool inference_reads_labels_;

  std::vector<DType> input_dtypes_;
  ParameterSet parameters_;
  std::vector<Array> gradients_;  // by argument; made for the first unfused training pass
  std::list<Runner> runners_;     // the most recently used first
  std::shared_ptr<const Optimizer> optimizer_;
  std::optional<Updater> updater_;

  std::optional<Pass> last_pass_;  // of the first runner
  // Between a backward and the update that uses it.
  std::optional<int64_t> gradient_batch_size_;
};

}  // namespace moxie

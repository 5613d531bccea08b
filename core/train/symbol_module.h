// The module of one symbol, on one device or with each batch divided among several.
#pragma once

#include "train/module.h"
#include "train/replica.h"

namespace moxie {

struct ModuleOptions {
  std::vector<std::string> data_names;
  std::vector<std::string> label_names;
  std::vector<std::string> fixed_names;
  std::vector<Device> devices{Device{}};  // the first holds the parameters
  std::vector<double> work_loads;         // each device's share of a batch; empty for equal ones
  GradientRequest gradient_request = GradientRequest::kWrite;
  bool needs_input_gradients = false;
  DType precision = DType::kFloat32;  // of products and activations
};

class SymbolModule : public Module {
 public:
  // Nobody else may change the symbol's nodes. Given the store of another module, the two have one
  // optimizer, and one value for each name.
  SymbolModule(Symbol symbol, ModuleOptions options, std::shared_ptr<WeightStore> store = nullptr);

  ModuleOptions options() const;
  const ParameterSet& parameter_set() const { return parameters_; }

  Symbol symbol() const override { return graph_.symbol(); }
  std::vector<std::string> data_names() const override { return options_.data_names; }
  std::vector<std::string> label_names() const override { return options_.label_names; }
  std::vector<ParameterSet*> parameter_sets() override { return {&parameters_}; }

  std::vector<TensorType> bind(std::span<const InputType> inputs) override;
  void need_input_gradients() override;
  // Converts batches as `other` does, which must have the same inputs and the same store.
  void take_input_dtypes(const SymbolModule& other);

  std::vector<Array> forward(const Feed& feed, bool is_training) override;
  std::vector<Array> step(const Feed& feed) override;
  std::vector<Array> outputs() const override;
  void backward(std::span<const Array> output_gradients) override;
  std::vector<Array> input_gradients() const override;

 private:
  enum class Pass { kNone, kInference, kTraining, kBackward, kFusedStep };

  // A replica that has rows of the current batch.
  struct Share {
    Replica* replica;
    double fraction;
  };

  const Node& input(size_t i) const { return *graph_.arguments()[inputs_[i]]; }
  // The types of all entries, from what is known about each input.
  std::vector<TensorType> infer(const std::vector<TensorType>& inputs) const;
  void settle(const std::vector<TensorType>& types);
  void forget_executors();

  std::vector<Array> inputs_of(const Feed& feed, bool is_training) const;
  // Divides the batch among the replicas, which it leaves in `shares_`.
  void load(const Feed& feed, Pass pass);
  void load(Replica& replica, std::span<const Array> batch, bool has_gradients);
  Shape shape_of_absent_label(size_t i, const std::vector<Shape>& data) const;
  void add_executor(Replica& replica, Replica::Kind kind);
  Bindings bindings_for(Replica& replica, const std::vector<TensorType>& inputs,
                        const Replica::Kind& kind);
  // Of each argument's gradient, given that of the first inputs; empty if all are dense.
  std::vector<StorageType> gradient_storage(std::span<const StorageType> inputs) const;

  // The rows of all shares, given the array of each.
  Array gather(FunctionRef<Array(const Executor&)> array_of) const;
  void gather_outputs();
  void sum_gradients();
  void average_auxiliary_states() const;

  const Graph graph_;
  ModuleOptions options_;
  const std::vector<size_t> inputs_;  // positions among the arguments: data, then labels
  const bool inference_reads_labels_;
  ParameterSet parameters_;  // its lock guards what follows
  std::vector<Replica> replicas_;
  bool can_fuse_ = false;  // a step on dense inputs

  bool is_settled_ = false;
  std::vector<DType> input_dtypes_;
  std::vector<Shape> bound_shapes_;  // of the inputs; empty before bind

  // Of the current batch.
  Pass last_pass_ = Pass::kNone;
  std::vector<Share> shares_;
  int64_t examples_ = 0;
  std::vector<Array> outputs_;
};

}  // namespace moxie

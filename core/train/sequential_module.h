// A chain of modules, in which the outputs of each are the data of the next.
#pragma once

#include "train/module.h"

namespace moxie {

// Every stage that has label names gets the batch's labels.
class SequentialModule : public Module {
 public:
  // A stage that is itself a sequence counts as its stages.
  explicit SequentialModule(std::span<const std::shared_ptr<Module>> stages);

  // The stages' symbols, joined into one.
  Symbol symbol() const override;
  std::vector<std::string> data_names() const override { return stages_.front()->data_names(); }
  std::vector<std::string> label_names() const override;
  std::vector<ParameterSet*> parameter_sets() override;

  std::vector<TensorType> bind(std::span<const InputType> inputs) override;
  void need_input_gradients() override { stages_.front()->need_input_gradients(); }

  std::vector<Array> forward(const Feed& feed, bool is_training) override;
  std::vector<Array> outputs() const override { return stages_.back()->outputs(); }
  void backward(std::span<const Array> output_gradients) override;
  std::vector<Array> input_gradients() const override { return stages_.front()->input_gradients(); }

 private:
  std::vector<std::shared_ptr<Module>> stages_;
};

}  // namespace moxie

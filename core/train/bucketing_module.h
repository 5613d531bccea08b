// A module with a symbol for each bucket of batches, such as each length of sentence.
#pragma once

#include <functional>

#include "train/symbol_module.h"

namespace moxie {

// The default bucket has all the parameters, and gives the others their input names and options.
class BucketingModule : public Module {
 public:
  // Is called once for each key that has no symbol yet, with no lock held. It may be empty.
  using MakeSymbol = std::function<Symbol(int64_t key)>;

  BucketingModule(std::shared_ptr<SymbolModule> default_bucket, int64_t default_key,
                  MakeSymbol make_symbol);

  void add_bucket(int64_t key, Symbol symbol);
  // Chooses the bucket for batches that name none. At first that is the default one.
  void select_bucket(int64_t key);

  Symbol symbol() const override { return default_->symbol(); }
  std::vector<std::string> data_names() const override { return default_->data_names(); }
  std::vector<std::string> label_names() const override { return default_->label_names(); }
  std::vector<ParameterSet*> parameter_sets() override { return default_->parameter_sets(); }

  std::vector<TensorType> bind(std::span<const InputType> inputs) override {
    return default_->bind(inputs);
  }
  void need_input_gradients() override;

  std::vector<Array> forward(const Feed& feed, bool is_training) override;
  std::vector<Array> step(const Feed& feed) override;
  std::vector<Array> outputs() const override { return current().outputs(); }
  void backward(std::span<const Array> output_gradients) override {
    current().backward(output_gradients);
  }
  std::vector<Array> input_gradients() const override { return current().input_gradients(); }

 private:
  std::shared_ptr<SymbolModule> make_bucket(Symbol symbol) const;
  SymbolModule& bucket(int64_t key);
  // Makes the batch's bucket the current one, and calls `use` on it.
  std::vector<Array> run(const Feed& feed, FunctionRef<std::vector<Array>(Module&)> use);
  SymbolModule& current() const;

  const std::shared_ptr<SymbolModule> default_;
  const MakeSymbol make_symbol_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<SymbolModule>> buckets_;  // none is ever removed
  int64_t selected_key_;
  SymbolModule* current_;
};

}  // namespace moxie

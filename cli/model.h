// A network with whatever weights it came with, and the shapes of its inputs.
#pragma once

#include <string>
#include <vector>

#include "api.h"
#include "files.h"
#include "reports.h"

namespace moxie::cli {

class Model {
 public:
  Model(Symbol symbol, std::vector<NamedArray> weights = {});
  // `name` is that of a built-in network, in case there are no files.
  static Model load(const ModelFiles& files, const std::string& name);

  SymbolHandle symbol() const { return symbol_; }
  bool has_weights() const { return !weights_.empty(); }
  size_t output_count() const { return output_count_; }
  // The variables that are neither labels nor parameters.
  const std::vector<std::string>& inputs() const { return inputs_; }
  const std::vector<std::string>& labels() const { return labels_; }
  // Throws unless there is exactly one input.
  const std::string& only_input() const;

  // The shapes of --shape, and for other inputs those that the symbol declares. --batch-size
  // replaces their first extents.
  Shapes input_shapes(const ModelFlags& flags) const;
  // The shape in which the only input takes rows that the file at `path` holds as `stored`.
  Shape row_shape(const ModelFlags& flags, const Shape& stored, const std::string& path) const;
  // Records the shape in the symbol, so that a checkpoint needs no --shape.
  void declare_row_shape(const Shape& row);

  // Puts a softmax loss on a network that takes no labels.
  void ensure_loss();

  // Also checks the weights against the shapes.
  Summary summarize(Shapes input_shapes) const;
  // Likewise for a batch from the file at `path`, which an error names.
  Summary summarize_batch(const Shape& batch, const std::string& path) const;
  // A module that holds the weights, or random ones if the model has none.
  Module bind(const Shapes& input_shapes) const;

 private:
  Symbol variable(const std::string& name) const;

  Symbol symbol_;
  std::vector<NamedArray> weights_;
  Shapes weight_shapes_;  // of the weights that the symbol uses, by variable
  std::vector<std::string> inputs_;
  std::vector<std::string> labels_;
  size_t output_count_ = 0;
};

// "sgd" and "nag" have a momentum of 0.9.
Optimizer make_optimizer(const std::string& name);

}  // namespace moxie::cli

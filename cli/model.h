// A network with whatever weights it came with, and the shapes of its inputs.
#pragma once

#include <string>
#include <vector>

#include "api.h"
#include "files.h"
#include "layers.h"
#include "reports.h"

namespace moxie::cli {

class Model {
 public:
  explicit Model(Symbol symbol, std::vector<NamedArray> weights = {});
  // `name` is that of a built-in network, in case there are no files.
  static Model load(const ModelFiles& files, const std::string& name);
  // From one of the ABI's functions that give a model, whose last four arguments these are.
  static Model receive(const std::function<int(SymbolHandle*, int64_t*, const char* const**,
                                               const NDArrayHandle**)>& make);
  // As epoch 0, with the class names that `source` has, and says so. It replaces no trained model.
  void save_as_new(const std::string& prefix, const ModelFiles& source) const;

  const std::vector<NamedArray>& weights() const { return weights_; }
  SymbolHandle symbol() const { return symbol_; }
  bool has_weights() const { return has_weights_; }
  size_t output_count() const { return output_count_; }
  // The variables that are neither labels nor parameters.
  const std::vector<std::string>& inputs() const { return inputs_; }
  const std::vector<std::string>& labels() const { return labels_; }
  // Throws unless there is exactly one input.
  const std::string& only_input() const;

  // The shapes of --shape. An open extent is -1.
  Shapes given_shapes(const ModelFlags& flags, bool may_be_open = false) const;
  // Those, and for other inputs those that the symbol declares. --batch-size
  // replaces their first extents.
  Shapes input_shapes(const ModelFlags& flags) const;
  // The shape in which the only input takes rows that the file at `path` holds as `stored`, which
  // is empty for images.
  Shape row_shape(const ModelFlags& flags, const Shape& stored, const std::string& path) const;

  // Annotations of the only input, such as __shape__, which are saved with the symbol. A missing
  // one is empty.
  std::string annotation(const std::string& key) const;
  void annotate(const std::string& key, const std::string& value);

  // Makes standardizing the input, whose rows have this shape, the first thing that the graph does.
  void standardize(const Scaling& scaling, const Shape& row);
  // Puts a new layer in the place of the last, and says after which layer it comes.
  std::string replace_head(int64_t outputs, const TuningFlags& flags);
  // Keeps all weights but those of the last layer as they are.
  void freeze();
  // Puts a loss on a network that takes no labels: for classes or, given their scaling, for
  // numbers.
  void ensure_loss(const Scaling& targets = {});

  // Also checks the weights against the shapes.
  Summary summarize(Shapes input_shapes) const;
  // Likewise for a batch from the file at `path`, which an error names.
  Summary summarize_batch(const Shape& batch, const std::string& path) const;
  std::string to_dot(Shapes input_shapes) const;
  // A module that holds the weights, and random ones where the model has none.
  Module bind(const Shapes& input_shapes, const ModelFlags& flags) const;

 private:
  void set_symbol(Symbol symbol);
  Symbol variable(const std::string& name) const;
  Shape guess_image_shape() const;

  Symbol symbol_;
  std::vector<NamedArray> weights_;
  bool has_weights_;
  bool has_new_head_ = false;
  std::vector<std::string> frozen_;
  Shapes weight_shapes_;  // of the weights that the symbol uses, by variable
  std::vector<std::string> inputs_;
  std::vector<std::string> labels_;
  size_t output_count_ = 0;
};

// "sgd" and "nag" have a momentum of 0.9.
Optimizer make_optimizer(const std::string& name);

}  // namespace moxie::cli

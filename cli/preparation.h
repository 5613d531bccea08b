// Fitting a model and its data to each other.
#pragma once

#include <string>
#include <vector>

#include "dataset.h"
#include "model.h"

namespace moxie::cli {

// Empty unless `moxie train` made the model for a table.
Recipe recipe_of(const Model& model);
// What the model predicts; kNone if its graph does not show it.
Labels::Kind kind_of(const Model& model);

// Applies --mean and --std. Says whether either was given.
bool standardize_as_asked(Model& model, const ImageFlags& flags, const Shape& row);

// Throws if the data has labels that a model with this many classes lacks.
void require_classes(const Dataset& data, int64_t classes);
// For each name, its number among a model's classes, or -1. `synset` may be empty.
std::vector<int64_t> match_names(const std::vector<std::string>& names,
                                 const std::vector<std::string>& synset, int64_t classes);

// A model that is ready to learn from its data.
struct Preparation {
  Model model;
  std::unique_ptr<Dataset> data;
  Shape row_shape;
  int64_t outputs = 0;
  std::vector<std::string> class_names;
  std::string name;  // of the model, for the user
  bool has_new_head = false;
};

// `files` are empty for a built-in network.
Preparation prepare_training(const TrainFlags& flags, const ModelFiles& files);

}  // namespace moxie::cli

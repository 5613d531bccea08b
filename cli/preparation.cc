#include "preparation.h"

#include <algorithm>
#include <cmath>

#include "networks.h"
#include "text.h"

namespace moxie::cli {
namespace {

using Kind = Labels::Kind;

std::string annotation_key(std::string_view key) { return fmt::format("__{}__", key); }

int64_t outputs_for(const Labels& labels) {
  return labels.kind == Kind::kNumbers ? 1 : std::max<int64_t>(labels.classes, 2);
}

// Pixels that a table holds share one scaling, since some of them hardly ever vary.
Scaling pooled(const Scaling& scaling) {
  const auto count = static_cast<double>(scaling.mean.size());
  double mean = 0;
  double variance = 0;
  for (const float value : scaling.mean) mean += value / count;
  for (size_t i = 0; i < scaling.mean.size(); ++i) {
    variance += (std::pow(scaling.deviation[i], 2) + std::pow(scaling.mean[i] - mean, 2)) / count;
  }
  return {
      {static_cast<float>(mean)}, {static_cast<float>(std::sqrt(variance))}, scaling.fills_gaps};
}

// The values that the model gives for a row.
int64_t count_outputs(const Model& model, const Shape& row, const std::string& path) {
  const Summary summary = model.summarize_batch(with_batch_axis(1, row), path);
  const auto output = summary.shape(summary.outputs.front());
  if (!output) fail("cannot infer the shape of the model's output from that of its input");
  return element_count(*output);
}

// Whether a trained model's last layer already stands for these labels.
bool knows_labels(const Model& model, const std::vector<std::string>& synset,
                  const Labels& labels) {
  const Kind kind = kind_of(model);
  if (kind != Kind::kNone && kind != labels.kind) return false;
  const auto is_known = [&](const std::string& name) {
    return std::ranges::count(synset, name) > 0;
  };
  return std::ranges::all_of(labels.names, is_known);
}

void tune(Preparation& job, const TrainFlags& flags, const ModelFiles& files, Request request) {
  const std::string synset_file = find_synset(files);
  const auto synset = synset_file.empty() ? std::vector<std::string>() : read_lines(synset_file);
  const TuningFlags& tuning = flags.tuning;
  job.has_new_head = tuning.has_new_head || !tuning.features.empty() ||
                     !knows_labels(job.model, synset, job.data->labels);
  if (job.has_new_head) {
    const std::string layer = job.model.replace_head(outputs_for(job.data->labels), tuning);
    job.data->remarks.push_back(
        fmt::format("Putting a new last layer after '{}'", printable(layer)));
  } else if (!synset.empty() && job.data->labels.kind == Kind::kClasses) {
    job.class_names = request.classes = synset;
    if (!job.data->labels.names.empty() && job.data->labels.names != synset) {
      request.kind = Kind::kClasses;
      job.data = open_dataset(flags.data, request);
    }
  }
  if (tuning.freezes) job.model.freeze();
}

}  // namespace

Recipe recipe_of(const Model& model) {
  Recipe recipe;
  for (const char* key : kRecipeKeys) {
    std::string value = model.annotation(annotation_key(key));
    if (!value.empty()) recipe[key] = std::move(value);
  }
  return recipe;
}

Labels::Kind kind_of(const Model& model) {
  const Summary summary = summarize(model.symbol());
  const Summary::Node& last = summary.nodes.at(summary.outputs.front().node);
  const auto units = last.attributes.find("num_hidden");
  if (last.op.ends_with("RegressionOutput") ||
      (units != last.attributes.end() && units->second == "1")) {
    return Kind::kNumbers;
  }
  return model.labels().empty() ? Kind::kNone : Kind::kClasses;
}

bool standardize_as_asked(Model& model, const ImageFlags& flags, const Shape& row) {
  if (flags.mean.empty() && flags.deviation.empty()) return false;
  const auto for_each_channel = [&](std::vector<float> values, float unset) {
    if (values.size() <= 1) values.resize(row.at(0), values.empty() ? unset : values[0]);
    if (std::ssize(values) != row.at(0)) {
      fail("--mean and --std take one number, or one for each of {} channels; found {}", row[0],
           values.size());
    }
    return values;
  };
  model.standardize({for_each_channel(flags.mean, 0), for_each_channel(flags.deviation, 1)}, row);
  return true;
}

void require_classes(const Dataset& data, int64_t classes) {
  if (data.labels.classes > classes) {
    fail("the model has the classes 0 to {}, but the labels of '{}' go up to {}", classes - 1,
         data.path, data.labels.classes - 1);
  }
}

std::vector<int64_t> match_names(const std::vector<std::string>& names,
                                 const std::vector<std::string>& synset, int64_t classes) {
  std::map<std::string, int64_t> numbers;
  for (int64_t i = 0; i < classes; ++i)
    numbers.emplace(synset.empty() ? std::to_string(i) : synset[i], i);
  // ImageNet's lines start with the name of the class's folder: "n01440764 tench".
  for (int64_t i = 0; i < std::ssize(synset); ++i) {
    const std::string first_word = synset[i].substr(0, synset[i].find(' '));
    if (first_word.find_first_of("0123456789") != std::string::npos) numbers.emplace(first_word, i);
  }
  std::vector<int64_t> matches;
  matches.reserve(names.size());
  for (const std::string& name : names)
    matches.push_back(numbers.contains(name) ? numbers[name] : -1);
  return matches;
}

Preparation prepare_training(const TrainFlags& flags, const ModelFiles& files) {
  Request request{
      .is_for_training = true, .needs_labels = true, .makes_recipe = files.params.empty()};
  std::optional<Model> loaded;
  if (!files.symbol.empty()) {
    loaded = Model::load(files, "");
    if (!request.makes_recipe) request.recipe = recipe_of(*loaded);
    if (flags.data.table.label.empty() || request.makes_recipe) request.kind = kind_of(*loaded);
  }
  if (flags.task != "auto")
    request.kind = flags.task == "classify" ? Kind::kClasses : Kind::kNumbers;
  auto data = open_dataset(flags.data, request);

  std::string name = flags.model.names.empty() ? data->default_network : flags.model.names.front();
  Preparation job{.model = loaded ? std::move(*loaded)
                                  : Model(built_in_network(name, outputs_for(data->labels))),
                  .data = std::move(data),
                  .name = files.params.empty() ? name : files.params};
  Model& model = job.model;
  job.class_names = job.data->labels.names;
  job.row_shape = model.row_shape(flags.model, job.data->row_shape, job.data->path);
  model.summarize_batch(with_batch_axis(1, job.row_shape), job.data->path);  // for its check
  model.annotate("__shape__", to_text(with_batch_axis(0, job.row_shape)));   // 0 is unknown
  if (model.has_weights()) {
    tune(job, flags, files, request);
  } else if (flags.tuning.has_new_head || flags.tuning.freezes || !flags.tuning.features.empty()) {
    fail("--new-head, --features and --freeze need a model with weights");
  }
  const Dataset& source = *job.data;
  if (model.output_count() != 1)
    fail("expected a model with one output, found {}", model.output_count());
  if (source.labels.names.size() == 1) {
    fail("'{}' has only the class {}, so there is nothing to tell apart", source.path,
         some_of(source.labels.names));
  }

  const bool is_standardized = standardize_as_asked(model, flags.data.images, job.row_shape);
  if (!is_standardized && !model.has_weights() && !source.scaling.mean.empty()) {
    model.standardize(job.row_shape.size() > 1 ? pooled(source.scaling) : source.scaling,
                      job.row_shape);
  }
  // Weights that were trained on raw numbers go on with them.
  const bool keeps_units =
      source.labels.kind == Kind::kNumbers && model.has_weights() && !job.has_new_head;
  model.ensure_loss(keeps_units ? Scaling{{0}, {1}} : source.labels.scaling);
  if (model.labels().size() != 1)
    fail("expected a model with one label, found {}", model.labels().size());

  if (request.makes_recipe || !request.recipe.empty()) {
    for (const auto& [key, value] : source.recipe) {
      if (!value.empty() || request.recipe.contains(key))
        model.annotate(annotation_key(key), value);
    }
  }

  job.outputs = count_outputs(model, job.row_shape, source.path);
  if ((job.outputs == 1) != (source.labels.kind == Kind::kNumbers)) {
    fail("the model gives {} values for a row, which does not suit the labels of '{}'; see --task",
         job.outputs, source.path);
  }
  require_classes(source, job.outputs);
  if (!job.class_names.empty() && std::ssize(job.class_names) != job.outputs) {
    fail("the model has {} classes, but there are {} names: {}", job.outputs,
         job.class_names.size(), some_of(job.class_names));
  }
  return job;
}

}  // namespace moxie::cli

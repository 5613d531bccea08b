// Data of any kind, as the commands see it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api.h"
#include "commands.h"
#include "layers.h"

namespace moxie::cli {

// Far above any real use; it stops a column of prices or IDs from becoming a giant layer.
inline constexpr int64_t kMostClasses = 1'000'000;

struct Labels {
  enum class Kind { kNone, kClasses, kNumbers };

  Kind kind = Kind::kNone;
  int64_t classes = 0;
  std::vector<std::string> names;  // none if the classes have only numbers
  Scaling scaling;                 // of numbers

  static Labels named(std::vector<std::string> names);
  // Throws unless each is a whole number from 0. `path` is their file.
  static Labels numbered(std::span<const float> values, const std::string& path);
  static Labels numbers(double mean, double deviation);
};

// How a table becomes a model's input: annotations of that input, most of them attributes of
// CSVIter.
using Recipe = std::map<std::string, std::string>;
inline constexpr const char* kRecipeKeys[] = {"columns", "categories", "fill_value", "label_column",
                                              "table_width"};

// What the command and its model want of the data.
struct Request {
  bool is_for_training = false;  // rather than for validating or predicting
  bool needs_labels = false;
  Labels::Kind kind = Labels::Kind::kNone;  // with kNone, as the labels suggest
  std::vector<std::string> classes;         // if any, the labels must be numbered so
  Recipe recipe;
  bool makes_recipe = false;  // for a model that has yet to learn
};

// One way to go through the data.
struct Reading {
  Shape row_shape;
  int64_t batch_size = 1;
  bool shuffles = false;
  bool augments = false;
  double holdout = 0;
  bool takes_held_out = false;  // or else the rest
  int seed = 0;
};

struct Batches {
  Iterator iterator;  // gives each row once in a pass, and pads the last batch
  int64_t rows = 0;
  int64_t batch_size = 0;
};

class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual Batches open(const Reading& reading) const = 0;
  // In `predict`'s first column. `index` is from MXDataIterGetIndex.
  virtual std::string row_title() const { return "row"; }
  virtual std::string row_name(uint64_t index) const { return std::to_string(index + 1); }

  bool has_images() const { return row_shape.empty(); }

  std::string path;
  int64_t rows = 0;
  Shape row_shape;  // empty for images, which take any
  Labels labels;
  // What suits a new model.
  std::string default_network;
  double default_holdout = 0;
  Scaling scaling;
  Recipe recipe;
  std::vector<std::string> remarks;  // choices made for the user, who should be told
};

// Tells the kind of data from the path.
std::unique_ptr<Dataset> open_dataset(const DataFlags& flags, const Request& request);

std::unique_ptr<Dataset> open_table(const DataFlags& flags, const Request& request);
std::unique_ptr<Dataset> open_images(const DataFlags& flags, const Request& request);
std::unique_ptr<Dataset> open_records(const DataFlags& flags, const Request& request);
// Null if the path is not in MNIST's format.
std::unique_ptr<Dataset> open_mnist(const DataFlags& flags, const Request& request);

// How many rows the share holds out. Throws if that is none or all.
int64_t held_out_count(double share, int64_t rows);
// Which ones. They are drawn at random, since data may well be sorted by label.
std::vector<bool> draw_held_out(double share, int64_t rows, int seed);

// Says on stderr what --skip-damaged has left out.
void report_skipped(const Iterator& iterator);

}  // namespace moxie::cli

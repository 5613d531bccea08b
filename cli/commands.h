// The commands and their flags. main.cc explains each flag.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace moxie::cli {

inline constexpr int64_t kDefaultBatchSize = 64;

struct ModelFlags {
  std::vector<std::string> names;  // a built-in network, a prefix, one or two files, or none
  std::optional<int64_t> epoch;
  std::vector<std::string> shapes;  // each "[NAME=]EXTENTS"
  std::optional<int64_t> batch_size;
  std::string device = "cpu";
  std::string precision = "float32";
};

// How every CSV file of a command is read.
struct TableFlags {
  std::string label;
  std::vector<std::string> columns;
  std::vector<std::string> ignored;
  std::string fill;  // a number, or "mean"
  std::optional<int64_t> header_lines;
  std::string separator = "auto";
  std::string decimal_mark = "auto";
};

struct ImageFlags {
  std::string root;  // of the paths in a list
  std::vector<float> mean;
  std::vector<float> deviation;
  bool skips_damaged = false;
};

struct DataFlags {
  std::vector<std::string> paths;  // several only if they are images
  std::string label_file;
  TableFlags table;
  ImageFlags images;
};

struct TuningFlags {
  bool has_new_head = false;
  std::string features;
  bool freezes = false;
};

struct JobFlags {
  std::string kvstore = "local";
  std::string compression = "none";
  double threshold = 0.5;
};

struct TrainFlags {
  ModelFlags model;
  DataFlags data;
  std::string task = "auto";
  bool skips_augmenting = false;
  std::string validation_path;
  std::string validation_label_file;
  std::optional<double> holdout;
  TuningFlags tuning;
  JobFlags job;
  std::string output;
  bool resumes = false;
  std::optional<int64_t> epochs;
  std::optional<int64_t> patience;
  std::string optimizer = "adam";
  std::optional<double> learning_rate;
  double decay = 1;
  int seed = 0;
};

struct PredictFlags {
  ModelFlags model;
  DataFlags data;
  std::string synset;
  int64_t top = 1;
  bool raw = false;
};

struct PackFlags {
  std::string source;
  std::string output;
  ImageFlags images;
  double holdout = 0;
  int64_t resize = 0;
  bool crops = false;
  std::string format = "jpeg";
  int quality = 95;
  bool passes_through = false;
  bool keeps_order = false;
  bool is_list_only = false;
  int seed = 0;
};

struct InspectFlags {
  ModelFlags model;
  bool dot = false;
};

struct BenchFlags {
  ModelFlags model;
  std::optional<int64_t> runs;
  bool train = false;
  bool profile = false;
  int seed = 0;
};

struct ConvertFlags {
  ModelFlags model;  // its last name is what to write
};

struct QuantizeFlags {
  ModelFlags model;
  DataFlags data;
  std::string output;
  int64_t rows = 256;
  std::vector<std::string> excluded;
};

void pack(const PackFlags& flags);
void train(const TrainFlags& flags);
void predict(const PredictFlags& flags);
void inspect(const InspectFlags& flags);
void bench(const BenchFlags& flags);
void convert(const ConvertFlags& given);
void quantize(const QuantizeFlags& flags);

}  // namespace moxie::cli

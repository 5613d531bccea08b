// The commands and their flags. main.cc explains each flag.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace moxie::cli {

inline constexpr int64_t kDefaultBatchSize = 64;

struct ModelFlags {
  std::vector<std::string> names;  // a built-in network, a prefix, or one or two files
  std::optional<int64_t> epoch;
  std::vector<std::string> shapes;  // each "[NAME=]EXTENTS"
  std::optional<int64_t> batch_size;
};

struct DataFlags {
  std::string path;
  std::string label_file;
};

// For every CSV file of a command.
struct CsvFlags {
  std::optional<int64_t> header_lines;
  std::string decimal_mark = "auto";
};

struct TrainFlags {
  ModelFlags model;
  DataFlags data;
  CsvFlags csv;
  DataFlags validation;
  double holdout = 0;
  std::string output;
  int64_t epochs = 10;
  std::string optimizer = "adam";
  std::optional<double> learning_rate;
  double decay = 1;
  int seed = 0;
};

struct PredictFlags {
  ModelFlags model;
  DataFlags data;
  CsvFlags csv;
  int64_t top = 1;
  bool raw = false;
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

void train(const TrainFlags& flags);
void predict(const PredictFlags& flags);
void inspect(const InspectFlags& flags);
void bench(const BenchFlags& flags);

}  // namespace moxie::cli

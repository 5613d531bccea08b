// Finds the files that a user means by the name of a model or of a data set.
#pragma once

#include <string>

#include "commands.h"

namespace moxie::cli {

// Either path is empty if there is no such file, and both if the name is a built-in network's.
struct ModelFiles {
  std::string symbol;
  std::string params;
};

// What a command does when it is given one file of a checkpoint.
enum class Companion {
  kNone,    // uses that file alone
  kSymbol,  // finds the symbol of a .params file
  kEither,  // also finds the latest .params file of a symbol
};

ModelFiles find_model(const ModelFlags& flags, Companion companion);

std::string params_path(const std::string& prefix, int64_t epoch);

// Makes sure that checkpoints can be saved under the prefix and replace no other model's files.
// Returns the epoch that they follow: 0, or the latest if `source` is that checkpoint.
int64_t prepare_checkpoints(const std::string& prefix, const ModelFiles& source);

enum class Split { kTrain, kTest };

struct DataFiles {
  bool is_mnist = false;  // or else CSV
  std::string data;
  std::string labels;  // empty if there are none
};

// The split selects among the files of an MNIST-format folder.
DataFiles find_data(const DataFlags& flags, Split split);

std::string read_file(const std::string& path);

}  // namespace moxie::cli

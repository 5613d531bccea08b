// Finds the files that a user means by the name of a model, and reads and writes those of text.
#pragma once

#include <string>

#include "commands.h"

namespace moxie::cli {

// Either path is empty if there is no such file, and both if the name is a built-in network's. An
// ONNX file is both.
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

std::string symbol_path(const std::string& prefix);
std::string params_path(const std::string& prefix, int64_t epoch);

// What resuming from that checkpoint needs besides.
std::string state_path(const std::string& prefix, int64_t epoch);
// Of the prefix's .params files.
std::optional<int64_t> latest_epoch(const std::string& prefix);
// The latest that has a state, if any has: a kill can come between the two files of a save.
std::optional<int64_t> epoch_to_resume(const std::string& prefix);

// Makes the folder in which files that start with the prefix will be written.
void prepare_folder(const std::string& prefix);
// Makes sure that checkpoints saved under the prefix replace no other model's files. Returns the
// epoch that they follow: 0, or the latest if `source` is that checkpoint.
int64_t require_free_prefix(const std::string& prefix, const ModelFiles& source);
// Throws if saving epoch 0 under the prefix would replace `source`, or the symbol of later epochs.
void require_replaceable(const std::string& prefix, const ModelFiles& source);

// Class names, one on each line.
std::string synset_path(const std::string& prefix);
// PREFIX-synset.txt or else, as MXNet's models come, synset.txt beside the symbol. May be empty.
std::string find_synset(const ModelFiles& files);

bool is_file(const std::string& path);
bool is_folder(const std::string& path);
// Whether the name ends in one of these, in either case.
bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions);
inline bool is_onnx(const std::string& path) { return has_extension(path, {".onnx"}); }

// Without line breaks, a byte order mark or blank lines at the end.
std::vector<std::string> read_lines(const std::string& path);
// The file keeps its old contents until the new ones are complete.
void write_file(const std::string& path, std::string_view text);

}  // namespace moxie::cli

// A model on disk: PREFIX-symbol.json, and PREFIX-0012.params for the weights after epoch 12.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/params.h"
#include "graph/symbol.h"

namespace moxie {

using ArrayMap = std::map<std::string, Array, std::less<>>;

// By variable name, which a file prefixes with "arg:" or "aux:".
struct Parameters {
  ArrayMap arguments;
  ArrayMap auxiliary_states;
};

// Entries with neither prefix are left out, as in MXNet. Throws if that leaves nothing of a file
// that has arrays. `source` names the file in errors.
Parameters split_parameters(const NamedArrays& contents, std::string_view source);
NamedArrays join_parameters(const Parameters& parameters);

struct Checkpoint {
  Symbol symbol;
  Parameters parameters;
};

std::string checkpoint_symbol_path(const std::string& prefix);
std::string checkpoint_params_path(const std::string& prefix, int epoch);

Checkpoint load_checkpoint(const std::string& prefix, int epoch);
// Neither file is replaced until both are written in full.
void save_checkpoint(const std::string& prefix, int epoch, const Checkpoint& checkpoint);

}  // namespace moxie

// ONNX models. docs/onnx.md says what they become, and what can be written.
#pragma once

#include "formats/checkpoint.h"

namespace moxie {

// If the model has operators that Moxie lacks, the error lists them all.
Checkpoint load_onnx(const std::string& path);

// Writes the graph that inference runs, atomically. An extent of -1 in `inputs` stays open, and is
// the same along that axis for all inputs. Inputs that are left out follow from the others, or from
// their annotations.
void save_onnx(const std::string& path, const Symbol& symbol, const ArrayMap& parameters,
               const std::map<std::string, TensorType, std::less<>>& inputs);

}  // namespace moxie

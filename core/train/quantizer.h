// Quantizing a trained model to 8 bits. docs/precision.md says what becomes of it.
#pragma once

#include "io/iterator.h"
#include "train/module.h"

namespace moxie {

// `options` are those of MoxieModuleQuantize.
Checkpoint quantize_module(Module& module, Iterator& calibration, const AttributeMap& options);

}  // namespace moxie

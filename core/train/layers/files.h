// Layers on disk: Gluon's files of parameters, and checkpoints.
#pragma once

#include "train/layers/layer.h"

namespace moxie::nn {

void save_parameters(const Layer& layer, const std::string& path);
// Reads what Gluon's save_parameters wrote, or the parameters of this layer's export. Nothing
// changes unless all arrays fit.
void load_parameters(const Layer& layer, const std::string& path, bool allows_missing,
                     bool allows_extra);

// The layer for inference, with variables that are named as its parameters.
Symbol symbol_of(Layer& layer, size_t input_count);
void export_layer(Layer& layer, size_t input_count, const std::string& prefix, int epoch);

}  // namespace moxie::nn

// Building symbols, taking them apart, and the layers that the program puts around a network.
#pragma once

#include <string>
#include <vector>

#include "api.h"

namespace moxie::cli {

Symbol make_variable(const std::string& name);
Symbol apply(const char* op, const std::string& name, std::vector<SymbolHandle> inputs,
             Options attributes = {});
Symbol dense(const std::string& name, SymbolHandle input, int64_t units);

std::string name_of(SymbolHandle node);
// Empty if the node has none.
std::string attribute_of(SymbolHandle node, const std::string& key);
void set_attribute(SymbolHandle node, const std::string& key, const std::string& value);

// Auxiliary states are variables, but not arguments.
std::vector<Symbol> variables_of(SymbolHandle symbol);
std::vector<std::string> arguments_of(SymbolHandle symbol);

// The network up to and including a layer.
Symbol output_of(SymbolHandle network, const std::string& layer);
// The layer before the last dense one or, if the network ends otherwise, before its loss.
std::string feature_layer(SymbolHandle network);
// Makes batch norms use their stored statistics in training too.
void fix_batch_statistics(SymbolHandle network);

// One mean and deviation for all values, or one for each index of a row's first axis.
struct Scaling {
  std::vector<float> mean;
  std::vector<float> deviation;
  bool fills_gaps = false;  // a NaN then stands for the mean
};

// The scaling becomes variables of the graph, whose arrays are added to `weights`.
Symbol with_standardized_input(SymbolHandle network, SymbolHandle input, const Scaling& scaling,
                               const Shape& row, std::vector<NamedArray>& weights);
// Whether the variable is one of those.
bool is_constant(const std::string& name);

// The network with a softmax loss over all of its outputs.
Symbol with_softmax_loss(SymbolHandle network, size_t output_count);
// The network learns standardized targets, and the result gives them in their own units.
Symbol with_squared_loss(SymbolHandle network, const Scaling& targets);

}  // namespace moxie::cli

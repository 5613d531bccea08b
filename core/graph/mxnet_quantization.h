// The two rewrites behind MXNet's contrib.quantization. They change the symbol's own nodes.
#pragma once

#include <map>
#include <set>

#include "graph/symbol.h"

namespace moxie {

struct QuantizationRequest {
  std::set<std::string> excluded_nodes;
  std::set<std::string> excluded_operators;
  std::set<std::string> offline;  // parameters that the caller quantizes, as NAME_quantize
  std::string dtype;              // of activations: int8, uint8 or auto
  // Otherwise, a layer without weights is quantized only if some of its data already is.
  bool quantizes_all = false;
};

struct QuantizedSymbol {
  Symbol symbol;
  std::vector<std::string> calibrated;  // the outputs of the original whose ranges it can use
};

QuantizedSymbol use_quantized_operators(const Symbol& symbol, const QuantizationRequest& request);

void set_calibration(const Symbol& symbol,
                     const std::map<std::string, std::pair<float, float>>& ranges);

}  // namespace moxie

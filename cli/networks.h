// The networks that the program can build by itself.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "api.h"

namespace moxie::cli {

inline constexpr std::array<std::string_view, 2> kBuiltInNetworks = {"lenet", "mlp"};

inline bool is_built_in(std::string_view name) {
  return std::ranges::count(kBuiltInNetworks, name) > 0;
}

// A classifier whose input is `data`. It declares the shape of MNIST's images, and takes others.
Symbol built_in_network(std::string_view name, int64_t classes = 10);

// The network with a softmax loss over all of its outputs.
Symbol with_softmax_loss(SymbolHandle network, size_t output_count);

}  // namespace moxie::cli

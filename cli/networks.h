// The networks that the program can build by itself.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "api.h"

namespace moxie::cli {

inline constexpr std::array<std::string_view, 3> kBuiltInNetworks = {"convnet", "lenet", "mlp"};

inline bool is_built_in(std::string_view name) {
  return std::ranges::count(kBuiltInNetworks, name) > 0;
}

// Has the input `data`, and no loss. It declares the shape of an image, and takes others.
Symbol built_in_network(std::string_view name, int64_t outputs);

}  // namespace moxie::cli

#pragma once

#include <map>
#include <string_view>

namespace moxie::cuda {

// The text of each file in device/, by its name. embed.cmake writes the definition.
std::map<std::string_view, std::string_view> device_files();

}  // namespace moxie::cuda

#pragma once

#include <string_view>
#include <vector>

namespace moxie {

// The items of "(a, b,)", "[a, b]" or a bare "a".
std::vector<std::string_view> tuple_items(std::string_view text);

}  // namespace moxie

// The JSON in which reports are written.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace moxie {

using Json = nlohmann::ordered_json;

// Names come from users, and need not be UTF-8.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace moxie

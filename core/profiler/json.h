// The JSON in which reports are written.
#pragma once

#include <string>
#include "base/json.h"

namespace moxie {

using Json = nlohmann::ordered_json;

// Names come from users, and need not be UTF-8.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace moxie

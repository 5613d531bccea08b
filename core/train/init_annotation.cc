#include "train/init_annotation.h"

#include "base/json.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace moxie {
namespace {

InitAnnotation parse_json(std::string_view text) {
  require_json_within_limits(text);
  const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  MOXIE_REQUIRE(json.is_array() && json.size() == 2 && json[0].is_string() && json[1].is_object(),
                ErrorKind::kValue, R"(expected __init__ to be ["name", {{options}}], found {})",
                moxie::quoted(text));
  InitAnnotation annotation{json[0].get<std::string>(), {}};
  for (const auto& [key, value] : json[1].items()) {
    MOXIE_REQUIRE(value.is_primitive(), ErrorKind::kValue,
                  "expected a number or text for option {} of __init__, found an {}",
                  moxie::quoted(key), value.type_name());
    if (value.is_null()) continue;
    annotation.attributes[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return annotation;
}

}  // namespace

InitAnnotation parse_init_annotation(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) return parse_json(text);
  if (text.starts_with('<')) {
    text = text.substr(0, text.find(' '));
    text.remove_prefix(text.find_last_of("<.") + 1);
  }
  return {std::string(text), {}};
}

}  // namespace moxie

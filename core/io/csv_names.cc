#include "io/csv_names.h"

#include <algorithm>
#include "base/json.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace moxie::csv {
namespace {

using Json = nlohmann::json;

// Python's tuples, single quotes and escapes in JSON's spelling. JSON stays as it is.
std::string python_to_json(std::string_view text) {
  std::string json;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote && c == '\\' && i + 1 < text.size()) {
      const char escaped = text[++i];
      json += escaped == '\'' ? "'" : escaped == 'x' ? "\\u00" : std::string{c, escaped};
    } else if (quote ? c == quote : c == '\'' || c == '"') {
      quote = quote ? '\0' : c;
      json += '"';
    } else if (quote) {
      json += c == '"' ? "\\\"" : std::string{c};
    } else {
      if (c == ')' && json.ends_with(',')) json.pop_back();
      json += c == '(' ? '[' : c == ')' ? ']' : c;
    }
  }
  return json;
}

Json parse(std::string_view text) {
  const std::string json = python_to_json(text);
  require_json_within_limits(json);
  return Json::parse(json, nullptr, false);
}

Names names_in(const Json& list, std::string_view text) {
  const auto is_name = [](const Json& item) {
    return item.is_string() || item.is_number_integer();
  };
  MOXIE_REQUIRE(list.is_array() && std::ranges::all_of(list, is_name),
                "expected a list of names such as ['a', 'b'], found {}", moxie::quoted(text));
  Names names;
  for (const Json& item : list) {
    names.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return names;
}

}  // namespace

Names parse_names(std::string_view text) {
  text = trim(text);
  if ((text.starts_with('[') && text.ends_with(']')) ||
      (text.starts_with('(') && text.ends_with(')'))) {
    return names_in(parse(text), text);
  }
  Names names;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    names.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return names;
}

std::map<std::string, Names> parse_name_lists(std::string_view text) {
  std::map<std::string, Names> lists;
  if (trim(text).empty()) return lists;
  const Json object = parse(text);
  MOXIE_REQUIRE(object.is_object(),
                "expected lists by column such as {{'size': ['S', 'M']}}, found {}",
                moxie::quoted(text));
  for (const auto& [key, list] : object.items()) lists[key] = names_in(list, text);
  return lists;
}

std::string as_utf8(std::string_view text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace moxie::csv

#include "base/tuple.h"

#include "base/error.h"
#include "base/text.h"

namespace moxie {

std::vector<std::string_view> tuple_items(std::string_view text) {
  std::string_view rest = trim(text);
  if (!rest.starts_with('(') && !rest.starts_with('[')) return {rest};
  MOXIE_REQUIRE(rest.size() > 1 && (rest.ends_with(')') || rest.ends_with(']')),
                "expected a tuple with a closing bracket, found {}", quoted(text));
  rest = trim(rest.substr(1, rest.size() - 2));
  std::vector<std::string_view> items;
  while (!rest.empty()) {
    const size_t comma = std::min(rest.find(','), rest.size());
    items.push_back(rest.substr(0, comma));
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  return items;
}

}  // namespace moxie

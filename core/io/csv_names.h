// Lists of names, as attributes give them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace moxie::csv {

using Names = std::vector<std::string>;

// Reads a,b or, for names that have commas, a list as JSON or Python prints it: ['a', 'b, c'].
Names parse_names(std::string_view text);
// Reads {'size': ['S', 'M'], 'colour': ['red', 'blue']}, or nothing at all.
std::map<std::string, Names> parse_name_lists(std::string_view text);

// The text with U+FFFD for whatever is not UTF-8.
std::string as_utf8(std::string_view text);

}  // namespace moxie::csv

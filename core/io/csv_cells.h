// The cells of a line of CSV, and the ways in which people write numbers in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace moxie::csv {

using Cells = std::vector<std::string_view>;

// Cells come without their quotes and the spaces around them. Empty ones at the end are left out,
// so a blank row has none.
void split(std::string_view line, char separator, Cells& cells);

// The decimal mark that the cell proves: ',' for 1,5 and '.' for 1,234.5. Nothing for a cell with
// no mark, or for one like 1,234, whose mark may also group thousands.
std::optional<char> proven_decimal_mark(std::string_view cell);

// The cell with a decimal point and no grouping, or nothing if it does not use `mark` that way.
std::optional<std::string> to_plain_number(std::string_view cell, char mark);

// Whether the cell is a number, however written, or stands where one should be: NA, 12%, 1/2/2024.
bool is_value(std::string_view cell);

}  // namespace moxie::csv

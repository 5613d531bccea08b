// The rows of CSV, and the cells of a row.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.h"

namespace moxie::csv {

using Cells = std::vector<std::string_view>;

// The next row that is not blank. It has several lines if a quoted cell does. A lone "" is how
// writers tell a missing value in a single column from a blank line, so there it is a row.
std::optional<std::string_view> next_row(LineReader& lines, char separator, bool is_single_column);

// Cells come without their quotes and the spaces around them.
void split(std::string_view row, char separator, Cells& cells);

// The number of cells up to the last one that is not empty.
int64_t filled_width(const Cells& cells);

// A cell's text as the name of a column or a class: on one line, with plain spaces, and with
// doubled quotes undone.
std::string to_name(std::string_view cell);

}  // namespace moxie::csv

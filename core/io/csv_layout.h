// Finds out how a CSV file is laid out, from its first rows. docs/tables.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/line_reader.h"

namespace moxie::csv {

// What is known before the file is read.
struct Hints {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<int64_t> header_lines;
  std::optional<int64_t> width;
  bool may_hold_text = false;      // in the rows of data
  std::vector<std::string> names;  // that the header is likely to have
};

struct Layout {
  char separator = ',';
  int64_t width = 0;
  std::vector<std::string> names;         // one for each column, or none without a header
  std::optional<LinePosition> first_row;  // of data
};

// Throws where it cannot tell a header from data.
Layout find_layout(LineReader& lines, const Hints& hints);

}  // namespace moxie::csv

#include "io/csv_cells.h"

#include <algorithm>

#include "base/text.h"

namespace moxie::csv {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr int kMaxRowLines = 1000;

struct CellExtent {
  size_t quotes_end;  // past the closing quote; nowhere if it is missing
  size_t end;
};

CellExtent find_cell(std::string_view row, size_t start, char separator) {
  size_t at = start;
  while (at < row.size() && row[at] == ' ') ++at;
  // A doubled quote closes the quoted text and opens it again.
  while (at < row.size() && row[at] == '"') {
    at = row.find('"', at + 1);
    if (at++ == kNowhere) return {kNowhere, row.size()};
  }
  return {at, std::min(row.find(separator, at), row.size())};
}

// Spaces are those that split() trims, so that every other row has a cell that is not empty.
bool is_blank(std::string_view row, char separator) {
  return std::ranges::all_of(
      row, [&](char c) { return c == separator || c == '"' || trim({&c, 1}).empty(); });
}

// Adds lines to the row for as long as one of its cells has no closing quote.
std::string_view complete(LineReader& lines, std::string_view row, char separator) {
  int line_count = 1;
  for (size_t start = 0, column = 1; start < row.size(); ++column) {
    const auto require_closed = [&](bool is_closed) {
      MOXIE_REQUIRE(
          is_closed,
          "line {}, column {}: expected a closing quote at the end of the cell, found none",
          lines.number(), column);
    };
    CellExtent cell = find_cell(row, start, separator);
    while (cell.quotes_end == kNowhere) {
      const auto longer = lines.extend();
      require_closed(longer && ++line_count <= kMaxRowLines);
      row = *longer;
      cell = find_cell(row, start, separator);
      // Otherwise a stray quote would swallow the rows up to the next quoted cell.
      require_closed(cell.quotes_end == kNowhere ||
                     trim(row.substr(cell.quotes_end, cell.end - cell.quotes_end)).empty());
    }
    start = cell.end + 1;
  }
  return row;
}

}  // namespace

std::optional<std::string_view> next_row(LineReader& lines, char separator, bool is_single_column) {
  while (auto row = lines.next()) {
    if (row->find('"') != kNowhere) row = complete(lines, *row, separator);
    if (!is_blank(*row, separator) || (is_single_column && trim(*row) == R"("")")) return row;
  }
  return std::nullopt;
}

void split(std::string_view row, char separator, Cells& cells) {
  cells.clear();
  for (size_t start = 0; start <= row.size();) {
    const size_t end = find_cell(row, start, separator).end;
    std::string_view cell = trim(row.substr(start, end - start));
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    start = end + 1;
  }
}

int64_t filled_width(const Cells& cells) {
  int64_t width = std::ssize(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::string to_name(std::string_view cell) {
  std::string name;
  for (size_t i = 0; i < cell.size(); ++i) {
    const std::string_view pair = cell.substr(i, 2);
    if (pair == R"("")" || pair == "\r\n" || pair == "\u00A0") ++i;
    name += pair == "\u00A0" || cell[i] == '\r' || cell[i] == '\n' ? ' ' : cell[i];
  }
  return std::string(trim(name));
}

}  // namespace moxie::csv

#include "io/csv_reader.h"

#include <algorithm>
#include <utility>

#include "base/shape.h"
#include "base/text.h"
#include "io/csv_numbers.h"

namespace moxie::csv {
namespace {

constexpr int64_t kMaxCellBytes = 256;  // on average, with this much to spare in each line:
constexpr int64_t kSpareLineBytes = 1 << 20;
constexpr int64_t kMaxTableLineBytes = 1 << 24;

int64_t max_line_bytes(const Hints& hints) {
  return checked_add(checked_multiply(hints.width.value_or(0), kMaxCellBytes),
                     hints.may_hold_text ? kMaxTableLineBytes : kSpareLineBytes);
}

}  // namespace

Reader::Reader(std::string path, const Hints& hints)
    : path_(std::move(path)),
      max_line_bytes_(max_line_bytes(hints)),
      is_start_guessed_(!hints.header_lines),
      decimal_mark_(hints.decimal_mark) {
  layout_ = in_file(path_, [&] { return find_layout(lines_.emplace(open()), hints); });
  rewind();
}

LineReader Reader::open() const { return {path_, "a CSV file", max_line_bytes_}; }

void Reader::seek(LinePosition position) {
  if (!lines_) in_file(path_, [this] { lines_.emplace(open()); });
  lines_->seek(position);
}

void Reader::rewind() {
  if (layout_.first_row) seek(*layout_.first_row);
}

bool Reader::next() {
  if (!layout_.first_row) return false;
  const auto row =
      in_file(path_, [this] { return next_row(*lines_, layout_.separator, layout_.width == 1); });
  text_ = row.value_or("");
  return row.has_value();
}

const Cells& Reader::cells(bool may_be_short) {
  split(text_, layout_.separator, cells_);
  const int64_t width = layout_.width;
  const int64_t filled = filled_width(cells_);
  if (filled > width || (std::ssize(cells_) < width && !may_be_short)) {
    const bool may_be_decimal_comma = width == 1 && filled == 2 && layout_.separator == ',';
    const int64_t found = filled > width ? filled : std::ssize(cells_);
    fail_at(std::min(found, width),
            fmt::format("expected {} cells in the row, found {}{}", width, found,
                        may_be_decimal_comma
                            ? "; if that is a decimal comma, set decimal_mark to 'comma'"
                            : ""));
  }
  cells_.resize(width);
  return cells_;
}

// Looks through the whole file for a number that can be read in only one way.
std::optional<char> Reader::search_decimal_mark() const {
  LineReader lines = open();
  lines.seek(layout_.first_row.value_or(LinePosition{}));
  Cells cells;
  while (const auto row = next_row(lines, layout_.separator, false)) {
    split(*row, layout_.separator, cells);
    for (const std::string_view cell : cells) {
      if (const auto mark = proven_decimal_mark(cell)) return mark;
    }
  }
  return std::nullopt;
}

char Reader::decimal_mark_for(int64_t column) {
  std::optional<char>& mark = decimal_mark_;
  const std::string_view cell = cells_[column];
  if (mark) return *mark;
  if (cell.find_first_of(".,") == std::string_view::npos || !is_number(cell)) return '.';
  const bool has_comma = cell.find(',') != std::string_view::npos;
  mark = proven_decimal_mark(cell);
  if (!mark && !has_comma && layout_.separator == ',') mark = '.';
  if (!mark) mark = in_file(path_, [this] { return search_decimal_mark(); });
  // With no proof, semicolons go with decimal commas, and other separators with points.
  if (!mark && has_comma == (layout_.separator == ';')) mark = has_comma ? ',' : '.';
  if (!mark) {
    fail_at(column,
            fmt::format("cannot tell whether {} has decimals or thousands; set decimal_mark "
                        "to 'point' or 'comma'",
                        quoted(cell)));
  }
  return *mark;
}

std::optional<double> Reader::number(int64_t column) {
  const std::string_view cell = cells_[column];
  const char mark = decimal_mark_for(column);
  const auto value = parse_number(cell, mark);
  if (!value && proven_decimal_mark(cell)) {
    fail_at(column, fmt::format("expected a number with a decimal {}, found {}",
                                mark == ',' ? "comma" : "point", quoted(cell)));
  }
  return value;
}

std::optional<int64_t> Reader::integer(int64_t column) {
  const auto plain = to_plain_number(cells_[column], decimal_mark_for(column));
  return plain ? parse_integer(*plain) : std::nullopt;
}

void Reader::fail_at(int64_t column, std::string_view message) const {
  const bool is_named = column < std::ssize(layout_.names) && !layout_.names[column].empty();
  const bool may_be_header = is_start_guessed_ && layout_.names.empty() && layout_.first_row &&
                             layout_.first_row->number == lines_->number();
  fail("{}: line {}, column {}{}: {}{}", quoted_path(path_), lines_->number(), column + 1,
       is_named ? fmt::format(" ({})", quoted(layout_.names[column])) : "", message,
       may_be_header ? "; if that line is not data, set header_lines" : "");
}

}  // namespace moxie::csv

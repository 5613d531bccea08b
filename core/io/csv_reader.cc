#include "io/csv_reader.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "base/text.h"

namespace moxie::csv {
namespace {

constexpr int64_t kMaxHeaderLines = 100;
constexpr int64_t kMaxCellBytes = 256;  // on average, with this much to spare in each line:
constexpr int64_t kSpareLineBytes = 1 << 20;
constexpr int64_t kMaxCountedLineBytes = 1 << 28;  // while the width is unknown

bool starts_with_digit(std::string_view cell) {
  const size_t first = cell.find_first_not_of("+-.");
  return first != std::string_view::npos && cell[first] >= '0' && cell[first] <= '9';
}

// Whether the row may be data, sound or damaged, and so must not be dropped unasked.
bool may_be_data(const Cells& cells) {
  if (cells[0].starts_with('#') && !is_value(cells[0])) return false;
  return std::ranges::any_of(cells, is_value) || std::ranges::all_of(cells, starts_with_digit);
}

// Nothing, "about 5", or a number in the full-width digits of East Asian keyboards.
bool may_be_lone_value(std::string_view cell) {
  if (cell.starts_with('#')) return false;
  for (size_t i = 0; i < cell.size(); ++i) {
    const std::string_view rest = cell.substr(i, 3);
    if (rest >= "\uFF10" && rest <= "\uFF19") return true;
    if (rest[0] == ' ' && starts_with_digit(rest.substr(1))) return true;
  }
  return cell.empty();
}

template <class T>
void store(T value, std::byte* out) {
  std::memcpy(out, &value, sizeof value);
}

}  // namespace

int64_t count_columns(const std::string& path, std::optional<int64_t> header_lines) {
  LineReader lines(path, "a CSV file", kMaxCountedLineBytes);
  Cells cells;
  int64_t count = 1;
  for (int64_t text_lines = 0; text_lines <= kMaxHeaderLines;) {
    const auto line = lines.next();
    if (!line) break;
    if (lines.number() <= header_lines.value_or(0)) continue;
    const auto has = [&](char c) { return line->find(c) != std::string_view::npos; };
    split(*line, has('\t') ? '\t' : has(';') ? ';' : ',', cells);
    if (cells.empty()) continue;
    count = std::ssize(cells);
    if (std::ranges::all_of(cells, is_value)) break;
    ++text_lines;
  }
  return count;
}

Reader::Reader(std::string path, const TensorType& row, const Dialect& dialect)
    : path_(std::move(path)),
      dtype_(row.dtype),
      width_(row.shape.count()),
      dialect_(dialect),
      lines_(in_file(path_, [this] { return open(); })) {
  in_file(path_, [this] { skip_header(); });
}

LineReader Reader::open() const {
  return {path_, "a CSV file",
          checked_add(checked_multiply(width_, kMaxCellBytes), kSpareLineBytes)};
}

void Reader::split_row(std::string_view line) {
  split(line, separator_, cells_);
  // This is how writers tell a missing value in a single column from a blank line.
  if (width_ == 1 && trim(line) == R"("")") cells_.emplace_back();
}

void Reader::advance() {
  cells_.clear();
  while (cells_.empty()) {
    const auto line = lines_.next();
    if (!line) return;
    split_row(*line);
  }
}

// The one that gives a full row of values; failing that, the likeliest that the line has.
char Reader::choose_separator(std::string_view line) {
  if (dialect_.separator) return *dialect_.separator;
  std::optional<char> likeliest;
  for (const char separator : {'\t', ';', ','}) {
    if (line.find(separator) == std::string_view::npos) continue;
    split(line, separator, cells_);
    if (std::ssize(cells_) == width_ && std::ranges::all_of(cells_, is_value)) return separator;
    if (!likeliest) likeliest = separator;
  }
  // A decimal comma may be all that a file of one column has.
  return likeliest == ',' || !likeliest ? (dialect_.decimal_mark == ',' ? ';' : ',') : *likeliest;
}

// Why the current row is not one of numbers, if it is not.
std::optional<Error> Reader::fault_of_row() const {
  try {
    require_width();
    for (int64_t column = 0; column < width_; ++column) {
      const std::string_view cell = cells_[column];
      MOXIE_REQUIRE(is_value(cell), "line {}, column {}: expected a number, found {}",
                    lines_.number(), column + 1, cell.empty() ? "an empty cell" : quoted(cell));
    }
  } catch (const Error& error) {
    return Error(error.kind(),
                 fmt::format("{}; if that line is not data, set header_lines", error.what()));
  }
  return std::nullopt;
}

void Reader::skip_header() {
  std::optional<Error> first_fault;
  // A row such as "Exported,2024" counts as a title only if a header follows it.
  std::optional<Error> objection;
  int64_t text_lines = 0;
  while (const auto line = lines_.next()) {
    if (lines_.number() <= dialect_.header_lines.value_or(0)) continue;
    separator_ = choose_separator(*line);
    split_row(*line);
    if (cells_.empty()) continue;
    const std::optional<Error> fault = fault_of_row();
    const bool is_full = std::ssize(cells_) == width_;
    const bool is_doubtful = may_be_data(cells_);
    if (!fault || dialect_.header_lines || (is_doubtful && (is_full || is_value(cells_[0])))) {
      if (objection || fault) throw Error(objection ? *objection : *fault);
      if (width_ > 1) dialect_.separator = separator_;
      return;
    }
    if (!first_fault) first_fault = fault;
    // In a single column, no neighbouring cell shows that a row is damaged data.
    if (is_doubtful || (width_ == 1 && may_be_lone_value(cells_[0]))) {
      if (!objection) objection = fault;
    } else if (is_full) {
      objection.reset();
    }
    if (++text_lines > kMaxHeaderLines) break;
  }
  if (first_fault) throw Error(*first_fault);
  cells_.clear();
}

void Reader::require_width() const {
  const int64_t found = std::ssize(cells_);
  if (found == width_) return;
  const bool may_be_decimal_comma = width_ == 1 && found == 2 && separator_ == ',';
  fail("line {}, column {}: expected {} numbers in the row, found {}{}", lines_.number(),
       std::min(found, width_) + 1, width_, found,
       may_be_decimal_comma ? "; if that is a decimal comma, set decimal_mark to 'comma'" : "");
}

// Looks through the rest of the file for a number that can be read in only one way.
std::optional<char> Reader::search_decimal_mark() const {
  LineReader ahead = open();
  Cells cells;
  while (const auto line = ahead.next()) {
    if (ahead.number() < lines_.number()) continue;
    split(*line, separator_, cells);
    for (const std::string_view cell : cells) {
      const auto mark = proven_decimal_mark(cell);
      if (mark && is_value(cell)) return mark;
    }
  }
  return std::nullopt;
}

char Reader::decimal_mark_for(std::string_view cell) {
  std::optional<char>& mark = dialect_.decimal_mark;
  const bool has_comma = cell.find(',') != std::string_view::npos;
  if (!mark && !has_comma && cell.find('.') == std::string_view::npos) return '.';
  if (!mark) mark = proven_decimal_mark(cell);
  if (!mark && !has_comma && separator_ == ',') mark = '.';
  if (!mark) mark = search_decimal_mark();
  // With no proof, semicolons go with decimal commas, and other separators with points.
  if (!mark && has_comma == (separator_ == ';')) mark = has_comma ? ',' : '.';
  MOXIE_REQUIRE(mark,
                "cannot tell whether {} has decimals or thousands; set decimal_mark to 'point' or "
                "'comma'",
                quoted(cell));
  return *mark;
}

void Reader::convert_cell(std::string_view cell, std::byte* out) {
  MOXIE_REQUIRE(!cell.empty(), "expected a number, found an empty cell");
  const char mark = decimal_mark_for(cell);
  std::string_view text = cell;
  std::optional<std::string> plain;
  if (mark == ',' || cell.find(',') != std::string_view::npos) {
    plain = to_plain_number(cell, mark);
    MOXIE_REQUIRE(plain, "expected a number with a decimal {}, found {}",
                  mark == ',' ? "comma" : "point", quoted(cell));
    text = *plain;
  }
  if (dtype_ == DType::kFloat32) {
    const auto value = parse_real(text);
    MOXIE_REQUIRE(value, "expected a number, found {}", quoted(cell));
    const auto narrow = static_cast<float>(*value);
    MOXIE_REQUIRE(std::isinf(narrow) == std::isinf(*value), "{} is too large for float32",
                  quoted(cell));
    store(narrow, out);
    return;
  }
  const auto value = parse_integer(text);
  MOXIE_REQUIRE(value && (dtype_ == DType::kInt64 || std::in_range<int32_t>(*value)),
                "expected an integer that fits {}, found {}", dtype_, quoted(cell));
  dtype_ == DType::kInt64 ? store(*value, out) : store(static_cast<int32_t>(*value), out);
}

void Reader::convert_row(std::byte* out) {
  require_width();
  const int64_t cell_bytes = size_of(dtype_);
  int64_t column = 0;
  const auto where = [&] { return fmt::format("line {}, column {}", lines_.number(), column + 1); };
  in_context(where, [&] {
    for (; column < width_; ++column) convert_cell(cells_[column], out + column * cell_bytes);
  });
}

void Reader::read_row(std::byte* out) {
  in_file(path_, [&] {
    convert_row(out);
    advance();
  });
}

}  // namespace moxie::csv

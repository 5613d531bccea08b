// Rows of numbers from CSV files as people save them. docs/formats.md has the rules.
#pragma once

#include <optional>
#include <string>

#include "base/dtype.h"
#include "io/csv_cells.h"
#include "io/line_reader.h"

namespace moxie::csv {

// What is not given is found out from the file.
struct Dialect {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<int64_t> header_lines;
};

// The cells in the first row of numbers. If there is no such row, a Reader of this width says why.
int64_t count_columns(const std::string& path, std::optional<int64_t> header_lines);

// Errors name the file, the line and the column.
class Reader {
 public:
  // `row` is float32, int32 or int64. Reads up to the first row of numbers.
  Reader(std::string path, const TensorType& row, const Dialect& dialect);

  bool at_end() const { return cells_.empty(); }
  int64_t line_number() const { return lines_.number(); }
  // Converts the current row into `out`, and moves on.
  void read_row(std::byte* out);
  // As far as it is known. A file of one column has no separator to show.
  const Dialect& dialect() const { return dialect_; }

 private:
  LineReader open() const;
  void split_row(std::string_view line);
  void advance();
  std::optional<Error> fault_of_row() const;
  void skip_header();
  char choose_separator(std::string_view line);
  void require_width() const;
  char decimal_mark_for(std::string_view cell);
  std::optional<char> search_decimal_mark() const;
  void convert_cell(std::string_view cell, std::byte* out);
  void convert_row(std::byte* out);

  std::string path_;
  DType dtype_;
  int64_t width_;
  Dialect dialect_;
  LineReader lines_;
  char separator_ = ',';
  Cells cells_;  // of the current row
};

}  // namespace moxie::csv

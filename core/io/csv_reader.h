// The rows of data in one CSV file.
#pragma once

#include <optional>
#include <string>

#include "io/csv_cells.h"
#include "io/csv_layout.h"
#include "io/csv_numbers.h"

namespace moxie::csv {

// Errors name the file, the line and the column. Columns count from 0 here, and from 1 in messages.
class Reader {
 public:
  // Is before the first row.
  Reader(std::string path, const Hints& hints);

  const std::string& path() const { return path_; }
  const Layout& layout() const { return layout_; }

  // False at the end of the file.
  bool next();
  // Of the current row.
  LinePosition position() const { return lines_->position(); }
  // These two choose the next row.
  void seek(LinePosition position);
  void rewind();
  // Lets go of the file until the next seek.
  void close() { lines_.reset(); }

  // The current row, which is followed by a line break or NUL.
  std::string_view text() const { return text_; }
  // One cell for each column. Throws if the row has more, or fewer unless `may_be_short`.
  const Cells& cells(bool may_be_short);

  // For Decimal::scan: none until a number has shown it, or if it also separates cells.
  int plain_decimal_mark() const {
    return decimal_mark_ && decimal_mark_ != layout_.separator ? *decimal_mark_ : Decimal::kNoMark;
  }
  // These take a cell of the current row, and give nothing unless it is a number. They throw if it
  // is one only with another decimal mark, or if the mark is in doubt.
  std::optional<double> number(int64_t column);
  std::optional<int64_t> integer(int64_t column);

  [[noreturn]] void fail_at(int64_t column, std::string_view message) const;

 private:
  LineReader open() const;
  char decimal_mark_for(int64_t column);
  std::optional<char> search_decimal_mark() const;

  std::string path_;
  int64_t max_line_bytes_;
  bool is_start_guessed_;
  std::optional<char> decimal_mark_;
  std::optional<LineReader> lines_;
  Layout layout_;
  std::string_view text_;
  Cells cells_;
};

}  // namespace moxie::csv

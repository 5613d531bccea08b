// A CSV file, or the files of a directory one after another, and the columns chosen from it.
#pragma once

#include <deque>

#include "base/attributes.h"
#include "io/csv_names.h"
#include "io/csv_reader.h"

namespace moxie::csv {

// The attributes that CSVIter and the description of a table share.
struct TableOptions {
  std::string decimal_mark = "auto";
  std::optional<int64_t> header_lines;
  std::string separator = "auto";
  std::string label_column;
  std::string columns;
  std::string ignore_columns;

  void declare(Schema& schema);
  bool chooses_columns() const;
  Hints hints() const;
};

// Columns count from 0.
struct Selection {
  std::vector<int64_t> data;  // in the order in which they are wanted
  std::optional<int64_t> label;
};

struct RowPosition {
  LinePosition line;
  int64_t file = 0;
};

class Table {
 public:
  // Is before the first row. Throws if there is none.
  Table(const std::string& path, Hints hints);

  const std::string& path() const { return path_; }
  // Of the first file with rows. The others have the same columns.
  const Layout& layout() const { return readers_[first_file_].layout(); }

  // A column by its name or its number, from 1 or, from the end, -1.
  int64_t find_column(const std::string& name) const;
  Selection select(const TableOptions& options) const;

  // False after the last row.
  bool next();
  // Holds the current row.
  Reader& reader() { return readers_[file_]; }
  RowPosition position() const { return {readers_[file_].position(), file_}; }
  // Makes that row the current one.
  void go_to(RowPosition position);
  void rewind();

 private:
  void switch_to(int64_t file);

  std::string path_;
  std::vector<std::string> files_;
  Hints hints_;
  std::deque<Reader> readers_;  // of the files that have been reached
  int64_t first_file_ = 0;
  int64_t file_ = 0;
};

}  // namespace moxie::csv

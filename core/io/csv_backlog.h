// Rows that have been read, and wait to be decoded on all cores.
#pragma once

#include "io/csv_decoder.h"

namespace moxie::csv {

class Backlog {
 public:
  // Whether so many cells are worth the copy of their text.
  static bool repays(int64_t cells);

  void clear();
  // Keeps the table's current row, and where its elements go.
  void add(Table& table, std::byte* data, std::byte* label);
  // Rows that are not plain are read again, in order. The table's next row stays the same.
  void decode(Table& table, const Decoder& decoder);

 private:
  struct Row {
    RowText text;
    size_t start;  // in `texts_`, which may move
    RowPosition position;
    std::byte* data;
    std::byte* label;
    bool is_done = false;
  };

  std::vector<Row> rows_;
  std::string texts_;
};

}  // namespace moxie::csv

#include "io/csv_backlog.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/shape.h"

namespace moxie::csv {
namespace {

constexpr int64_t kCellsPerTask = 4096;

}  // namespace

bool Backlog::repays(int64_t cells) { return task_count(cells, kCellsPerTask) > 1; }

void Backlog::clear() {
  rows_.clear();
  texts_.clear();
}

void Backlog::add(Table& table, std::byte* data, std::byte* label) {
  const RowText row(table.reader());
  rows_.push_back({row, texts_.size(), table.position(), data, label});
  texts_.append(row.text).push_back('\n');
}

void Backlog::decode(Table& table, const Decoder& decoder) {
  if (rows_.empty()) return;
  const int64_t count = std::ssize(rows_);
  const int tasks = task_count(count, ceil_div(kCellsPerTask, decoder.data_width()));
  parallel_for(count, tasks, [&](int64_t first, int64_t last, int) {
    for (Row& row : std::span(rows_).subspan(first, last - first)) {
      row.text.text = {&texts_[row.start], row.text.text.size()};
      row.is_done = decoder.decode_if_plain(row.text, row.data, row.label);
    }
  });
  if (std::ranges::all_of(rows_, &Row::is_done)) return;
  for (const Row& row : rows_) {
    if (row.is_done) continue;
    table.go_to(row.position);
    decoder.decode(table.reader(), row.data, row.label);
  }
  table.go_to(rows_.back().position);
}

}  // namespace moxie::csv

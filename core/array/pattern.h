// Which places of a sparse array hold values.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "array/array.h"

namespace moxie {

using Indices = std::vector<int64_t>;

class Pattern;
using PatternPtr = std::shared_ptr<const Pattern>;

// Immutable, so arrays share one, together with what has been worked out from it.
class Pattern {
 public:
  // The entries of a csr pattern, column by column. Its size does not depend on the width.
  struct Columns {
    PatternPtr used;  // the columns that have an entry, as a row_sparse pattern
    Indices places;   // for each entry, where its column is among those
    Indices starts;   // of each used column, in the next two
    Indices entries;
    Indices rows;
  };

  explicit Pattern(Indices stored, Indices starts = {})
      : indices(std::move(stored)), row_starts(std::move(starts)) {}

  static PatternPtr empty(StorageType storage, const Shape& shape);
  // A row_sparse pattern, from rows in any order that may repeat.
  static PatternPtr of_rows(Indices rows);

  // Throws unless this suits such an array. The rest counts on that.
  void check(StorageType storage, const Shape& shape) const;

  int64_t size() const { return std::ssize(indices); }
  // All of a row_sparse pattern is one run; a csr pattern has one for each row.
  int64_t run_count() const { return row_starts.empty() ? 1 : std::ssize(row_starts) - 1; }
  int64_t run_start(int64_t run) const {
    return row_starts.empty() ? run * size() : row_starts[run];
  }
  std::span<const int64_t> run(int64_t run) const {
    return {indices.data() + run_start(run), indices.data() + run_start(run + 1)};
  }

  const Columns& columns() const;
  // For each entry of `wanted`, where it is among these, or -1.
  Indices locate(const Pattern& wanted) const;

  const Indices indices;     // ascending rows; for csr, the ascending columns of each row in turn
  const Indices row_starts;  // of csr alone

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Columns> columns_;
};

// The entries of either, and those of both.
PatternPtr join(const PatternPtr& a, const PatternPtr& b);
PatternPtr intersect(const PatternPtr& a, const PatternPtr& b);

}  // namespace moxie

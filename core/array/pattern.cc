#include "array/pattern.h"

#include <numeric>
#include <utility>

#include "base/error.h"

namespace moxie {
namespace {

// The positions of the keys, which are not negative, in ascending order of key. Stable.
Indices radix_order(const Indices& keys) {
  constexpr int kBits = 12;
  constexpr int64_t kMask = (1 << kBits) - 1;
  Indices order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  Indices next(keys.size());
  int shift = 0;
  for (int64_t rest = keys.empty() ? 0 : std::ranges::max(keys); rest > 0; rest >>= kBits) {
    Indices starts(std::min(rest, kMask) + 2);
    for (const int64_t key : keys) ++starts[(key >> shift & kMask) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const int64_t at : order) next[starts[keys[at] >> shift & kMask]++] = at;
    order.swap(next);
    shift += kBits;
  }
  return order;
}

template <class Merge>
PatternPtr merge_runs(const PatternPtr& a, const PatternPtr& b, const Merge& merge) {
  if (a == b) return a;
  Indices indices;
  Indices starts{0};
  for (int64_t run = 0; run < a->run_count(); ++run) {
    merge(a->run(run), b->run(run), std::back_inserter(indices));
    starts.push_back(std::ssize(indices));
  }
  if (a->row_starts.empty()) starts.clear();
  return std::make_shared<const Pattern>(std::move(indices), std::move(starts));
}

}  // namespace

PatternPtr Pattern::empty(StorageType storage, const Shape& shape) {
  return std::make_shared<const Pattern>(Indices(),
                                         Indices(storage == StorageType::kCsr ? shape[0] + 1 : 0));
}

PatternPtr Pattern::of_rows(Indices rows) {
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return std::make_shared<const Pattern>(std::move(rows));
}

void Pattern::check(StorageType storage, const Shape& shape) const {
  const bool is_csr = storage == StorageType::kCsr;
  if (is_csr) {
    MOXIE_REQUIRE(std::ssize(row_starts) == shape[0] + 1,
                  "expected {} numbers in indptr, one more than the rows, found {}", shape[0] + 1,
                  row_starts.size());
    MOXIE_REQUIRE(row_starts[0] == 0 && row_starts.back() == size(),
                  "expected indptr to run from 0 to {}, the number of indices, found {} to {}",
                  size(), row_starts[0], row_starts.back());
    const auto fall = std::ranges::is_sorted_until(row_starts);
    MOXIE_REQUIRE(fall == row_starts.end(), "expected indptr never to fall, found {} after {}",
                  fall[0], fall[-1]);
  }
  const int64_t extent = shape[is_csr ? 1 : 0];
  for (int64_t i = 0; i < run_count(); ++i) {
    const auto where = [&] { return is_csr ? fmt::format("row {}: ", i) : ""; };
    int64_t previous = -1;
    for (const int64_t index : run(i)) {
      MOXIE_REQUIRE(index >= 0 && index < extent, "{}expected indices from 0 to {}, found {}",
                    where(), extent - 1, index);
      MOXIE_REQUIRE(index > previous, "{}expected ascending indices, found {} after {}", where(),
                    index, previous);
      previous = index;
    }
  }
}

const Pattern::Columns& Pattern::columns() const {
  const std::lock_guard lock(mutex_);
  if (columns_) return *columns_;
  Columns made{.places = Indices(indices.size()), .entries = radix_order(indices)};
  // Until an entry gets its place, that holds its row.
  for (int64_t row = 0; row < run_count(); ++row) {
    std::fill(made.places.begin() + run_start(row), made.places.begin() + run_start(row + 1), row);
  }
  Indices used;
  for (Indices* list : {&used, &made.starts, &made.rows}) list->reserve(indices.size() + 1);
  for (const int64_t entry : made.entries) {
    if (used.empty() || used.back() != indices[entry]) {
      used.push_back(indices[entry]);
      made.starts.push_back(std::ssize(made.rows));
    }
    made.rows.push_back(std::exchange(made.places[entry], std::ssize(used) - 1));
  }
  made.starts.push_back(size());
  made.used = std::make_shared<const Pattern>(std::move(used));
  columns_ = std::make_unique<const Columns>(std::move(made));
  return *columns_;
}

Indices Pattern::locate(const Pattern& wanted) const {
  Indices places;
  places.reserve(wanted.indices.size());
  for (int64_t i = 0; i < run_count(); ++i) {
    std::span<const int64_t> rest = run(i);
    for (const int64_t index : wanted.run(i)) {
      // The next one is usually near, but may be millions of places on.
      size_t reach = 1;
      while (reach < rest.size() && rest[reach - 1] < index) reach *= 2;
      const auto near = rest.first(std::min(reach, rest.size()));
      rest = rest.subspan(std::ranges::lower_bound(near, index) - near.begin());
      places.push_back(!rest.empty() && rest[0] == index ? rest.data() - indices.data() : -1);
    }
  }
  return places;
}

PatternPtr join(const PatternPtr& a, const PatternPtr& b) {
  return merge_runs(a, b, std::ranges::set_union);
}

PatternPtr intersect(const PatternPtr& a, const PatternPtr& b) {
  return merge_runs(a, b, std::ranges::set_intersection);
}

}  // namespace moxie

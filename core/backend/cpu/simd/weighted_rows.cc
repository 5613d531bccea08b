#include "backend/weighted_rows.h"

#include <algorithm>

#include "base/parallel.h"

namespace moxie {

template <class T>
void sum_weighted_rows(std::span<const int64_t> starts, const int64_t* places, const T* weights,
                       const T* table, int64_t width, T* result) {
  constexpr int64_t kAhead = 16;  // the rows of a large table are all cache misses
  constexpr int64_t kLeastWorkPerEntry = 16;
  constexpr int64_t kWorkPerTask = 1 << 16;
  const int64_t last = starts.back() - 1;
  const int tasks = task_count(starts.back() * std::max(width, kLeastWorkPerEntry), kWorkPerTask);
  parallel_for(std::ssize(starts) - 1, tasks, [&](int64_t begin, int64_t end, int /*task*/) {
    for (int64_t i = begin; i < end; ++i) {
      T* __restrict const sum = result + i * width;
      std::fill_n(sum, width, T{0});
      for (int64_t k = starts[i]; k < starts[i + 1]; ++k) {
        __builtin_prefetch(table +
                           std::max<int64_t>(places[std::min(k + kAhead, last)], 0) * width);
        if (places[k] < 0) continue;
        const T* __restrict const row = table + places[k] * width;
        const T weight = weights[k];
        for (int64_t j = 0; j < width; ++j) sum[j] += weight * row[j];
      }
    }
  });
}

template void sum_weighted_rows(std::span<const int64_t>, const int64_t*, const float*,
                                const float*, int64_t, float*);
template void sum_weighted_rows(std::span<const int64_t>, const int64_t*, const double*,
                                const double*, int64_t, double*);

}  // namespace moxie

// Adds or writes updates to the rows of a table. Of the threads whose updates have one index, the
// first applies them all, in their order, so there are no atomics and the result is the CPU's.

struct Parameters {
  E* table;
  const Word* indices;
  const E* updates;
  const Word* order;  // if kIsSorted, the picks of each line of indices, stably sorted
  Word rows;
  Word picks;
  Word row_stride;
  Word index_stride;
  Word update_stride;
  Positions positions;  // where its line starts in those four arrays, and its place in the line
};

template <int kLanes>
__device__ void scatter(const Parameters& p, Int position) {
  Int offsets[5] = {};
  p.positions.advance(position, offsets);
  const auto pick_at = [&](Int place) {
    return kIsSorted ? Int(p.order[offsets[3] + place]) : place;
  };
  const auto row_at = [&](Int place) {
    return p.indices[offsets[1] + pick_at(place) * Int(p.index_stride)];
  };
  const Int first = offsets[4];
  const Word row = row_at(first);
  if (row < 0 || row >= p.rows) return;
#pragma unroll 1
  for (Int place = kIsSorted && first > 0 ? first - 1 : 0; place < first; ++place) {
    if (row_at(place) == row) return;
  }
  Int end = kIsSorted ? first + 1 : Int(p.picks);
  for (Int leap = kIsSorted; leap > 0;) {
    const bool is_within = leap <= Int(p.picks) - end && row_at(end + leap - 1) == row;
    if (is_within) end += leap;
    leap = is_within ? leap * 2 : leap / 2;
  }

  E* const target = p.table + offsets[0] + Int(row) * Int(p.row_stride);
  Vector<E, kLanes> vector = load_vector<kLanes>(target);
  T totals[kLanes];
#pragma unroll
  for (int i = 0; i < kLanes; ++i) totals[i] = convert<T>(vector.lanes[i]);
  constexpr int kLoadsInFlight = kIsSorted ? 8 : 1;
#pragma unroll kLoadsInFlight
  for (Int place = kIsSorted && !kAccumulates ? end - 1 : first; place < end; ++place) {
    if (!kIsSorted && row_at(place) != row) continue;
    vector = load_vector<kLanes>(p.updates + offsets[2] + pick_at(place) * Int(p.update_stride));
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      totals[i] =
          kAccumulates ? totals[i] + convert<T>(vector.lanes[i]) : convert<T>(vector.lanes[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < kLanes; ++i) vector.lanes[i] = convert<E>(totals[i]);
  store_vector(target, vector);
}

KERNEL {
  const Int first = thread_number<Int>() * kWidth;
  if (first >= Int(p.positions.count)) return;
  if (kWidth == 1 || (starts_vector<E, kWidth>(p.table) && starts_vector<E, kWidth>(p.updates))) {
    return scatter<kWidth>(p, first);
  }
#pragma unroll 1
  for (int i = 0; i < kWidth; ++i) scatter<1>(p, first + i);
}

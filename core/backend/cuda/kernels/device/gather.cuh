// Looks up the rows of a table. A thread moves kWidth neighbours, which share their index.

struct Parameters {
  const E* table;
  const Word* indices;
  E* results;
  Word rows;
  Word row_stride;
  Positions positions;  // the offsets in the table's first row, the indices and the results
};

template <int kLanes>
__device__ void gather(const Parameters& p, Int position) {
  Int offsets[3] = {};
  p.positions.advance(position, offsets);
  const Word row = p.indices[offsets[1]];
  Vector<E, kLanes> vector = {};
  if (row >= 0 && row < p.rows) {
    vector = load_vector<kLanes>(p.table + offsets[0] + Int(row) * Int(p.row_stride));
  }
  store_vector(p.results + position, vector);
}

KERNEL {
  const Int first = thread_number<Int>() * kWidth;
  if (first >= Int(p.positions.count)) return;
  if (kWidth == 1 || (starts_vector<E, kWidth>(p.table) && starts_vector<E, kWidth>(p.results))) {
    return gather<kWidth>(p, first);
  }
#pragma unroll 1
  for (int i = 0; i < kWidth; ++i) gather<1>(p, first + i);
}

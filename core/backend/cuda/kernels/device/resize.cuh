// Each new pixel is a weighted sum over a rectangle of old ones.

struct Run {
  Word first;
  Word count;
  Word first_weight;
};

struct Filter {
  const Run* runs;  // of each new index
  const double* weights;
  Word stride;  // between old pixels
};

struct Parameters {
  const From* from;
  To* to;
  Filter vertical;
  Filter horizontal;
  Positions positions;  // the offset of the old plane, and the new pixel's indices
};

KERNEL {
  const Int position = thread_number<Int>();
  if (position >= Int(p.positions.count)) return;
  Int place[3] = {};
  p.positions.advance(position, place);
  const Run rows = p.vertical.runs[place[1]];
  const Run columns = p.horizontal.runs[place[2]];
  T total = 0;
#pragma unroll 1
  for (Int y = 0; y < Int(rows.count); ++y) {
    const From* const row = p.from + place[0] + (Int(rows.first) + y) * Int(p.vertical.stride);
    T sum = 0;
#pragma unroll 1
    for (Int x = 0; x < Int(columns.count); ++x) {
      sum += convert<T>(row[(Int(columns.first) + x) * Int(p.horizontal.stride)]) *
             T(p.horizontal.weights[columns.first_weight + x]);
    }
    total += sum * T(p.vertical.weights[rows.first_weight + y]);
  }
  if constexpr (kIsSame<To, unsigned char>) total = total < 0 ? 0 : lesser(total + T(0.5), T(255));
  p.to[position] = convert<To>(total);
}

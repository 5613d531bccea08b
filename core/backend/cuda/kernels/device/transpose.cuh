// A copy from From to To, whose neighbours lie along different axes. A block reads a square tile
// along the one, and writes it along the other.

constexpr int kSide = 64;
constexpr int kLinesAtOnce = kThreads / kSide;

struct Side {
  Word extent;
  Word from_stride;
  Word to_stride;
};

struct Parameters {
  const From* from;
  To* to;
  Side read;
  Side written;
  Tiles tiles;  // the offsets in `from` and `to`, and the indices along `read` and `written`
};

KERNEL {
  // A line is an odd number of words, so that a column lies in different banks.
  __shared__ To tile[kSide][kSide + (sizeof(To) < 4 ? 4 / sizeof(To) : 1)];
  Int corner[4] = {};
  p.tiles.advance(blockIdx.x, corner);
  const Int read = Int(p.read.extent) - corner[2];
  const Int written = Int(p.written.extent) - corner[3];
  const int along = threadIdx.x % kSide;
  const int first = threadIdx.x / kSide;

  // Past an edge it reads the edge, since loads without branches are all in flight at once.
  const From* const from =
      p.from + corner[0] + lesser<Int>(along, read - 1) * Int(p.read.from_stride);
#pragma unroll
  for (int i = 0; i < kSide; i += kLinesAtOnce) {
    const Int line = lesser<Int>(first + i, written - 1);
    tile[first + i][along] = convert<To>(from[line * Int(p.written.from_stride)]);
  }
  __syncthreads();
  if (along >= written) return;
  To* const to = p.to + corner[1] + along * Int(p.written.to_stride);
#pragma unroll
  for (int i = 0; i < kSide; i += kLinesAtOnce) {
    if (first + i < read) to[(first + i) * Int(p.read.to_stride)] = tile[along][first + i];
  }
}

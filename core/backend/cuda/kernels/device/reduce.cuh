// Reduces the results of an expression along lines. A team takes kColumns neighbouring lines: a
// vector lies across them if that is kWidth, and otherwise along the one. Part blockIdx.y of a line
// goes to that row of the results.
//
// A thread combines kBatch vectors in a Subtotal before it adds them to its Total, which may be
// wider and slower. kStill has a bit for each operand that is the same all along a line.
#include "formula.cuh"
#include "team.cuh"

constexpr int kResults = kOperands - kInputs;
constexpr int kAlong = kWidth / kColumns;

struct Parameters {
  Formula formula;
  Lines lines;
  Line line;
  Team team;
  double identity;
};

template <class V>
__device__ V combine(V a, V b) {
  return COMBINATION;
}

template <int kVectors, bool kIsAligned>
__device__ void accumulate(const Parameters& p, const Int (&start)[kOperands],
                           Total (&totals)[kResults][kColumns]) {
  const Int length = p.line.count;
  const Int step = Int(gridDim.y) * p.team.lanes() * kAlong;
#pragma unroll 1
  for (Int first = (Int(blockIdx.y) * p.team.lanes() + p.team.lane()) * kAlong; first < length;
       first += kVectors * step) {
    T values[kVectors][kWidth][kOperands];
    // Past the end it reads the first again, since loads without branches are all in flight at
    // once.
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      Int offsets[kOperands];
#pragma unroll
      for (int i = 0; i < kOperands; ++i) offsets[i] = start[i];
      p.line.advance<kStill>(first + v * step < length ? first + v * step : first, offsets);
#define LOAD(i, E) p.formula.load<i, E, kIsAligned>(offsets[i], values[v]);
      INPUTS(LOAD)
    }
    Subtotal subtotals[kResults][kColumns];
#pragma unroll
    for (int i = 0; i < kVectors * kWidth; ++i) {
      T* const value = values[i / kWidth][i % kWidth];
      evaluate(value, p.formula.constants);
#pragma unroll
      for (int r = 0; r < kResults; ++r) {
        Subtotal& subtotal = subtotals[r][i % kColumns];
        const Subtotal next =
            i < kColumns ? value[kInputs + r] : combine<Subtotal>(subtotal, value[kInputs + r]);
        if (i < kWidth || first + i / kWidth * step < length) subtotal = next;
      }
    }
#pragma unroll
    for (int i = 0; i < kResults * kColumns; ++i) {
      Total& total = totals[i / kColumns][i % kColumns];
      total = combine<Total>(total, subtotals[i / kColumns][i % kColumns]);
    }
  }
}

template <class E>
__device__ void finish(const Parameters& p, Int line, Total (&totals)[kColumns], void* results) {
  p.team.fold(totals, [](Total a, Total b) { return combine(a, b); });
  if (line >= Int(p.lines.count) || p.team.lane() != 0) return;
  E* const to = static_cast<E*>(results) + Int(blockIdx.y) * Int(p.lines.count) + line;
#pragma unroll
  for (int i = 0; i < kColumns; ++i) to[i] = convert<E>(totals[i]);
}

KERNEL {
  const Int line = p.team.number() * kColumns;
  Total totals[kResults][kColumns];
#pragma unroll
  for (int i = 0; i < kResults * kColumns; ++i) {
    totals[i / kColumns][i % kColumns] = convert<Total>(p.identity);
  }
  if (line < Int(p.lines.count)) {
    Int start[kOperands] = {};
    p.lines.advance(line, start);
    if (true INPUTS(AND_IS_ALIGNED) || kWidth == 1) {
      accumulate<kBatch, true>(p, start, totals);
    } else if constexpr (kWidth > 1) {
      accumulate<1, false>(p, start, totals);
    }
  }
#define FINISH(i, E) finish<E>(p, line, totals[i - kInputs], p.formula.data[i]);
  RESULTS(FINISH)
}

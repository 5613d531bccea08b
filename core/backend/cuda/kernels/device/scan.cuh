// Running sums along the lines of a dense tensor. A team takes part blockIdx.y of a line. Where
// there are several parts, a first launch only leaves the sum of each.
#include "team.cuh"
#include "walk.cuh"

struct Parameters {
  const From* from;
  To* to;
  Total* sums;
  Word only_sums;
  Word lines;
  Word length;
  Word part;  // its length, a multiple of the team's lanes
  Divisor step;
  Team team;
};

KERNEL {
  const Int line = p.team.number();
  const Int length = line < Int(p.lines) ? Int(p.length) : 0;
  const Int step = p.step.value;
  const Int start = length > 0 ? line + p.step.quotient(line) * step * (length - 1) : 0;
  const Int begin = Int(blockIdx.y) * Int(p.part) + p.team.lane();
  const Int end = begin + Int(p.part);
  const auto element = [&](Int i) {
    return i < length ? convert<Total>(p.from[start + i * step]) : 0;
  };
  Total* const sums = p.sums + (length > 0 ? line * Int(gridDim.y) : 0);

  Total before[1] = {};
  if (p.only_sums) {
#pragma unroll 4
    for (Int i = begin; i < end; i += p.team.lanes()) before[0] += element(i);
  } else {
#pragma unroll 1
    for (int i = p.team.lane(); i < blockIdx.y; i += p.team.lanes()) before[0] += sums[i];
  }
  p.team.fold(before, [](Total a, Total b) { return a + b; });
  if (p.only_sums) {
    if (length > 0 && p.team.lane() == 0) sums[blockIdx.y] = before[0];
    return;
  }

#pragma unroll 1
  for (Int i = begin; i < end; i += p.team.lanes()) {
    // Groups of lanes double in size. Each lane knows its group's sum, and that up to itself.
    Total group[1] = {element(i)};
    Total own = group[0];
#pragma unroll 1
    for (int bit = p.team.spacing(); bit < p.team.spacing() * p.team.lanes(); bit *= 2) {
      Total other[1];
      Team::exchange(bit, group, other);
      if (threadIdx.x & bit) own += other[0];
      group[0] += other[0];
    }
    if (i < length) p.to[start + i * step] = convert<To>(before[0] + own);
    before[0] += group[0];
  }
}

// The forward-backward recursion of cpu/ctc.cc. A block takes a sequence, and its threads share out
// the states of each frame.
#include "complaint.cuh"

struct Parameters {
  const T* scores;
  const double* labels;
  const double* frame_counts;
  const double* label_counts;
  T* losses;
  T* posteriors;  // zeros
  T* counted;
  double* tables;  // for each sequence, two rows of states, and with posteriors one for each frame
  Word frames, batch, classes, most_labels;
  Word blank;
  Word pads_with_blank;
  Word has_label_counts;
  Word wants_posteriors;
  Complaint bad_label_count, bad_label, bad_frame_count;
};

__device__ inline double never() { return -__uint_as_float(0x7F800000); }

// log(exp(a) + exp(b) + exp(c))
static __device__ __noinline__ double log_sum(double a, double b, double c) {
  const double most = b > a ? (c > b ? c : b) : (c > a ? c : a);
  if (most == never()) return a + b + c;
  return most + log(exp(a - most) + exp(b - most) + exp(c - most));
}

// The states of one sequence: its labels, with a blank before, between and after them.
struct Lattice {
  const double* labels;
  Word blank;
  Word states = 1;
  Word frames = 0;  // 0 if they are too few, or a number is bad

  __device__ Word class_of(Word s) const { return s % 2 ? Word(labels[s / 2]) : blank; }
  // Whether a path may come to a state from two before it, without the blank between.
  __device__ bool skips_to(Word s) const {
    return s >= 2 && s < states && class_of(s) != blank && class_of(s) != class_of(s - 2);
  }
  // Whether a path can be there, if it is to start at the start and end in time.
  __device__ bool reaches(Word t, Word s) const {
    return s >= states - 2 * (frames - t) && s < 2 * (t + 1);
  }
};

__device__ inline bool is_at_most(double number, Word most, const Complaint& complaint) {
  if (number >= 0 && number < most + 1) return true;
  if (threadIdx.x == 0 && complaint.is_first()) complaint.record->value = number;
  return false;
}

__device__ inline Lattice lattice_of(const Parameters& p, Word n) {
  Lattice lattice{p.labels + n * p.most_labels, p.blank};
  Word count = 0;
  if (p.has_label_counts) {
    if (!is_at_most(p.label_counts[n], p.most_labels, p.bad_label_count)) return lattice;
    count = p.label_counts[n];
  } else {
    const auto is_padding = [&](double x) { return x < 0 || (x == 0 && p.pads_with_blank); };
    while (count < p.most_labels && !is_padding(lattice.labels[count])) ++count;
  }
  lattice.states = 2 * count + 1;
  Word least_frames = count;
#pragma unroll 1
  for (Word i = 0; i < count; ++i) {
    if (!is_at_most(lattice.labels[i], p.classes - 1, p.bad_label)) return lattice;
    if (i > 0 && !lattice.skips_to(2 * i + 1)) ++least_frames;
  }
  if (is_at_most(p.frame_counts[n], p.frames, p.bad_frame_count) &&
      Word(p.frame_counts[n]) >= least_frames) {
    lattice.frames = p.frame_counts[n];
  }
  return lattice;
}

KERNEL {
  const Word n = blockIdx.x;
  const Lattice lattice = lattice_of(p, n);
  const Word states = lattice.states;
  double* const recent =
      p.tables + n * (2 + p.wants_posteriors * p.frames) * (2 * p.most_labels + 1);
  double* const table = recent + 2 * states;
  const auto place = [&](Word t, Word s) {
    return (t * p.batch + n) * p.classes + lattice.class_of(s);
  };
  const auto at = [&](Word t, Word s) {
    return s >= 0 && s < states ? recent[t % 2 * states + s] : never();
  };

  for (Word t = 0; t < lattice.frames; ++t) {
#pragma unroll 1
    for (Word s = threadIdx.x; s < states; s += blockDim.x) {
      double arrival = lattice.reaches(t, s) ? 0 : never();
      if (arrival == 0 && t > 0) {
        arrival =
            log_sum(at(t - 1, s), at(t - 1, s - 1), at(t - 1, lattice.skips_to(s) ? s - 2 : -1));
      }
      if (lattice.reaches(t, s)) arrival += p.scores[place(t, s)];
      recent[t % 2 * states + s] = arrival;
      if (p.wants_posteriors) table[t * states + s] = arrival;
    }
    __syncthreads();
  }
  const Word last = lattice.frames - 1;
  const double likelihood =
      last < 0 ? 0 : log_sum(at(last, states - 1), at(last, states - 2), never());
  if (threadIdx.x == 0) p.losses[n] = 0 - likelihood;
  if (!p.wants_posteriors) return;
  __syncthreads();

  // Scores of minus infinity can rule out every path.
  const Word counted = likelihood != never() ? lattice.frames : 0;
  for (Word t = counted - 1; t >= 0; --t) {
#pragma unroll 1
    for (Word s = threadIdx.x; s < states; s += blockDim.x) {
      const bool is_reached = lattice.reaches(t, s);
      double rest = is_reached ? 0 : never();
      if (is_reached && t < last) {
        rest = log_sum(at(t + 1, s), at(t + 1, s + 1),
                       at(t + 1, lattice.skips_to(s + 2) ? s + 2 : -1));
      }
      double& cell = table[t * states + s];
      cell = is_reached ? exp(T(cell + rest - likelihood)) : 0;
      recent[t % 2 * states + s] = is_reached ? rest + p.scores[place(t, s)] : rest;
    }
    __syncthreads();
  }
  // States may share a class, so one thread adds up a whole frame.
  for (Word t = threadIdx.x; t < p.frames; t += blockDim.x) {
    p.counted[t * p.batch + n] = t < counted;
#pragma unroll 1
    for (Word s = 0; t < counted && s < states; ++s)
      p.posteriors[place(t, s)] += T(table[t * states + s]);
  }
}

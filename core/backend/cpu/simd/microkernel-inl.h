// The inner product at the heart of our own convolutions: a few rows of activations times a panel
// of packed weights, with the whole result in registers. Highway includes this once for each
// target.
#if defined(MOXIE_MICROKERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_MICROKERNEL_INL_H
#undef MOXIE_MICROKERNEL_INL_H
#else
#define MOXIE_MICROKERNEL_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <utility>

#include "backend/backend.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

inline constexpr int64_t kLanes = hn::MaxLanes(Floats());
// The block of results fills 12 of 16 registers, or 24 of 32.
inline constexpr int kRows = 6;
inline constexpr int kVectors = HWY_REGISTERS >= 32 ? 4 : 2;
inline constexpr int64_t kPanelWidth = kVectors * kLanes;

inline constexpr int64_t kLineFloats = 16;  // of a cache line
inline constexpr int64_t kProductsPerTask = 1 << 17;

struct Range {
  int64_t first;
  int64_t last;

  int64_t size() const { return last - first; }
  // One of `count` parts that are as even as can be.
  Range part(int64_t index, int64_t count) const {
    return {first + size() * index / count, first + size() * (index + 1) / count};
  }
};

// How many panels a task can go through for one group of rows after another, and keep in L2.
inline int64_t panels_in_cache(int64_t depth) {
  return std::max<int64_t>(1, (128 << 10) / (depth * kPanelWidth * int64_t{sizeof(float)}));
}

// Output channels are cut into panels, of which the last may be narrower; it is padded with zeros
// to whole vectors. A panel holds a row of its width for each step of the inner product.
struct Panels {
  int64_t channels;

  int64_t count() const { return ceil_div(channels, kPanelWidth); }
  int64_t padded_channels() const { return round_up(channels, kLanes); }
  int64_t width(int64_t panel) const {
    return std::min(kPanelWidth, padded_channels() - panel * kPanelWidth);
  }
};

// Pulls the weights that come next into the cache, a little with every second step.
struct Lookahead {
  const char* next = nullptr;
  int64_t step = 0;

  // Covers `bytes` in the course of `steps` steps, or as much as one line at a time can.
  static Lookahead over(const float* start, int64_t bytes, int64_t steps) {
    return {reinterpret_cast<const char*>(start),
            std::min<int64_t>(64, ceil_div(2 * bytes, steps))};
  }
};

// How a word of 32 bits of data, in every lane, is multiplied by words of weights and added to
// sums.
struct FloatProducts {
  static HWY_INLINE void add(Vector& sums, Vector data, Vector weights) {
    sums = hn::MulAdd(data, weights, sums);
  }
};

#if HWY_TARGET == HWY_AVX3
// The instruction is written out, so that it needs no target of its own. Given `sums` itself, GCC
// would keep the whole block in memory.
struct BFloat16Pairs {
  static constexpr const char* kName = "bfloat16 ";
  static HWY_INLINE void add(Vector& sums, Vector data, Vector weights) {
    auto raw = sums.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(data.raw), "v"(weights.raw));
    sums = Vector{raw};
  }
};
#endif

template <int R, int V, class Products = FloatProducts>
struct Accumulators {
  Vector sums[R][V];

  // GCC gives a default constructor no target, and then cannot inline that of NEON's vectors.
  HWY_INLINE Accumulators() {}

  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) {
#pragma GCC unroll 8
    for (int r = 0; r < R; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < V; ++v) visit(sums[r][v], r, v);
    }
  }

  HWY_INLINE void clear() {
    for_each([](Vector& sum, int, int) HWY_ATTR { sum = hn::Zero(Floats()); });
  }

  // One step: element `at` of each row, times a row of the panel.
  HWY_INLINE void add_step(const float* const* rows, int64_t at, const float* panel) {
    const Floats d;
    Vector weights[V];
#pragma GCC unroll 4
    for (int v = 0; v < V; ++v) weights[v] = hn::LoadU(d, panel + v * kLanes);
    for_each([&](Vector& sum, int r, int v)
                 HWY_ATTR { Products::add(sum, hn::Set(d, rows[r][at]), weights[v]); });
  }

  // Elements [first, first + length) of each row. Advances `panel`.
  HWY_INLINE void add(const float* const* rows, int64_t first, int64_t length, const float*& panel,
                      Lookahead& ahead) {
    const int64_t end = first + length;
    int64_t at = first;
    for (; at + 2 <= end; at += 2, panel += 2 * V * kLanes) {
      __builtin_prefetch(ahead.next += ahead.step, 0, 2);
      add_step(rows, at, panel);
      add_step(rows, at + 1, panel + V * kLanes);
    }
    if (at == end) return;
    add_step(rows, at, panel);
    panel += V * kLanes;
  }

  // The rows' elements of one step lie side by side, and steps are `stride` apart.
  HWY_INLINE void add_transposed(const float* left, int64_t stride, int64_t steps,
                                 const float* panel) {
#pragma GCC unroll 2
    for (int64_t step = 0; step < steps; ++step, left += stride, panel += V * kLanes) {
      const float* rows[R];
      for (int r = 0; r < R; ++r) rows[r] = left + r;
      add_step(rows, 0, panel);
    }
  }

  HWY_INLINE void store(float* to, int64_t stride) {
    for_each([&](Vector sum, int r, int v)
                 HWY_ATTR { hn::StoreU(sum, Floats(), to + r * stride + v * kLanes); });
  }
};

// Evenly spaced rows times a panel, with no epilogue.
template <int R, int V>
struct PlainBlock {
  static void run(const float* data, int64_t stride, int64_t depth, const float* panel,
                  float* products, int64_t product_stride, Lookahead& lookahead) {
    const float* rows[R];
    for (int r = 0; r < R; ++r) rows[r] = data + r * stride;
    Lookahead ahead = lookahead;
    Accumulators<R, V> block;
    block.clear();
    block.add(rows, 0, depth, panel, ahead);
    block.store(products, product_stride);
    lookahead = ahead;
  }
};

// Block<R, V>::run for run-time counts of rows and vectors.
template <template <int, int> class Block>
auto block_function(int64_t rows, int64_t vectors) {
  static constexpr auto kTable = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&Block<kIndex / kVectors + 1, kIndex % kVectors + 1>::run...};
  }(std::make_integer_sequence<int, kRows * kVectors>());
  return kTable[(rows - 1) * kVectors + vectors - 1];
}

// The first `count` lanes, or all.
HWY_INLINE Vector load_up_to(const float* from, int64_t count) {
  return count >= kLanes ? hn::LoadU(Floats(), from) : hn::LoadN(Floats(), from, count);
}

HWY_INLINE void store_up_to(Vector vector, float* to, int64_t count) {
  if (count >= kLanes) return hn::StoreU(vector, Floats(), to);
  // A masked store is slow on some CPUs, and a loop would become a call that spills every register.
  HWY_ALIGN float lanes[kLanes];
  hn::Store(vector, Floats(), lanes);
  const float* from = lanes;
#pragma GCC unroll 4
  for (int64_t part = kLanes / 2; part > 0; part /= 2) {
    if ((count & part) == 0) continue;
    __builtin_memcpy(to, from, part * sizeof(float));
    to += part;
    from += part;
  }
}

HWY_INLINE void add_to(float* sums, const float* terms, int64_t count) {
  const Floats d;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, terms + i)), d, sums + i);
  }
  if (i == count) return;
  store_up_to(hn::Add(load_up_to(sums + i, count - i), load_up_to(terms + i, count - i)), sums + i,
              count - i);
}

// A prim::Epilogue and its operands, for one run.
struct Finisher {
  using Activation = prim::Epilogue::Activation;

  explicit Finisher(float* output) : output(output) {}
  Finisher(const prim::Epilogue& epilogue, const KernelArguments& arguments)
      : output(arguments.output<float>()),
        bias(epilogue.bias ? arguments.input<float>(2) : nullptr),
        residual(epilogue.residual ? arguments.input<float>(epilogue.residual_input()) : nullptr),
        is_leaky(epilogue.activation == Activation::kLeakyRelu && epilogue.alpha != 0),
        is_bounded(epilogue.activation != Activation::kNone && !is_leaky),
        alpha(static_cast<float>(epilogue.alpha)),
        high(epilogue.activation == Activation::kClip ? static_cast<float>(epilogue.beta)
                                                      : HUGE_VALF) {}

  // For one of several passes that add up to the result.
  Finisher stage(bool is_first, bool is_last) const {
    Finisher stage = *this;
    if (!is_first) stage.bias = nullptr;
    if (!is_first) stage.residual = output;
    if (!is_last) stage.is_leaky = stage.is_bounded = false;
    return stage;
  }

  HWY_INLINE Vector bias_at(int64_t channel, int64_t count) const {
    return bias ? load_up_to(bias + channel, count) : hn::Zero(Floats());
  }

  // `for_each` visits sums that include the bias, each with its offset in the output and its count
  // of channels. This adds the residual, activates and stores them.
  template <class ForEach>
  HWY_INLINE void finish(const ForEach& for_each) const {
    const Floats d;
    if (const float* const from = residual) {
      for_each([&](Vector& y, int64_t at, int64_t count)
                   HWY_ATTR { y = hn::Add(y, load_up_to(from + at, count)); });
    }
    if (is_leaky) {
      for_each([&](Vector& y, int64_t, int64_t) HWY_ATTR {
        y = hn::IfThenElse(hn::Lt(y, hn::Zero(d)), hn::Mul(y, hn::Set(d, alpha)), y);
      });
    } else if (is_bounded) {
      // With the bounds first, NaN passes through.
      for_each([&](Vector& y, int64_t, int64_t)
                   HWY_ATTR { y = hn::Min(hn::Set(d, high), hn::Max(hn::Set(d, alpha), y)); });
    }
    float* const to = output;
    for_each([&](Vector y, int64_t at, int64_t count) HWY_ATTR { store_up_to(y, to + at, count); });
  }

  // These two come before and after the products of a block of an output that has `columns`.
  template <int R, int V>
  HWY_INLINE void start(Accumulators<R, V>& block, int64_t row, int64_t column,
                        int64_t columns) const {
    Vector biases[V];
    for (int v = 0; v < V; ++v) {
      biases[v] = bias_at(column + v * kLanes, columns - column - v * kLanes);
    }
    block.for_each([&](Vector& sum, int, int v) HWY_ATTR { sum = biases[v]; });
    const float* const touched = (residual ? residual : output) + row * columns + column;
    for (int r = 0; r < R; ++r) __builtin_prefetch(touched + r * columns + V * kLanes - 1);
  }

  template <int R, int V>
  HWY_INLINE void finish(Accumulators<R, V>& block, int64_t row, int64_t column,
                         int64_t columns) const {
    const int64_t corner = row * columns + column;
    const int64_t count = columns - column;
    if (HWY_LIKELY(count >= V * kLanes)) {
      return finish([&](const auto& visit) HWY_ATTR {
        block.for_each([&](Vector& sum, int r, int v)
                           HWY_ATTR { visit(sum, corner + r * columns + v * kLanes, kLanes); });
      });
    }
    Vector copy[R * V];  // so that the block itself can stay in registers
    block.for_each([&](Vector sum, int r, int v) HWY_ATTR { copy[r * V + v] = sum; });
    finish_ragged(copy, V, R, count, corner, columns);
  }

  // Rows of `vectors` each, of which `count` floats exist.
  HWY_NOINLINE void finish_ragged(Vector* sums, int vectors, int64_t rows, int64_t count,
                                  int64_t corner, int64_t columns) const {
    finish([&](const auto& visit) HWY_ATTR {
      for (int64_t r = 0; r < rows; ++r) {
        for (int v = 0; v < vectors; ++v) {
          visit(sums[r * vectors + v], corner + r * columns + v * kLanes, count - v * kLanes);
        }
      }
    });
  }

  float* output;
  const float* bias = nullptr;
  const float* residual = nullptr;
  bool is_leaky = false;
  bool is_bounded = false;
  float alpha = 0;  // the slope, or the lower bound
  float high = 0;
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

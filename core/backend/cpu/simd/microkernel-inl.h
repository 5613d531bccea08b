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

template <int R, int V>
struct Accumulators {
  Vector sums[R][V];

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
                 HWY_ATTR { sum = hn::MulAdd(hn::Set(d, rows[r][at]), weights[v], sum); });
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

// A prim::Epilogue and its operands, for one run.
struct Finisher {
  using Activation = prim::Epilogue::Activation;

  Finisher(const prim::Epilogue& epilogue, const KernelArguments& arguments)
      : output(arguments.output<float>()),
        bias(epilogue.bias ? arguments.input<float>(2) : nullptr),
        residual(epilogue.residual ? arguments.input<float>(epilogue.residual_input()) : nullptr),
        is_leaky(epilogue.activation == Activation::kLeakyRelu && epilogue.alpha != 0),
        slope(static_cast<float>(epilogue.alpha)),
        low(epilogue.activation == Activation::kNone || is_leaky ? -HUGE_VALF : slope),
        high(epilogue.activation == Activation::kClip ? static_cast<float>(epilogue.beta)
                                                      : HUGE_VALF) {}

  HWY_INLINE Vector bias_at(int64_t channel, int64_t count) const {
    return bias ? load_up_to(bias + channel, count) : hn::Zero(Floats());
  }

  // Adds the residual, activates and stores up to `count` channels at an offset in the output.
  HWY_INLINE void store(Vector y, int64_t at, int64_t count) const {
    const Floats d;
    if (residual) y = hn::Add(y, load_up_to(residual + at, count));
    if (is_leaky) y = hn::IfThenElse(hn::Lt(y, hn::Zero(d)), hn::Mul(y, hn::Set(d, slope)), y);
    // With the bounds first, NaN passes through.
    store_up_to(hn::Min(hn::Set(d, high), hn::Max(hn::Set(d, low), y)), output + at, count);
  }

  float* output;
  const float* bias;
  const float* residual;
  bool is_leaky;
  float slope;
  float low;
  float high;
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

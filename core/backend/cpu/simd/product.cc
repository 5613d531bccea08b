// A block of the right factor stays in L2 while groups of the left factor's rows pass through L1.
#include "backend/cpu/linear.h"
#include "backend/cpu/simd/targets.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/product.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kMostSteps = 256;
// A transposed left factor is packed so many rows at a time, which makes whole cache lines.
constexpr int64_t kPackedRows = 8 * kRows;
constexpr int64_t kQuad = 4;

// Four floats from every fourth line.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const float* first, int64_t stride) {
  if constexpr (hn::MaxLanes(D()) == kQuad) {
    return hn::LoadU(d, first);
  } else {
    constexpr int64_t kHalf = hn::MaxLanes(D()) / 2;
    return hn::Combine(d, load_quads(hn::Half<D>(), first + kHalf * stride, stride),
                       load_quads(hn::Half<D>(), first, stride));
  }
}

// Turns four floats of each of a vector's worth of lines into four vectors.
HWY_INLINE void transpose_quads(const float* from, int64_t from_stride, float* to,
                                int64_t to_stride) {
  const Floats d;
  const hn::Repartition<double, Floats> pairs;
  Vector lines[kQuad];
  for (int i = 0; i < kQuad; ++i) lines[i] = load_quads(d, from + i * from_stride, from_stride);
  const auto store = [&](Vector front, Vector back, float* place) HWY_ATTR {
    const auto a = hn::BitCast(pairs, front);
    const auto b = hn::BitCast(pairs, back);
    hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, a, b)), d, place);
    hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, a, b)), d, place + to_stride);
  };
  store(hn::InterleaveLower(d, lines[0], lines[1]), hn::InterleaveLower(d, lines[2], lines[3]), to);
  store(hn::InterleaveUpper(d, lines[0], lines[1]), hn::InterleaveUpper(d, lines[2], lines[3]),
        to + 2 * to_stride);
}

// One vector's columns of a panel, of which `count` exist.
void pack_transposed(const Matrix& source, int64_t steps, int64_t count, float* to, int64_t width) {
  const float* const from = source.data;
  const int64_t stride = source.column_stride;
  int64_t step = 0;
  for (; count >= kLanes && step + kQuad <= steps; step += kQuad) {
    // The columns that come next, a line or two with every step.
    for (int64_t i = 0; i < kLanes / kQuad; ++i) {
      __builtin_prefetch(from + (kLanes + step / kQuad % kQuad * (kLanes / kQuad) + i) * stride +
                         step);
    }
    transpose_quads(from + step, stride, to + step * width, width);
  }
  for (; step < steps; ++step) {
    for (int64_t i = 0; i < kLanes; ++i) {
      to[step * width + i] = i < count ? from[i * stride + step] : 0;
    }
  }
}

// Lays out groups of rows as [group][step][kRows]. Each store spills into the place of the next.
void pack_left(const Matrix& source, int64_t rows, int64_t steps, float* packed) {
  const hn::CappedTag<float, 8> d;
  constexpr int64_t kWidth = hn::MaxLanes(d);
  constexpr int64_t kCovered = (kRows + kWidth - 1) / kWidth * kWidth;
  const int64_t stride = source.column_stride;
  for (int64_t step = 0; step < steps; ++step) {
    const float* const line = source.data + step * stride;
    for (int64_t row = 0; row < rows; row += kLineFloats)
      __builtin_prefetch(line + 8 * stride + row);
    float* to = packed + step * kRows;
    for (int64_t row = 0; row < rows; row += kRows, to += (steps + 1) * kRows) {
      for (int64_t i = 0; i < kCovered && row + i < rows; i += kWidth) {
        const int64_t left = rows - row - i;
        const float* const from = line + row + i;
        hn::StoreU(left >= kWidth ? hn::LoadU(d, from) : hn::LoadN(d, from, left), d, to + i);
      }
    }
  }
}

// A group of rows times some panels of one width.
struct Strip {
  const float* left;
  int64_t left_stride;  // between rows, or 0 if they are packed
  int64_t steps;
  const Finisher& finisher;
  int64_t columns;  // of the output
};

template <int R, int V>
struct StripBlock {
  static void run(const Strip& strip, const float* panel, int64_t panels, int64_t row,
                  int64_t column) {
    const int64_t steps = strip.steps;
    const float* rows[R];
    for (int r = 0; r < R; ++r) rows[r] = strip.left + r * strip.left_stride;
    for (int64_t i = 0; i < panels; ++i, column += kPanelWidth) {
      Accumulators<R, V> block;
      strip.finisher.start(block, row, column, strip.columns);
      if (strip.left_stride == 0) {
        block.add_transposed(strip.left, kRows, steps, panel);
        panel += steps * V * kLanes;
      } else {
        // Each panel fetches one row of the next group.
        Lookahead ahead =
            Lookahead::over(rows[0] + (R + std::min<int64_t>(i, R - 1)) * strip.left_stride,
                            steps * int64_t{sizeof(float)}, steps);
        block.add(rows, 0, steps, panel, ahead);
      }
      strip.finisher.finish(block, row, column, strip.columns);
    }
  }
};

#if HWY_TARGET == HWY_AVX3
template <int R, int V>
struct PairStripBlock {
  // Apart, or GCC keeps the sums in memory.
  static HWY_NOINLINE void sum_up(const Strip& strip, const float* panel, float* sums) {
    Accumulators<R, V, BFloat16Pairs> block;
    block.clear();
    const float* left = strip.left;
    for (int64_t step = strip.steps; step > 0; --step, left += kRows, panel += V * kLanes)
      block.add_transposed(left, 0, 1, panel);
    block.store(sums, kPanelWidth);
  }

  static void run(const Strip& strip, const float* panel, int64_t panels, int64_t row,
                  int64_t column) {
    for (int64_t i = 0; i < panels; ++i, column += kPanelWidth, panel += strip.steps * V * kLanes) {
      HWY_ALIGN float sums[R * kPanelWidth];
      sum_up(strip, panel, sums);
      Accumulators<R, V> block;
      strip.finisher.start(block, row, column, strip.columns);
      block.for_each([&](Vector& sum, int r, int v) HWY_ATTR {
        sum = hn::Add(sum, hn::Load(Floats(), sums + r * kPanelWidth + v * kLanes));
      });
      strip.finisher.finish(block, row, column, strip.columns);
    }
  }
};
#endif

template <template <int, int> class Block>
void multiply_strip(const Strip& strip, Range rows, const PackedBlock& block, int64_t column) {
  const Panels panels{block.columns};
  const int64_t whole = panels.padded_channels() / kPanelWidth;
  block_function<Block>(rows.size(), kVectors)(strip, block.data, whole, rows.first, column);
  if (whole == panels.count()) return;
  block_function<Block>(rows.size(), panels.width(whole) / kLanes)(
      strip, block.data + whole * kPanelWidth * block.steps, 1, rows.first,
      column + whole * kPanelWidth);
}

class PackMatrix final : public Kernel {
 public:
  PackMatrix(int64_t steps, int64_t columns, const Matrix& strides, int64_t sections)
      : steps_(steps), panels_{columns}, strides_(strides), sections_(sections) {}

  void run(const KernelArguments& arguments) const override {
    constexpr int64_t kBand = Product::kMostColumns;
    const int64_t columns = panels_.channels;
    const int64_t bands = ceil_div(columns, kBand);
    const Matrix source{arguments.input<float>(0), strides_.row_stride, strides_.column_stride};
    parallel_items(sections_ * bands, task_count(sections_ * columns * steps_, 1 << 15),
                   [&](int64_t item, int) HWY_ATTR {
                     const int64_t section = item / bands;
                     const int64_t first = item % bands * kBand;
                     float* const packed = arguments.output<float>() +
                                           (section * panels_.padded_channels() + first) * steps_;
                     PackedBlock{packed, steps_, std::min(kBand, columns - first)}.fill(
                         {0, steps_}, source.from(0, section * columns + first));
                   });
  }
  std::string name() const override { return "pack weights"; }

 private:
  int64_t steps_;
  Panels panels_;
  Matrix strides_;
  int64_t sections_;
};

class MatmulKernel final : public Kernel {
 public:
  MatmulKernel(const prim::Epilogue& epilogue, const Layout& left, const Layout& right)
      : epilogue_(epilogue),
        left_(left.strides),
        right_(right.strides),
        product_(left.shape[0], right.shape[1], left.shape[1],
                 epilogue.activation != prim::Epilogue::Activation::kNone) {}

  void run(const KernelArguments& arguments) const override {
    const Matrix right{arguments.input<float>(1), right_[0], right_[1]};
    const auto pack = [&](int64_t step, int64_t column, const PackedBlock& block)
                          HWY_ATTR { block.fill({0, block.steps}, right.from(step, column)); };
    product_.run({arguments.input<float>(0), left_[0], left_[1]}, pack, {epilogue_, arguments},
                 arguments.scratch);
  }
  std::string name() const override { return "blocked product"; }
  int64_t scratch_bytes() const override { return product_.scratch_bytes(); }

 private:
  prim::Epilogue epilogue_;
  Dims left_;
  Dims right_;
  Product product_;
};

KernelPtr make_matmul(const prim::Epilogue& epilogue, const Layout& left, const Layout& right) {
  return std::make_shared<MatmulKernel>(epilogue, left, right);
}

int64_t target() { return HWY_TARGET; }

}  // namespace

void PackedBlock::fill(Range rows, const Matrix& source) const {
  const Panels panels{columns};
  if (source.column_stride != 1 && columns > 1) {
    for (int64_t column = 0; column < columns; column += kLanes) {
      const int64_t panel = column / kPanelWidth;
      const int64_t width = panels.width(panel);
      pack_transposed(
          source.from(0, column), rows.size(), columns - column,
          data + panel * kPanelWidth * steps + rows.first * width + column % kPanelWidth, width);
    }
    return;
  }
  // A few rows at a time, so that panels, which share cache sets, are written in runs.
  constexpr int64_t kRun = 8;
  const int64_t stride = source.row_stride;
  for (int64_t first = 0; first < rows.size(); first += kRun) {
    const int64_t run = std::min(kRun, rows.size() - first);
    for (int64_t panel = 0; panel < panels.count(); ++panel) {
      const int64_t width = panels.width(panel);
      const int64_t count = columns - panel * kPanelWidth;
      const float* from = source.data + first * stride + panel * kPanelWidth;
      float* to = data + panel * kPanelWidth * steps + (rows.first + first) * width;
      for (int64_t row = 0; row < run; ++row, from += stride, to += width) {
        __builtin_prefetch(from + kRun * stride);
#pragma GCC unroll 4
        for (int64_t i = 0; i < kPanelWidth; i += kLanes) {
          if (i < count) hn::StoreU(load_up_to(from + i, count - i), Floats(), to + i);
        }
      }
    }
  }
}

Conversion panel_packing(int64_t steps, int64_t columns, int64_t row_stride, int64_t column_stride,
                         int64_t sections) {
  return {std::make_shared<PackMatrix>(steps, columns, Matrix{nullptr, row_stride, column_stride},
                                       sections),
          sections * Panels{columns}.padded_channels() * steps * int64_t{sizeof(float)},
          fmt::format("{} sections of panels, {} by {} with strides {} and {}", sections, steps,
                      columns, row_stride, column_stride)};
}

Product::Product(int64_t rows, int64_t columns, int64_t depth, bool has_activation,
                 Elements elements)
    : rows_(rows), panels_{columns}, depth_(depth), elements_(elements) {
  // Cutting the longest side repeats the least packing. A cut in depth also costs a pass of sums.
  int tasks = task_count(rows * columns, ceil_div(kProductsPerTask, depth));
  for (int factor = 2; tasks > 1; ++factor) {
    for (; tasks % factor == 0; tasks /= factor) {
      const int64_t height = rows / row_parts_;
      const int64_t width = columns / column_parts_;
      const bool is_deep = !has_activation && depth / depth_parts_ > 2 * std::max(height, width) &&
                           depth >= depth_parts_ * factor;
      (is_deep ? depth_parts_ : height > width ? row_parts_ : column_parts_) *= factor;
    }
  }
}

int64_t Product::task_floats() const {
  const int64_t steps = std::min(depth_, kMostSteps) + 1;
  return round_up(steps * (std::min(kMostColumns, panels_.padded_channels()) + kPackedRows),
                  kLineFloats);
}

int64_t Product::scratch_bytes() const {
  return (tasks() * task_floats() + (depth_parts_ - 1) * rows_ * panels_.channels) *
         int64_t{sizeof(float)};
}

void Product::run(const Matrix& left, PackRight right, const Finisher& finisher,
                  std::byte* scratch) const {
  const int64_t size = rows_ * panels_.channels;
  auto* const buffers = reinterpret_cast<float*>(scratch);
  float* const partials = buffers + tasks() * task_floats();
  parallel_tasks(tasks(), [&](int task) HWY_ATTR {
    const int layer = task / row_parts_ / column_parts_;
    run_part(left, right, layer == 0 ? finisher : Finisher(partials + (layer - 1) * size),
             Range{0, rows_}.part(task % row_parts_, row_parts_),
             Range{0, panels_.count()}.part(task / row_parts_ % column_parts_, column_parts_),
             Range{0, depth_}.part(layer, depth_parts_), buffers + task * task_floats());
  });
  if (depth_parts_ == 1) return;
  parallel_for(size, task_count(size, 1 << 14), [&](int64_t first, int64_t last, int) HWY_ATTR {
    for (int layer = 1; layer < depth_parts_; ++layer) {
      add_to(finisher.output + first, partials + (layer - 1) * size + first, last - first);
    }
  });
}

void Product::run_part(const Matrix& left, PackRight right, const Finisher& finisher, Range rows,
                       Range panels, Range steps, float* scratch) const {
  if (rows.size() == 0) return;
  const int64_t layers = ceil_div(steps.size(), kMostSteps);
  const int64_t bands = ceil_div(panels.size(), kMostColumns / kPanelWidth);
  const bool packs_left = left.column_stride != 1 || elements_ == Elements::kPairs;
  auto* multiply = multiply_strip<StripBlock>;
#if HWY_TARGET == HWY_AVX3
  if (elements_ == Elements::kPairs) multiply = multiply_strip<PairStripBlock>;
#endif
  for (int64_t layer = 0; layer < layers; ++layer) {
    const Range some = steps.part(layer, layers);
    const Finisher stage = finisher.stage(layer == 0, layer + 1 == layers);
    for (int64_t band = 0; band < bands; ++band) {
      const Range span = panels.part(band, bands);
      const int64_t column = span.first * kPanelWidth;
      const PackedBlock block{scratch, some.size(),
                              std::min(span.last * kPanelWidth, panels_.channels) - column};
      right(some.first, column, block);
      float* const packed = scratch + block.steps * round_up(block.columns, kLanes);
      Strip strip{nullptr, packs_left ? 0 : left.row_stride, block.steps, stage, panels_.channels};
      for (int64_t row = rows.first; row < rows.last; row += kRows) {
        const int64_t within = (row - rows.first) % kPackedRows;
        const Matrix corner = left.from(row, some.first);
        if (packs_left && within == 0) {
          pack_left(corner, std::min(kPackedRows, rows.last - row), block.steps, packed);
        }
        strip.left = packs_left ? packed + within * (block.steps + 1) : corner.data;
        multiply(strip, {row, std::min(row + kRows, rows.last)}, block, column);
      }
    }
  }
}

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_matmul);
HWY_EXPORT(target);

bool prefers_own_products() {
  return (HWY_DYNAMIC_DISPATCH(target)() & (HWY_AVX2 | HWY_AVX3)) != 0;
}

bool plan_own_matmul(const prim::Matmul& matmul, KernelPlan& plan) {
  // A longer panel does not stay in L2.
  constexpr int64_t kDeepestPanel = 4096;
  const Shape& output = plan.outputs[0].shape;
  if (output.rank() != 2 || std::min(output[0], output[1]) < kSideThatRepaysPacking ||
      !prefers_own_products()) {
    return false;
  }
  lay_out_epilogue(matmul.epilogue, plan);
  if (plan.is_stable[1] && plan.inputs[1].shape[0] <= kDeepestPanel) {
    plan_prepacked_matmul(matmul, plan);
  } else {
    plan.kernel =
        HWY_DYNAMIC_DISPATCH(make_matmul)(matmul.epilogue, plan.inputs[0], plan.inputs[1]);
  }
  return true;
}

}  // namespace moxie::cpu
#endif

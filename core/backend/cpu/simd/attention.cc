// Attention, a few queries at a time: their scores never leave L1.
#include <cmath>
#include <numbers>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/simd/targets.h"
#include "backend/transformer.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/attention.cc"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/polynomial-inl.h"
#include "backend/cpu/simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {
namespace {

// exp(x) for x up to 0. What would be subnormal is 0, and NaN stays.
HWY_INLINE Vector weight_of(Vector x) {
  constexpr float kSeries[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
  constexpr float kLeast = -87;
  constexpr int kBias = 127;
  constexpr int kFractionBits = 23;
  // Adding this rounds to an integer, and leaves it with the exponent's bias in the lowest bits.
  constexpr float kRounder = (3 << 22) + kBias;
  const Floats d;
  const Vector sum = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), hn::Set(d, kRounder));
  const Vector rest =
      hn::NegMulAdd(hn::Sub(sum, hn::Set(d, kRounder)), hn::Set(d, std::numbers::ln2_v<float>), x);
  const Vector power =
      hn::BitCast(d, hn::ShiftLeft<kFractionBits>(hn::BitCast(hn::RebindToSigned<Floats>(), sum)));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, kLeast)),
                            hn::Mul(polynomial(kSeries, rest), power));
}

// Turns the first `seen` products into weights and the rest, up to `length`, into 0. Returns what
// the weights must be multiplied by to sum to 1.
float weigh(float* row, int64_t seen, int64_t length, float scale, const float* bias) {
  const Floats d;
  const int64_t end = round_up(seen, kLanes);
  Vector greatest = hn::Set(d, -HUGE_VALF);
  for (int64_t i = 0; i < end; i += kLanes) {
    Vector score = hn::MulAdd(hn::Load(d, row + i), hn::Set(d, scale),
                              bias ? load_up_to(bias + i, seen - i) : hn::Zero(d));
    if (seen - i < kLanes)
      score = hn::IfThenElse(hn::FirstN(d, seen - i), score, hn::Set(d, -HUGE_VALF));
    hn::Store(score, d, row + i);
    greatest = hn::Max(greatest, score);
  }
  greatest = hn::MaxOfLanes(d, greatest);
  const Vector shift = hn::IfThenZeroElse(hn::Eq(greatest, hn::Set(d, -HUGE_VALF)), greatest);
  Vector totals = hn::Zero(d);
  for (int64_t i = 0; i < end; i += kLanes) {
    const Vector weight = weight_of(hn::Sub(hn::Load(d, row + i), shift));
    hn::Store(weight, d, row + i);
    totals = hn::Add(totals, weight);
  }
  if (end < length) std::fill(row + end, row + length, 0.0F);
  const float total = hn::ReduceSum(d, totals);
  return total == 0 ? 0 : 1 / total;
}

// Some rows times the block's first `steps` rows and, in whole panels, its first `columns`.
void multiply(const float* left, int64_t stride, int64_t rows, const PackedBlock& right,
              int64_t steps, int64_t columns, float* products) {
  const Panels panels{right.columns};
  Lookahead nothing{reinterpret_cast<const char*>(left)};
  for (int64_t panel = 0; panel * kPanelWidth < columns; ++panel) {
    block_function<PlainBlock>(rows, panels.width(panel) / kLanes)(
        left, stride, steps, right.data + panel * kPanelWidth * right.steps,
        products + panel * kPanelWidth, panels.padded_channels(), nothing);
  }
}

class AttentionKernel final : public Kernel {
 public:
  AttentionKernel(prim::Attention rule, const KernelPlan& plan)
      : rule_(std::move(rule)),
        in_(plan.inputs),
        out_(plan.outputs[0]),
        size_(in_[0].shape[3]),
        keys_(in_[1].shape[2]),
        heads_(out_.shape[0] * out_.shape[1]),
        groups_(ceil_div(out_.shape[2], kRows)),
        tasks_(task_count(heads_ * groups_, ceil_div(kProductsPerTask, kRows * keys_ * size_))),
        // Each part of a head packs its keys and values again.
        parts_(
            std::min(groups_, heads_ % tasks_ == 0 ? 1 : ceil_div(int64_t{4} * tasks_, heads_))) {}

  void run(const KernelArguments& arguments) const override {
    parallel_items(heads_ * parts_, tasks_, [&](int64_t item, int task) HWY_ATTR {
      run_part(arguments, item / parts_, Range{0, groups_}.part(item % parts_, parts_),
               reinterpret_cast<float*>(arguments.scratch) + task * task_floats());
    });
  }
  std::string name() const override { return "attention"; }
  int64_t scratch_bytes() const override { return tasks_ * task_floats() * int64_t{sizeof(float)}; }

 private:
  int64_t score_stride() const { return round_up(keys_, kLanes); }
  int64_t result_stride() const { return round_up(out_.shape[3], kLanes); }
  int64_t task_floats() const {
    return round_up((size_ + kRows) * score_stride() + (keys_ + kRows) * result_stride(),
                    kLineFloats);
  }
  int64_t keys_seen_by(int64_t query) const {
    return rule_.reach ? std::clamp<int64_t>(query + *rule_.reach + 1, 0, keys_) : keys_;
  }
  int64_t offset(const Layout& layout, int64_t head, int64_t row) const {
    return head / out_.shape[1] * layout.strides[0] + head % out_.shape[1] * layout.strides[1] +
           row * layout.strides[2];
  }

  void run_part(const KernelArguments& arguments, int64_t head, Range groups,
                float* scratch) const {
    const auto input = [&](int i, int64_t row) {
      return arguments.input<float>(i) + offset(in_[i], head, row);
    };
    const int64_t width = out_.shape[3];
    const PackedBlock keys{scratch, size_, keys_};
    const PackedBlock values{keys.data + size_ * score_stride(), keys_, width};
    float* const scores = values.data + keys_ * result_stride();
    float* const results = scores + kRows * score_stride();
    keys.fill({0, size_}, {input(1, 0), in_[1].strides[3], in_[1].strides[2]});
    values.fill({0, keys_}, {input(2, 0), in_[2].strides[2], in_[2].strides[3]});

    for (int64_t group = groups.first; group < groups.last; ++group) {
      const Range rows = Range{0, out_.shape[2]}.part(group, groups_);
      const int64_t length = keys_seen_by(rows.last - 1);
      multiply(input(0, rows.first), in_[0].strides[2], rows.size(), keys, size_, length, scores);
      float factors[kRows];
      for (int64_t r = 0; r < rows.size(); ++r) {
        factors[r] = weigh(scores + r * score_stride(), keys_seen_by(rows.first + r), length,
                           static_cast<float>(rule_.scale),
                           in_.size() > 3 ? input(3, rows.first + r) : nullptr);
      }
      multiply(scores, score_stride(), rows.size(), values, length, width, results);
      for (int64_t r = 0; r < rows.size(); ++r) {
        float* const to = arguments.output<float>() + offset(out_, head, rows.first + r);
        for (int64_t i = 0; i < width; i += kLanes) {
          const Vector sums = hn::Load(Floats(), results + r * result_stride() + i);
          store_up_to(hn::Mul(sums, hn::Set(Floats(), factors[r])), to + i, width - i);
        }
      }
    }
  }

  prim::Attention rule_;
  std::vector<Layout> in_;
  Layout out_;
  int64_t size_;
  int64_t keys_;
  int64_t heads_;   // of all examples
  int64_t groups_;  // of a head's queries
  int tasks_;
  int64_t parts_;  // of a head's groups
};

KernelPtr make_attention(const prim::Attention& rule, const KernelPlan& plan) {
  return std::make_shared<AttentionKernel>(rule, plan);
}

}  // namespace
}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace moxie::cpu {

HWY_EXPORT(make_attention);

namespace {

void plan_attention(const prim::Attention& rule, KernelPlan& plan) {
  for (int i = 0; i < std::ssize(plan.inputs); ++i) {
    Layout& input = plan.inputs[i];
    const bool is_packed = i == 1 || i == 2;
    // Only work that a GPU has declined comes in 16 bits.
    if (input.dtype != DType::kFloat32) input = Layout::row_major({input.shape, DType::kFloat32});
    if (input.strides[3] != 1 && input.shape[3] > 1 && !(is_packed && input.strides[2] == 1)) {
      input = Layout::row_major(input);
    }
  }
  plan.outputs[0].dtype = DType::kFloat32;
  // The heads are about to be joined.
  if (!plan.prefer_row_major) plan.outputs[0] = Layout::dense(plan.outputs[0], {0, 2, 1, 3});
  plan.kernel = HWY_DYNAMIC_DISPATCH(make_attention)(rule, plan);
}

const Implement<prim::Attention> attention(plan_attention);

}  // namespace
}  // namespace moxie::cpu
#endif

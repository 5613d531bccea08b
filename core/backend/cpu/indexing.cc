// The kernels that follow indices, and the one that checks them.
#include "backend/indexing.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/typed.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 16384;

// A table (outer, rows, width), and a selection (outer, picks, width) from it.
struct Lookup {
  Lookup(const Shape& table, const Layout& indices)
      : outer(table[0]),
        rows(table[1]),
        width(table[2]),
        picks(indices.shape[1]),
        strides(indices.strides) {}

  const int64_t* index(const int64_t* indices, int64_t slab, int64_t pick) const {
    return indices + slab * strides[0] + pick * strides[1];
  }
  bool moves_whole_rows() const { return strides[2] == 0 && width > 1; }

  int64_t outer;
  int64_t rows;
  int64_t width;
  int64_t picks;
  Dims strides;  // of the indices
};

template <class T>
class GatherKernel final : public Kernel {
 public:
  explicit GatherKernel(const Lookup& lookup) : at_(lookup) {}

  void run(const KernelArguments& arguments) const override {
    const int64_t count = at_.outer * at_.picks;
    const int tasks = task_count(count, ceil_div(kElementsPerTask, at_.width));
    parallel_for(count, tasks, [&](int64_t first, int64_t last, int) {
      for (int64_t slab = first / at_.picks; slab * at_.picks < last; ++slab) {
        const T* table = arguments.input<T>(0) + slab * at_.rows * at_.width;
        const int64_t start = slab * at_.picks;
        for (int64_t i = std::max(first, start); i < std::min(last, start + at_.picks); ++i) {
          fetch(table, at_.index(arguments.input<int64_t>(1), slab, i - start),
                arguments.output<T>() + i * at_.width);
        }
      }
    });
  }
  std::string name() const override { return "gather"; }

 private:
  bool exists(int64_t row) const { return row >= 0 && row < at_.rows; }

  void fetch(const T* table, const int64_t* index, T* out) const {
    if (at_.moves_whole_rows() && exists(*index)) {
      std::copy_n(table + *index * at_.width, at_.width, out);
      return;
    }
    for (int64_t i = 0; i < at_.width; ++i) {
      const int64_t row = index[i * at_.strides[2]];
      out[i] = exists(row) ? table[row * at_.width + i] : T{0};
    }
  }

  Lookup at_;
};

// Each task owns some rows of the result and goes through their updates in order, so the result is
// the same for any number of tasks.
template <class T, bool kAccumulate>
class ScatterKernel final : public Kernel {
 public:
  ScatterKernel(const Lookup& lookup, KernelPtr copy_base)
      : at_(lookup), copy_base_(std::move(copy_base)) {}

  void run(const KernelArguments& arguments) const override {
    copy_base_->run(arguments);
    const int64_t count = at_.outer * at_.rows;
    // Tasks that share a slab all read its indices, which only whole rows repay.
    const int64_t pieces = at_.moves_whole_rows() ? count : at_.outer;
    const int64_t work = at_.outer * at_.picks * at_.width;
    const auto tasks = std::min<int64_t>(pieces, task_count(work, kElementsPerTask));
    parallel_for(count, static_cast<int>(tasks), [&](int64_t first, int64_t last, int) {
      for (int64_t slab = first / at_.rows; slab * at_.rows < last; ++slab) {
        const int64_t start = slab * at_.rows;
        update(arguments, slab, std::max<int64_t>(first - start, 0),
               std::min(last - start, at_.rows));
      }
    });
  }
  std::string name() const override { return "scatter"; }
  int64_t scratch_bytes() const override { return copy_base_->scratch_bytes(); }

 private:
  static void combine(T& target, T value) { target = kAccumulate ? target + value : value; }

  void update(const KernelArguments& arguments, int64_t slab, int64_t first, int64_t last) const {
    const int64_t width = at_.width;
    T* table = arguments.output<T>() + slab * at_.rows * width;
    for (int64_t pick = 0; pick < at_.picks; ++pick) {
      const int64_t* index = at_.index(arguments.input<int64_t>(1), slab, pick);
      const T* values = arguments.input<T>(2) + (slab * at_.picks + pick) * width;
      if (!at_.moves_whole_rows()) {
        for (int64_t i = 0; i < width; ++i) {
          const int64_t row = index[i * at_.strides[2]];
          if (row >= first && row < last) combine(table[row * width + i], values[i]);
        }
      } else if (*index >= first && *index < last) {
        T* row = table + *index * width;
        for (int64_t i = 0; i < width; ++i) combine(row[i], values[i]);
      }
    }
  }

  Lookup at_;
  KernelPtr copy_base_;
};

template <class T>
using AddKernel = ScatterKernel<T, true>;
template <class T>
using AssignKernel = ScatterKernel<T, false>;

template <class T>
class CheckKernel final : public Kernel {
 public:
  CheckKernel(prim::Check check, int64_t count) : check_(std::move(check)), count_(count) {}

  void run(const KernelArguments& arguments) const override {
    for (int64_t i = 0; i < count_; ++i) {
      const T value = arguments.input<T>(0)[i];
      const auto wide = static_cast<double>(value);
      MOXIE_REQUIRE(wide >= check_.least && wide <= check_.most, check_.kind, "{}, found {}",
                    check_.complaint, value);
      arguments.output<T>()[i] = value;
    }
  }
  std::string name() const override { return "check"; }

 private:
  prim::Check check_;
  int64_t count_;
};

void plan_gather(const prim::Gather&, KernelPlan& plan) {
  Layout& table = plan.inputs[0];
  table = Layout::row_major(table);
  plan.kernel = make_moving_kernel<GatherKernel>(table.dtype, Lookup(table.shape, plan.inputs[1]));
}

void plan_scatter(const prim::Scatter& scatter, KernelPlan& plan) {
  Layout& result = plan.outputs[0];
  if (scatter.accumulate) result.dtype = compute_type(result.dtype);
  plan.inputs[2] = Layout::row_major({plan.inputs[2].shape, result.dtype});
  const Lookup lookup(result.shape, plan.inputs[1]);
  const KernelPtr copy_base = make_copy(plan.inputs[0], result);
  plan.kernel = scatter.accumulate
                    ? make_computing_kernel<AddKernel>(result.dtype, lookup, copy_base)
                    : make_moving_kernel<AssignKernel>(result.dtype, lookup, copy_base);
}

void plan_check(const prim::Check& check, KernelPlan& plan) {
  plan.outputs[0] = plan.inputs[0] = in_compute_type(plan.inputs[0]);
  const Layout& data = plan.inputs[0];
  plan.kernel = make_computing_kernel<CheckKernel>(data.dtype, check, data.shape.count());
}

const Implement<prim::Gather> gather(plan_gather);
const Implement<prim::Scatter> scatter(plan_scatter);
const Implement<prim::Check> check(plan_check);

}  // namespace
}  // namespace moxie::cpu

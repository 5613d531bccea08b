#include "backend/zipfian.h"

#include <cmath>
#include <unordered_set>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "base/philox.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kSamplesPerTask = 1024;

class ZipfianKernel final : public Kernel {
 public:
  ZipfianKernel(prim::UniqueZipfian primitive, const Shape& shape)
      : primitive_(std::move(primitive)), rows_(shape[0]), count_(shape[1]) {}

  void run(const KernelArguments& arguments) const override {
    const auto* words = arguments.input<uint64_t>(0);
    const RandomKey key{words[0], words[1] + primitive_.stream_offset};
    const int tasks = task_count(rows_, ceil_div(kSamplesPerTask, count_));
    parallel_items(rows_, tasks, [&](int64_t row, int) {
      arguments.output<int64_t>(1)[row] =
          fill(key, row, arguments.output<int64_t>() + row * count_);
    });
  }
  std::string name() const override { return "zipfian"; }

 private:
  // Returns the number of draws. A row has every `rows_`th block of the stream.
  int64_t fill(RandomKey key, int64_t row, int64_t* out) const {
    const double span = std::log1p(static_cast<double>(primitive_.range));
    std::unordered_set<int64_t> seen(count_);
    int64_t draws = 0;
    for (; std::ssize(seen) < count_; ++draws) {
      const auto block = philox(key, row + draws * rows_);
      const double u = static_cast<double>(uint64_t{block[0]} << 21 | block[1] >> 11) * 0x1p-53;
      const int64_t value =
          std::min(static_cast<int64_t>(std::expm1(u * span)), primitive_.range - 1);
      if (seen.insert(value).second) *out++ = value;
    }
    return draws;
  }

  prim::UniqueZipfian primitive_;
  int64_t rows_;
  int64_t count_;
};

void plan_zipfian(const prim::UniqueZipfian& primitive, KernelPlan& plan) {
  plan.kernel = std::make_shared<ZipfianKernel>(primitive, plan.outputs[0].shape);
}

const Implement<prim::UniqueZipfian> zipfian(plan_zipfian);

}  // namespace
}  // namespace moxie::cpu

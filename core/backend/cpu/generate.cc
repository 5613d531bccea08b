// The kernels that make a tensor from nothing: counting, and random numbers.
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "base/philox.h"

namespace moxie::cpu {
namespace {

using Distribution = prim::Random::Distribution;

constexpr int64_t kBlocksPerTask = 1024;

class IotaKernel final : public Kernel {
 public:
  explicit IotaKernel(int64_t count) : count_(count) {}
  void run(const KernelArguments& arguments) const override {
    std::iota(arguments.output<int64_t>(), arguments.output<int64_t>() + count_, int64_t{0});
  }
  std::string name() const override { return "iota"; }

 private:
  int64_t count_;
};

// Element i of the row-major result depends only on the key and on i.
template <class T>
class RandomKernel final : public Kernel {
 public:
  // `digits` is the precision of the dtype that the result ends up in.
  RandomKernel(prim::Random random, int64_t count, int digits)
      : random_(std::move(random)), count_(count), digits_(digits) {}

  void run(const KernelArguments& arguments) const override {
    RandomKey key;
    std::memcpy(static_cast<void*>(&key), arguments.inputs[0], sizeof key);
    key.stream += random_.stream_offset;
    const int64_t blocks = ceil_div(count_, kPerBlock);
    const T unit = std::ldexp(T{1}, -digits_);
    parallel_for(blocks, task_count(blocks, kBlocksPerTask), [&](int64_t first, int64_t last, int) {
      for (int64_t block = first; block < last; ++block) {
        const auto numbers = draw(philox(key, block), unit);
        const int64_t start = block * kPerBlock;
        std::copy_n(numbers.begin(), std::min(kPerBlock, count_ - start),
                    arguments.output<T>() + start);
      }
    });
  }
  std::string name() const override { return "random"; }

 private:
  static constexpr int64_t kPerBlock = 16 / sizeof(T);

  std::array<T, kPerBlock> draw(const std::array<uint32_t, 4>& words, T unit) const {
    std::array<T, kPerBlock> numbers{};
    for (int i = 0; i < kPerBlock; ++i) {
      const uint64_t bits =
          kPerBlock == 4 ? uint64_t{words[i]} << 32 : uint64_t{words[i]} << 32 | words[(i + 2) % 4];
      numbers[i] = static_cast<T>(static_cast<int64_t>(bits >> (64 - digits_))) * unit;
    }
    if (random_.distribution == Distribution::kUniform) return numbers;
    // The Box-Muller transform.
    for (int i = 0; i < kPerBlock; i += 2) {
      const T radius = std::sqrt(-2 * std::log(1 - numbers[i]));
      const T angle = 2 * std::numbers::pi_v<T> * numbers[i + 1];
      numbers[i] = radius * std::cos(angle);
      numbers[i + 1] = radius * std::sin(angle);
    }
    return numbers;
  }

  prim::Random random_;
  int64_t count_;
  int digits_;
};

void plan_iota(const prim::Iota&, KernelPlan& plan) {
  plan.kernel = std::make_shared<IotaKernel>(plan.outputs[0].shape.count());
}

void plan_random(const prim::Random& random, KernelPlan& plan) {
  Layout& output = plan.outputs[0];
  const int64_t count = output.shape.count();
  if (output.dtype == DType::kFloat64) {
    plan.kernel = std::make_shared<RandomKernel<double>>(random, count, 53);
    return;
  }
  // More digits than a narrow type has could round up to 1.
  const bool is_narrow = random.distribution == Distribution::kUniform && size_of(output.dtype) < 4;
  const int digits = !is_narrow ? 24 : output.dtype == DType::kFloat16 ? 11 : 8;
  output.dtype = DType::kFloat32;
  plan.kernel = std::make_shared<RandomKernel<float>>(random, count, digits);
}

const Implement<prim::Iota> iota(plan_iota);
const Implement<prim::Random> random(plan_random);

}  // namespace
}  // namespace moxie::cpu

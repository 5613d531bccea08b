// The kernels for random integers, and for the gamma and Poisson distributions.
#include "backend/sampling.h"

#include <cmath>
#include <numbers>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/special_functions.h"
#include "base/parallel.h"
#include "base/philox.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 1024;

// The random bits of one element: every `stride`th block of a stream, so it can use any number.
class Bits {
 public:
  Bits(RandomKey key, uint64_t first, uint64_t stride) : key_(key), next_(first), stride_(stride) {}

  std::array<uint64_t, 2> words() {
    const auto block = philox(key_, next_);
    next_ += stride_;
    return {uint64_t{block[0]} << 32 | block[1], uint64_t{block[2]} << 32 | block[3]};
  }

  // Two numbers strictly between 0 and 1.
  std::array<double, 2> uniforms() {
    const auto unit = [](uint64_t word) {
      return (static_cast<double>(word >> 12) + 0.5) * 0x1p-52;
    };
    const auto [first, second] = words();
    return {unit(first), unit(second)};
  }

  double normal() {
    const auto [u, v] = uniforms();
    return std::sqrt(-2 * std::log(u)) * std::cos(2 * std::numbers::pi * v);
  }

 private:
  RandomKey key_;
  uint64_t next_;
  uint64_t stride_;
};

// Marsaglia and Tsang, "A simple method for generating gamma variables", 2000.
double draw_gamma(double shape, Bits& bits) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / (3 * std::sqrt(d));
  while (true) {
    const double x = bits.normal();
    const double root = 1 + c * x;
    const double v = root * root * root;
    const auto [u, spare] = bits.uniforms();
    if (v <= 0 || std::log(u) >= x * x / 2 + d * (1 - v + std::log(v))) continue;
    return shape < 1 ? d * v * std::pow(spare, 1 / shape) : d * v;
  }
}

// The logarithm of the probability of k. Stirling's series lets the large terms cancel early.
double poisson_log_mass(double k, double mean) {
  if (k < 16) return k * std::log(mean) - mean - log_gamma(k + 1);
  const double correction = (1 - 1 / (30 * k * k)) / (12 * k);
  return k - mean - k * std::log1p((k - mean) / mean) - std::log(2 * std::numbers::pi * k) / 2 -
         correction;
}

// Inversion for small means. For others, Hörmann, "The transformed rejection method for generating
// Poisson random variables", 1993.
double draw_poisson(double mean, Bits& bits) {
  if (mean < 10) {
    double rest = bits.uniforms()[0];
    int k = 0;
    double mass = std::exp(-mean);
    while (rest > mass && mass > 0x1p-60) {
      rest -= mass;
      mass *= mean / ++k;
    }
    return k;
  }
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  const double hat_scale = 1.1239 + 1.1328 / (b - 3.4);
  const double surely_below = 0.9277 - 3.6224 / (b - 2);
  while (true) {
    const auto [uniform, v] = bits.uniforms();
    const double u = uniform - 0.5;
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= surely_below) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    if (std::log(v * hat_scale / (a / (margin * margin) + b)) <= poisson_log_mass(k, mean))
      return k;
  }
}

// Calls `draw` to write each element of the result.
class SamplingKernel final : public Kernel {
 public:
  using Draw = std::function<void(const KernelArguments&, int64_t element, Bits&)>;

  SamplingKernel(const Shape& shape, int64_t stream_offset, Draw draw)
      : count_(shape.count()), stream_offset_(stream_offset), draw_(std::move(draw)) {}

  void run(const KernelArguments& arguments) const override {
    const auto* words = arguments.input<uint64_t>(0);
    const RandomKey key{words[0], words[1] + stream_offset_};
    parallel_for(count_, task_count(count_, kElementsPerTask),
                 [&](int64_t first, int64_t last, int) {
                   for (int64_t i = first; i < last; ++i) {
                     Bits bits(key, i, count_);
                     draw_(arguments, i, bits);
                   }
                 });
  }
  std::string name() const override { return "sample"; }

 private:
  int64_t count_;
  int64_t stream_offset_;
  Draw draw_;
};

void plan_integer(const prim::RandomInteger& random, KernelPlan& plan) {
  const auto low = static_cast<uint64_t>(random.low);
  const uint64_t span = static_cast<uint64_t>(random.high) - low;
  const auto draw = [=](const KernelArguments& arguments, int64_t i, Bits& bits) {
    // With 128 bits, the bias of the remainder is below 2^-64.
    const auto [first, second] = bits.words();
    const __uint128_t wide = __uint128_t{first} << 64 | second;
    arguments.output<uint64_t>()[i] = low + static_cast<uint64_t>(wide % span);
  };
  plan.kernel = std::make_shared<SamplingKernel>(plan.outputs[0].shape, random.stream_offset, draw);
}

void plan_rejection(const prim::RejectionSample& random, KernelPlan& plan) {
  plan.inputs[1] = Layout::row_major(plan.inputs[1]);
  const bool is_gamma = random.distribution == prim::RejectionSample::Distribution::kGamma;
  const auto method = is_gamma ? draw_gamma : draw_poisson;
  const auto draw = [=](const KernelArguments& arguments, int64_t i, Bits& bits) {
    const double mean = arguments.input<double>(1)[i];
    arguments.output<double>()[i] = mean > 0 && std::isfinite(mean) ? method(mean, bits) : mean;
  };
  plan.kernel = std::make_shared<SamplingKernel>(plan.outputs[0].shape, random.stream_offset, draw);
}

const Implement<prim::RandomInteger> integer(plan_integer);
const Implement<prim::RejectionSample> rejection(plan_rejection);

}  // namespace
}  // namespace moxie::cpu

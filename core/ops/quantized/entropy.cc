// The range that loses the least information when the numbers of a histogram are quantized.
#include <cmath>
#include <numeric>

#include "ops/host_values.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/registry.h"

namespace moxie {
namespace {

using Counts = std::vector<double>;

// The work grows with the square of this. Calibration uses 8,001.
constexpr int64_t kMostBins = 1 << 16;

double total(std::span<const double> counts) { return std::reduce(counts.begin(), counts.end()); }

// Gives empty bins a little of the others' counts, and scales all to a sum of 1.
bool make_distribution(Counts& counts) {
  constexpr double kLittle = 1e-4;
  const auto empty = static_cast<double>(std::ranges::count(counts, 0.0));
  const double taken = kLittle * empty / (static_cast<double>(counts.size()) - empty);
  if (!(taken < 1)) return false;
  const double sum = total(counts);
  for (double& count : counts) count = (count == 0 ? kLittle : count - taken) / sum;
  return true;
}

// Between the histogram with `cut` bins clipped from each end, and what so many levels keep of it.
double divergence(std::span<const double> histogram, size_t cut, size_t levels) {
  Counts inside(histogram.begin() + cut, histogram.end() - cut);
  Counts clipped = inside;
  clipped.front() += total(histogram.first(cut));
  clipped.back() += total(histogram.last(cut));
  inside.front() = 0;  // MXNet counts this bin among those that are clipped

  Counts kept(inside.size());
  const size_t width = inside.size() / levels;
  for (size_t level = 0; level < levels; ++level) {
    const size_t first = level * width;
    const auto bins = std::span(inside).subspan(first, level + 1 < levels ? width : SIZE_MAX);
    const auto filled = static_cast<double>(std::ssize(bins) - std::ranges::count(bins, 0.0));
    const double each = filled > 0 ? total(bins) / filled : 0;
    for (size_t i = first; i < first + bins.size(); ++i) kept[i] = clipped[i] != 0 ? each : 0;
  }
  if (!make_distribution(clipped) || !make_distribution(kept)) return INFINITY;
  return std::inner_product(clipped.begin(), clipped.end(), kept.begin(), 0.0, std::plus(),
                            [](double p, double q) { return p * std::log(p / q); });
}

struct CalibrateEntropy : Operation {
  int num_quantized_bins = 255;

  void declare(Declaration& op) override {
    op.name("_contrib_calibrate_entropy");
    op.doc(
        "The threshold at which clipping and quantizing changes a histogram least, and that "
        "Kullback-Leibler divergence.");
    op.input("hist", "The counts of an odd number of bins around 0.");
    op.input("hist_edges", "Their edges, of which there is one more.");
    op.attribute("num_quantized_bins", num_quantized_bins, "The number of levels.").at_least(1);
    op.outputs({"threshold", "divergence"});
    op.reads_elements();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    for (const size_t i : {0, 1}) {
      shapes.set_input(i, Shape::of_rank(1));
      shapes.set_output(i, {1});
    }
  }

  void infer_types(TypeFacts& types) const override {
    types.set_input(0, DType::kFloat32);
    types.unify();
  }

  Values compute(Inputs& in) const override {
    const int64_t bins = in[0].extent(0);
    MOXIE_REQUIRE(
        bins % 2 == 1 && bins >= num_quantized_bins && bins <= kMostBins &&
            in[1].extent(0) == bins + 1,
        "expected an odd number of bins from {} to {}, and one more edge, found {} and {}",
        num_quantized_bins, kMostBins, bins, in[1].extent(0));
    Counts histogram(bins);
    elements_of(cast(in[0], DType::kFloat64)).copy_to_host(histogram.data(), bins);
    std::pair<double, int64_t> best{INFINITY, bins};  // and the edge
    for (int64_t cut = (bins - num_quantized_bins) / 2; cut >= 0; --cut) {
      best = std::min(best, {divergence(histogram, cut, num_quantized_bins), bins - cut});
    }
    return {stop_gradient(slice_axis(in[1], 0, best.second, 1)),
            full({{1}, DType::kFloat32}, best.first)};
  }
};

const Register<CalibrateEntropy> calibrate_entropy;

}  // namespace
}  // namespace moxie

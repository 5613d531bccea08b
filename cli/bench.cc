// moxie bench

#include <algorithm>
#include <cmath>
#include <random>

#include "commands.h"
#include "model.h"
#include "progress.h"
#include "text.h"

namespace moxie::cli {
namespace {

// The first run compiles the model, and the next ones fill caches and memory pools.
constexpr int kWarmUpRuns = 3;
constexpr double kDefaultSeconds = 3;
constexpr int64_t kFewestDefaultRuns = 5;

// One forward pass or training step, on random data and labels of 0.
class Workload {
 public:
  Workload(const Model& model, const Summary& summary, const BenchFlags& flags)
      : is_training_(flags.train) {
    Shapes shapes;
    for (const Summary::Node& node : summary.nodes) {
      if (node.role == Summary::Role::kOperator || !node.shapes.front()) continue;
      shapes[node.name] = *node.shapes.front();
    }
    Shapes bound;
    for (const std::string& name : model.inputs()) {
      if (!shapes.contains(name)) fail("the shape of '{0}' is unknown; give --shape {0}=...", name);
      bound[name] = shapes[name];
    }
    for (const std::string& name : model.labels()) {
      if (shapes.contains(name)) bound[name] = shapes[name];
    }
    check(MXRandomSeed(flags.seed));
    module_ = model.bind(bound, flags.model);

    std::mt19937 random(flags.seed);
    for (const std::string& name : model.inputs()) {
      std::vector<float> values(element_count(bound.at(name)));
      for (float& value : values) value = std::generate_canonical<float, 24>(random);
      data_.push_back(arrays_.emplace_back(make_array(bound.at(name), values)));
    }
    if (!is_training_) return;
    for (const std::string& name : model.labels()) {
      const std::vector<float> zeros(element_count(bound.at(name)));
      labels_.push_back(arrays_.emplace_back(make_array(bound.at(name), zeros)));
    }
    const Optimizer optimizer = make_optimizer("sgd");
    // The update costs the same at any rate, and at this one the weights stay ordinary numbers.
    check(MoxieOptimizerSetLearningRate(optimizer, 1e-8));
    check(MoxieModuleSetOptimizer(module_, optimizer));
  }

  // Returns the seconds that it took.
  double run() const {
    const Stopwatch clock;
    check(is_training_
              ? MoxieModuleStep(module_, std::ssize(data_), data_.data(), std::ssize(labels_),
                                labels_.data())
              : MoxieModuleForward(module_, std::ssize(data_), data_.data(), 0, nullptr, 0));
    check(MXNDArrayWaitAll());
    return clock.seconds();
  }

  Shape input_shape() const { return shape_of(data_.front()); }

 private:
  bool is_training_;
  Module module_;
  std::vector<Array> arrays_;
  std::vector<NDArrayHandle> data_;
  std::vector<NDArrayHandle> labels_;
};

// Sorted.
std::vector<double> time_runs(const Workload& workload, std::optional<int64_t> runs) {
  for (int i = 0; i < kWarmUpRuns; ++i) workload.run();
  std::vector<double> seconds;
  const Stopwatch clock;
  while (std::ssize(seconds) < runs.value_or(kFewestDefaultRuns) ||
         (!runs && clock.seconds() < kDefaultSeconds)) {
    seconds.push_back(workload.run());
  }
  std::ranges::sort(seconds);
  return seconds;
}

double quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - below);
}

// Runs of its own, so that timing each kernel does not slow the runs that give the latency.
void print_profile(const Workload& workload, int64_t runs) {
  check(MoxieProfileStart());
  for (int64_t i = 0; i < runs; ++i) workload.run();
  check(MoxieProfileStop());

  std::vector<KernelTime> kernels = last_profile();
  std::ranges::stable_sort(kernels, std::greater(), &KernelTime::seconds);
  KernelTime total{.node = "total"};
  for (const KernelTime& kernel : kernels) {
    total.seconds += kernel.seconds;
    total.flops += kernel.flops;
  }
  kernels.push_back(total);

  constexpr auto kRight = Table::Align::kRight;
  Table table({{"Layer"}, {"ms/run", kRight}, {"Share", kRight}, {"GFLOP/s", kRight}, {"Kernel"}});
  for (const auto& [node, kernel, seconds, flops] : kernels) {
    table.add_row({node, fmt::format("{:.3f}", 1e3 * seconds / runs),
                   fmt::format("{:.1f}%", 100 * seconds / total.seconds),
                   flops > 0 ? fmt::format("{:.1f}", flops / seconds / 1e9) : "", kernel});
  }
  fmt::print("\n");
  table.print();
}

}  // namespace

void bench(const BenchFlags& flags) {
  const std::string& name = flags.model.names.front();
  const ModelFiles files = find_model(flags.model, Companion::kSymbol);
  Model model = Model::load(files, name);
  if (model.inputs().empty()) fail("'{}' has no input", name);
  if (flags.train) model.ensure_loss();
  const Summary summary = model.summarize(model.input_shapes(flags.model));
  const Workload workload(model, summary, flags);

  const std::vector<double> seconds = time_runs(workload, flags.runs);
  const double median = quantile(seconds, 0.5);
  const double slow = quantile(seconds, 0.9);
  const double fast = quantile(seconds, 0.1);
  const Shape shape = workload.input_shape();
  const auto samples = static_cast<double>(shape.empty() ? 1 : shape.front());

  fmt::println("Model       {}", printable(files.symbol.empty() ? name : files.symbol));
  fmt::println("Weights     {}", model.has_weights() ? printable(files.params) : "random");
  fmt::println("Runs        {} {} on {}", with_commas(std::ssize(seconds)),
               flags.train ? "training steps" : "forward passes", to_text(shape));
  fmt::println("Latency     {:.3f} ms median, 80% within {:.3f} to {:.3f}", 1e3 * median,
               1e3 * fast, 1e3 * slow);
  fmt::println("Throughput  {:.1f} samples/s median, 80% within {:.1f} to {:.1f}", samples / median,
               samples / slow, samples / fast);
  if (!flags.train && summary.flops > 0) {
    fmt::println("Arithmetic  {:.1f} GFLOP/s", *summary.flops / median / 1e9);
  }
  if (flags.profile) print_profile(workload, std::ssize(seconds));
}

}  // namespace moxie::cli

// The forward-backward recursion of Graves and others, "Connectionist temporal classification",
// 2006. It runs on float64 logarithms, so no length of sequence makes it underflow.
#include "backend/ctc.h"

#include <cmath>

#include "backend/cpu/typed.h"
#include "base/error.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kCellsPerTask = 2048;
constexpr double kNever = -std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b) + exp(c))
double log_sum(double a, double b, double c = kNever) {
  if (b > a) std::swap(a, b);
  if (c > a) std::swap(a, c);
  if (b == kNever && c == kNever) return a;
  return a + std::log(1 + std::exp(b - a) + (c == kNever ? 0 : std::exp(c - a)));
}

int64_t whole_number(double number, int64_t most, const char* what) {
  MOXIE_REQUIRE(number >= 0 && number < static_cast<double>(most) + 1,
                "CTCLoss: expected {} from 0 to {}, found {}", what, most, number);
  return static_cast<int64_t>(number);
}

// The states of one sequence: its labels, with a blank before, between and after them.
struct Lattice {
  std::vector<int64_t> classes;
  int64_t least_frames = 0;

  int64_t size() const { return std::ssize(classes); }
  // Whether a path may come to a state from two before it, without the blank between.
  bool skips_to(int64_t s) const {
    return s >= 2 && s < size() && classes[s] != classes[0] && classes[s] != classes[s - 2];
  }
};

template <class T>
class CtcKernel final : public Kernel {
 public:
  CtcKernel(prim::Ctc primitive, const KernelPlan& plan)
      : primitive_(std::move(primitive)),
        frames_(plan.inputs[0].shape[0]),
        batch_(plan.inputs[0].shape[1]),
        classes_(plan.inputs[0].shape[2]),
        labels_(plan.inputs[1].shape[1]),
        has_label_counts_(plan.inputs.size() > 3),
        wants_posteriors_(plan.outputs.size() > 1) {}

  void run(const KernelArguments& arguments) const override {
    const int tasks = task_count(batch_, ceil_div(kCellsPerTask, frames_ * labels_));
    std::vector<std::vector<double>> tables(tasks);
    parallel_items(batch_, tasks, [&](int64_t n, int task) { align(arguments, n, tables[task]); });
  }
  std::string name() const override { return "ctc"; }

 private:
  Lattice lattice_of(const KernelArguments& arguments, int64_t n) const {
    const double* labels = arguments.input<double>(1) + n * labels_;
    const auto is_padding = [&](double x) {
      return x < 0 || (x == 0 && primitive_.pads_with_blank);
    };
    const int64_t count =
        has_label_counts_ ? whole_number(arguments.input<double>(3)[n], labels_, "a label length")
                          : std::find_if(labels, labels + labels_, is_padding) - labels;
    Lattice lattice{std::vector<int64_t>(2 * count + 1, primitive_.blank), count};
    for (int64_t i = 0; i < count; ++i) {
      lattice.classes[2 * i + 1] = whole_number(labels[i], classes_ - 1, "a label");
      if (i > 0 && !lattice.skips_to(2 * i + 1)) ++lattice.least_frames;
    }
    return lattice;
  }

  void align(const KernelArguments& arguments, int64_t n, std::vector<double>& table) const {
    const Lattice lattice = lattice_of(arguments, n);
    const int64_t frames = whole_number(arguments.input<double>(2)[n], frames_, "a data length");
    const bool fits = frames > 0 && frames >= lattice.least_frames;
    const T* scores = arguments.input<T>(0) + n * classes_;
    const double likelihood = fits ? sweep_forward(lattice, scores, frames, table) : 0;
    arguments.output<T>(0)[n] = static_cast<T>(0 - likelihood);
    if (!wants_posteriors_) return;
    // Scores of minus infinity can rule out every path.
    const int64_t counted = fits && likelihood != kNever ? frames : 0;
    T* const posteriors = arguments.output<T>(1) + n * classes_;
    for (int64_t t = 0; t < frames_; ++t) {
      std::fill_n(posteriors + t * batch_ * classes_, classes_, 0);
      arguments.output<T>(2)[t * batch_ + n] = t < counted;
    }
    sweep_backward(lattice, scores, counted, table, likelihood, posteriors);
  }

  // A path can be only in these states at a frame, if it is to start at the start and end in time.
  static std::pair<int64_t, int64_t> reach(const Lattice& lattice, int64_t t, int64_t frames) {
    return {std::max<int64_t>(0, lattice.size() - 2 * (frames - t)),
            std::min(lattice.size(), 2 * (t + 1))};
  }

  // Gives the log-likelihood. Row t of the table gets that of being in each state after frame t;
  // it has only the last two rows unless the posteriors are wanted.
  double sweep_forward(const Lattice& lattice, const T* scores, int64_t frames,
                       std::vector<double>& table) const {
    const int64_t states = lattice.size();
    const int64_t rows = wants_posteriors_ ? frames : 2;
    table.assign(checked_multiply(rows, states), kNever);
    const double* before = nullptr;
    for (int64_t t = 0; t < frames; ++t, scores += batch_ * classes_) {
      double* const row = table.data() + t % rows * states;
      const auto [first, last] = reach(lattice, t, frames);
      for (int64_t s = first; s < last; ++s) {
        const double arrival = !before ? 0
                                       : log_sum(before[s], s > 0 ? before[s - 1] : kNever,
                                                 lattice.skips_to(s) ? before[s - 2] : kNever);
        row[s] = arrival + scores[lattice.classes[s]];
      }
      before = row;
    }
    return log_sum(before[states - 1], states > 1 ? before[states - 2] : kNever);
  }

  void sweep_backward(const Lattice& lattice, const T* scores, int64_t frames,
                      const std::vector<double>& table, double likelihood, T* posteriors) const {
    const int64_t states = lattice.size();
    // The log-likelihood of the frames from t on, for a path that is in each state at t.
    std::vector<double> onward(states + 1, kNever);
    for (int64_t t = frames - 1; t >= 0; --t) {
      const int64_t frame = t * batch_ * classes_;
      const auto [first, last] = reach(lattice, t, frames);
      for (int64_t s = first; s < last; ++s) {
        const double rest = t == frames - 1
                                ? 0
                                : log_sum(onward[s], onward[s + 1],
                                          lattice.skips_to(s + 2) ? onward[s + 2] : kNever);
        const int64_t place = frame + lattice.classes[s];
        posteriors[place] += std::exp(static_cast<T>(table[t * states + s] + rest - likelihood));
        onward[s] = rest + scores[place];
      }
    }
  }

  prim::Ctc primitive_;
  int64_t frames_;
  int64_t batch_;
  int64_t classes_;
  int64_t labels_;
  bool has_label_counts_;
  bool wants_posteriors_;
};

void plan_ctc(const prim::Ctc& primitive, KernelPlan& plan) {
  lay_out_operands(plan, in_compute_type);
  plan.kernel = make_floating_kernel<CtcKernel>(plan.inputs[0].dtype, primitive, plan);
}

const Implement<prim::Ctc> ctc(plan_ctc);

}  // namespace
}  // namespace moxie::cpu

// The kernel of greedy bipartite matching.
#include "backend/cpu/typed.h"
#include "backend/detection.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kScoresPerTask = 16384;

struct Pair {
  double score;
  int64_t position;  // in row-major order

  bool operator<(const Pair& other) const {
    return score != other.score ? score < other.score : position > other.position;
  }
};

// A heap in memory that is somebody else's.
struct Heap {
  Pair* begin;
  Pair* end;

  bool empty() const { return begin == end; }
  void push(const Pair& pair) {
    *end++ = pair;
    std::push_heap(begin, end);
  }
  Pair pop() {
    std::pop_heap(begin, end);
    return *--end;
  }
};

// Each column offers its best row, and its next one only when that is taken. So few scores are
// ever put in order.
template <class T>
class MatchKernel final : public Kernel {
 public:
  MatchKernel(prim::Match match, const Shape& scores)
      : match_(std::move(match)),
        batch_(scores[0]),
        rows_(scores[1]),
        columns_(scores[2]),
        tasks_(task_count(batch_, ceil_div(kScoresPerTask, rows_ * columns_))) {}

  void run(const KernelArguments& arguments) const override {
    parallel_items(batch_, tasks_, [&](int64_t item, int task) {
      match(arguments.input<T>(0) + item * rows_ * columns_,
            arguments.output<int64_t>(0) + item * rows_,
            arguments.output<int64_t>(1) + item * columns_,
            arguments.scratch + task * task_bytes());
    });
  }
  std::string name() const override { return "match"; }
  int64_t scratch_bytes() const override { return checked_multiply(task_bytes(), tasks_); }

 private:
  int64_t task_bytes() const {
    return checked_multiply((rows_ + 2) * columns_, std::max(sizeof(Pair), sizeof(Heap)));
  }

  void match(const T* scores, int64_t* column_of, int64_t* row_of, std::byte* scratch) const {
    std::fill_n(column_of, rows_, -1);
    std::fill_n(row_of, columns_, -1);
    auto* const choices = reinterpret_cast<Heap*>(scratch);
    auto* next = reinterpret_cast<Pair*>(choices + columns_);
    Heap offers{next, next};
    next += columns_;

    const auto threshold = static_cast<T>(match_.threshold);
    for (int64_t column = 0; column < columns_; ++column) {
      Heap& heap = choices[column] = {next, next};
      for (int64_t row = 0; row < rows_; ++row) {
        const T score = scores[column * rows_ + row];
        if (score > threshold) *heap.end++ = {score, row * columns_ + column};
      }
      next = heap.end;
      std::make_heap(heap.begin, heap.end);
      if (!heap.empty()) offers.push(heap.pop());
    }

    for (int64_t wanted = std::min(match_.limit, rows_); wanted > 0 && !offers.empty();) {
      const int64_t position = offers.pop().position;
      const int64_t row = position / columns_;
      const int64_t column = position % columns_;
      if (column_of[row] < 0) {
        column_of[row] = column;
        row_of[column] = row;
        --wanted;
      } else if (!choices[column].empty()) {
        offers.push(choices[column].pop());
      }
    }
  }

  prim::Match match_;
  int64_t batch_;
  int64_t rows_;
  int64_t columns_;
  int tasks_;
};

void plan_match(const prim::Match& match, KernelPlan& plan) {
  Layout& scores = plan.inputs[0];
  scores = Layout::dense(in_compute_type(scores), {0, 2, 1});
  plan.kernel = make_floating_kernel<MatchKernel>(scores.dtype, match, scores.shape);
}

const Implement<prim::Match> match(plan_match);

}  // namespace
}  // namespace moxie::cpu

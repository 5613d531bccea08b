// The sorting kernel.
#include <bit>
#include <cmath>

#include "backend/cpu/typed.h"
#include "backend/indexing.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

constexpr int64_t kElementsPerTask = 2048;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// The position breaks ties, which makes any sorting algorithm stable.
struct Entry {
  uint64_t key;
  int64_t position;

  bool operator<(const Entry& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};

// Keys have the order of the numbers, with both zeros equal and every NaN last.
uint64_t key_of(int64_t number) { return static_cast<uint64_t>(number) ^ kSignBit; }

uint64_t key_of(double number) {
  if (std::isnan(number)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(number);
  return number < 0 ? ~bits : bits | kSignBit;
}

template <class T>
class SortKernel final : public Kernel {
 public:
  SortKernel(const Shape& data, int64_t kept, bool descending)
      : rows_(data[0]),
        length_(data[1]),
        kept_(kept),
        flip_(descending ? UINT64_MAX : 0),
        tasks_(task_count(rows_, ceil_div(kElementsPerTask, length_))) {}

  void run(const KernelArguments& arguments) const override {
    parallel_for(rows_, tasks_, [&](int64_t first, int64_t last, int task) {
      Entry* entries = reinterpret_cast<Entry*>(arguments.scratch) + task * length_;
      for (int64_t row = first; row < last; ++row) {
        const T* numbers = arguments.input<T>(0) + row * length_;
        for (int64_t i = 0; i < length_; ++i) entries[i] = {key_of(numbers[i]) ^ flip_, i};
        std::nth_element(entries, entries + kept_, entries + length_);
        std::sort(entries, entries + kept_);
        int64_t* positions = arguments.output<int64_t>() + row * kept_;
        for (int64_t i = 0; i < kept_; ++i) positions[i] = entries[i].position;
      }
    });
  }
  std::string name() const override { return "sort"; }
  int64_t scratch_bytes() const override {
    return checked_multiply(length_, tasks_ * int64_t{sizeof(Entry)});
  }

 private:
  int64_t rows_;
  int64_t length_;
  int64_t kept_;
  uint64_t flip_;
  int tasks_;
};

void plan_sort(const prim::Sort& sort, KernelPlan& plan) {
  const Layout& data = plan.inputs[0] = in_compute_type(plan.inputs[0]);
  plan.kernel = make_computing_kernel<SortKernel>(data.dtype, data.shape, plan.outputs[0].shape[1],
                                                  sort.descending);
}

const Implement<prim::Sort> sort(plan_sort);

}  // namespace
}  // namespace moxie::cpu

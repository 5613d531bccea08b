#include "executor/memory_plan.h"

#include <map>
#include <set>

#include "storage/buffer.h"

namespace moxie {
namespace {

// Hands out ranges of a block that grows as needed: the best fit, and free neighbours merge.
class Arena {
 public:
  int64_t take(int64_t bytes) {
    if (bytes == 0) return 0;
    bytes = aligned(bytes);
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      erase(offset);
      insert(offset + bytes, size - bytes);
      return offset;
    }
    int64_t offset = size_;
    if (!by_offset_.empty() && by_offset_.rbegin()->first + by_offset_.rbegin()->second == size_) {
      offset = by_offset_.rbegin()->first;
      erase(offset);
    }
    size_ = checked_add(offset, bytes);
    return offset;
  }

  void give_back(int64_t offset, int64_t bytes) {
    if (bytes == 0) return;
    bytes = aligned(bytes);
    if (by_offset_.contains(offset + bytes)) bytes += erase(offset + bytes);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += erase(offset);
      }
    }
    insert(offset, bytes);
  }

  int64_t size() const { return size_; }

 private:
  static int64_t aligned(int64_t bytes) {
    return checked_multiply(ceil_div(bytes, kBufferAlignment), kBufferAlignment);
  }

  void insert(int64_t offset, int64_t bytes) {
    if (bytes == 0) return;
    by_offset_[offset] = bytes;
    by_size_.emplace(bytes, offset);
  }

  int64_t erase(int64_t offset) {
    const int64_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t size_ = 0;
};

}  // namespace

MemoryPlan plan_memory(const Schedule& schedule) {
  const auto& [buffers, calls, host_slots] = schedule;
  std::vector<const Schedule::Call*> last_use(buffers.size());
  for (const Schedule::Call& call : calls) {
    for (const auto* operands : {&call.inputs, &call.outputs}) {
      for (const Schedule::Operand& operand : *operands) last_use[operand.buffer] = &call;
    }
  }

  MemoryPlan plan{std::vector<int64_t>(buffers.size())};
  Arena arena;
  std::vector<bool> holds_range(buffers.size());
  const auto dies_at = [&](int buffer, const Schedule::Call& call) {
    return holds_range[buffer] && last_use[buffer] == &call;
  };
  const auto place_output = [&](const Schedule::Call& call, int output) {
    const int64_t bytes = buffers[call.outputs[output].buffer].bytes;
    for (const auto& [input, offset] : call.inputs) {
      if (dies_at(input, call) && buffers[input].bytes == bytes &&
          Schedule::may_overwrite(call, output, input)) {
        holds_range[input] = false;
        return plan.buffer_offsets[input];
      }
    }
    return arena.take(bytes);
  };

  for (const Schedule::Call& call : calls) {
    for (int output = 0; output < std::ssize(call.outputs); ++output) {
      const int buffer = call.outputs[output].buffer;
      if (buffers[buffer].home != Schedule::Home::kFrame) continue;
      plan.buffer_offsets[buffer] = place_output(call, output);
      holds_range[buffer] = true;
    }
    const int64_t scratch = call.kernel ? call.kernel->scratch_bytes() : 0;
    arena.give_back(plan.scratch_offsets.emplace_back(arena.take(scratch)), scratch);
    for (const auto* operands : {&call.inputs, &call.outputs}) {
      for (const auto& [buffer, offset] : *operands) {
        if (!dies_at(buffer, call)) continue;
        arena.give_back(plan.buffer_offsets[buffer], buffers[buffer].bytes);
        holds_range[buffer] = false;
      }
    }
  }
  plan.bytes = arena.size();
  return plan;
}

}  // namespace moxie

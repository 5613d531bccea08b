#include "executor/routine.h"

#include <chrono>

#include "base/profile.h"
#include "executor/memory_plan.h"

namespace moxie {

Routine::Routine(Schedule schedule, int slot_count) {
  const MemoryPlan memory = plan_memory(schedule);
  frame_bytes_ = memory.bytes;
  const auto address_of = [&](const Schedule::Operand& operand) -> Address {
    const Schedule::Buffer& buffer = schedule.buffers[operand.buffer];
    switch (buffer.home) {
      case Schedule::Home::kFrame:
        return {kFrameBase, memory.buffer_offsets[operand.buffer] + operand.offset};
      case Schedule::Home::kRandomKey:
        return {kRandomKeyBase, operand.offset};
      case Schedule::Home::kSlot:
        return {kFirstSlotBase + buffer.index, operand.offset};
      case Schedule::Home::kPrepared:
        break;
    }
    return {kFirstSlotBase + slot_count + buffer.index, operand.offset};
  };
  for (std::vector<Stage>& stages : phases_) stages.emplace_back();
  for (size_t i = 0; i < schedule.calls.size(); ++i) {
    Schedule::Call& call = schedule.calls[i];
    std::vector<Stage>& stages = phases_[static_cast<int>(call.phase)];
    if (call.callback) {
      stages.back().callback = call.callback;
      stages.emplace_back();
      continue;
    }
    std::vector<Address> operands;
    for (const auto& input : call.inputs) operands.push_back(address_of(input));
    for (const auto& output : call.outputs) operands.push_back(address_of(output));
    max_operands_ = std::max(max_operands_, operands.size());
    stages.back().calls.push_back({std::move(call.kernel), std::move(operands), call.inputs.size(),
                                   memory.scratch_offsets[i], std::move(call.label), call.flops});
  }
}

void Routine::run(Phase phase, size_t stage, std::span<std::byte* const> bases,
                  std::span<std::byte*> operands) const {
  using Clock = std::chrono::steady_clock;
  ProfileSink* const profile = profile_sink();
  for (const Call& call : phases_[static_cast<int>(phase)][stage].calls) {
    std::byte** operand = operands.data();
    for (const auto& [base, offset] : call.operands) *operand++ = bases[base] + offset;
    const Clock::time_point start = profile ? Clock::now() : Clock::time_point();
    call.kernel->run({operands.data(), operands.data() + call.input_count,
                      bases[kFrameBase] + call.scratch_offset});
    if (profile) {
      const std::chrono::duration<double> elapsed = Clock::now() - start;
      profile->record({call.label, call.kernel->name(), elapsed.count(), call.flops});
    }
  }
}

std::string Routine::describe() const {
  std::string text;
  for (const std::vector<Stage>& stages : phases_) {
    for (const auto& [calls, callback] : stages) {
      for (const Call& call : calls)
        text += fmt::format("{}: {}\n", call.label, call.kernel->name());
      if (callback) text += callback->call->describe() + "\n";
    }
  }
  return text;
}

}  // namespace moxie

#include "executor/routine.h"

#include <chrono>

#include "base/accelerator.h"
#include "base/profile.h"
#include "executor/memory_plan.h"

namespace moxie {
namespace {

constexpr size_t kFewestReplayedCalls = 4;

}  // namespace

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
    if (call.kernel->waits_for_device()) stages.back().replays = nullptr;
    std::vector<Address> operands;
    for (const auto& input : call.inputs) operands.push_back(address_of(input));
    for (const auto& output : call.outputs) operands.push_back(address_of(output));
    max_operands_ = std::max(max_operands_, operands.size());
    stages.back().calls.push_back({std::move(call.kernel), std::move(operands), call.inputs.size(),
                                   memory.scratch_offsets[i], std::move(call.label), call.flops});
  }
}

void Routine::launch(const Call& call, std::span<std::byte* const> bases,
                     std::span<std::byte*> operands) {
  std::byte** operand = operands.data();
  for (const auto& [base, offset] : call.operands) *operand++ = bases[base] + offset;
  call.kernel->run({operands.data(), operands.data() + call.input_count,
                    bases[kFrameBase] + call.scratch_offset});
}

void Routine::run(const Device& device, Phase phase, size_t stage,
                  std::span<std::byte* const> bases, std::span<std::byte*> operands) const {
  const Stage& part = phases_[static_cast<int>(phase)][stage];
  Accelerator* const accelerator = device.is_host() ? nullptr : &accelerator_of(device);
  if (ProfileSink* const profile = profile_sink()) {
    const auto time_when_idle = [accelerator] {
      if (accelerator) accelerator->wait();
      return std::chrono::steady_clock::now();
    };
    for (const Call& call : part.calls) {
      const auto start = time_when_idle();
      launch(call, bases, operands);
      const std::chrono::duration<double> elapsed = time_when_idle() - start;
      profile->record({call.label, call.kernel->name(), elapsed.count(), call.flops});
    }
    return;
  }
  const auto launch_all = [&] {
    for (const Call& call : part.calls) launch(call, bases, operands);
  };
  const bool replays = accelerator && part.replays && part.calls.size() >= kFewestReplayedCalls;
  replays ? part.replays->run(*accelerator, bases, launch_all) : launch_all();
}

std::string Routine::describe() const {
  std::string text;
  for (const std::vector<Stage>& stages : phases_) {
    for (const auto& [calls, callback, replays] : stages) {
      for (const Call& call : calls)
        text += fmt::format("{}: {}\n", call.label, call.kernel->name());
      if (callback) text += callback->call->describe() + "\n";
    }
  }
  return text;
}

}  // namespace moxie

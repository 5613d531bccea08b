#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "executor/replays.h"
#include "executor/schedule.h"

namespace moxie {

// A schedule in its final form: a flat list of kernels whose operands are offsets from a few base
// addresses. Running it parses nothing, looks nothing up and allocates nothing.
class Routine {
 public:
  // Where each base address is in the table that `run` is given.
  static constexpr int kFrameBase = 0;
  static constexpr int kRandomKeyBase = 1;
  static constexpr int kFirstSlotBase = 2;  // the slots, and after them the prepared buffers

  Routine(Schedule schedule, int slot_count);

  int64_t frame_bytes() const { return frame_bytes_; }
  // The room that `run` needs in `operands`.
  size_t max_operands() const { return max_operands_; }

  // A phase has one stage more than it has callbacks. This is the one after a stage, or null.
  const Schedule::Callback* callback_after(Phase phase, size_t stage) const {
    return phases_[static_cast<int>(phase)][stage].callback.get();
  }
  void run(const Device& device, Phase phase, size_t stage, std::span<std::byte* const> bases,
           std::span<std::byte*> operands) const;

  // One line for each kernel.
  std::string describe() const;

 private:
  struct Address {
    int base;
    int64_t offset;
  };
  struct Call {
    KernelPtr kernel;
    std::vector<Address> operands;
    size_t input_count;
    int64_t scratch_offset;
    std::string label;
    double flops;
  };

  struct Stage {
    std::vector<Call> calls;
    std::shared_ptr<const Schedule::Callback> callback;
    std::unique_ptr<Replays> replays = std::make_unique<Replays>();  // null if it cannot have any
  };

  static void launch(const Call& call, std::span<std::byte* const> bases,
                     std::span<std::byte*> operands);

  std::array<std::vector<Stage>, 2> phases_;
  int64_t frame_bytes_ = 0;
  size_t max_operands_ = 0;
};

}  // namespace moxie

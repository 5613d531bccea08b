// Program: the one compiled form, behind executors, predictors and modules.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/philox.h"
#include "executor/prologue.h"

namespace moxie {

// Immutable, so any number of threads may run one at once, each in a Frame of its own.
class Program {
 public:
  // Optimizes the trace, picks layouts and kernels, and plans memory.
  Program(Trace trace, const Device& device);

  // Whether a phase needs an array for the slot.
  bool reads(int slot, Phase phase) const;
  // The key for one run. Running again with the same key repeats its random numbers.
  RandomKey draw_random_key() const;
  std::string describe() const;

 private:
  friend class Frame;
  struct SlotUse {
    std::vector<int> read;  // sorted
    std::vector<int> written;
  };

  Device device_;
  int64_t random_streams_ = 0;
  // Numbered in the graph's order, so alike in all its Programs. The monitor's is 0.
  std::map<const HostCall::Site*, size_t> host_sites_{{nullptr, 0}};
  std::vector<TensorType> host_slots_;
  bool calls_host_ = false;
  std::vector<Recipe> recipes_;
  std::array<SlotUse, 2> uses_;  // of each phase
  std::optional<Routine> routine_;
};

// What host calls keep for one executor, whichever of its Programs they are in.
using HostSites = std::map<size_t, HostCall::Site>;

// A Program's arrays, and the memory for its activations and scratch space. That memory is taken
// from the device's pool when a run starts and goes back when it ends, so idle frames cost little.
class Frame : public engine::Variable {
 public:
  // Slots that the Program does not use may be none. `sites` must last while the frame is run.
  Frame(std::shared_ptr<const Program> program, std::vector<Array> slots, HostSites& sites);

  const Program& program() const { return *program_; }
  const Array& slot(int index) const { return slots_[index]; }
  // Holding these keeps the packed weights for a later Frame.
  const std::vector<std::shared_ptr<Prepared>>& prepared() const { return prepared_; }

  // These queue work; but if the Program calls the host they do it, and throw its failure.
  // `backward` must follow a `forward` that kept its activations, and uses them up.
  void forward(RandomKey key, bool keep_activations);
  void backward();

 private:
  struct Variables {
    std::vector<engine::Variable*> reads;
    std::vector<engine::Variable*> writes;
  };

  template <class Start>
  void submit(Phase phase, bool keep_memory, const Start& start);
  void execute(Phase phase, size_t stage);
  void call_host(const Schedule::Callback& callback);

  std::shared_ptr<const Program> program_;
  std::vector<Array> slots_;
  HostSites& sites_;
  std::vector<std::shared_ptr<Prepared>> prepared_;
  std::array<Variables, 2> variables_;  // of each phase

  // Only engine work that writes this frame touches these.
  std::vector<std::unique_ptr<Prepared>> unshared_;  // for weights behind an escaped pointer
  std::vector<std::byte*> bases_;
  std::vector<std::byte*> operands_;
  Buffer memory_;
};

}  // namespace moxie

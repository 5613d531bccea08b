#pragma once

#include "autograd/tape.h"
#include "executor/network.h"

namespace moxie::autograd {

// A symbol that is called like an operator, and compiled for each set of shapes that it meets. Any
// number of threads may call one, and each recorded call keeps its own activations.
class CachedOp {
 public:
  // Takes a snapshot of the symbol.
  explicit CachedOp(const Symbol& symbol);

  // Inputs are the symbol's variables in order, auxiliary states included. `outputs` is empty, or
  // has a destination for each output.
  void invoke(std::span<const Tracked> inputs, std::vector<Tracked>& outputs);
  // Applies to the calls that start afterwards.
  void set_monitor(Monitor monitor);

 private:
  std::vector<Tracked> run_compiled(std::span<const Tracked> inputs, bool records);
  Monitor monitor();
  std::shared_ptr<Network> network_on(const Device& device);

  Graph graph_;
  std::vector<size_t> argument_inputs_;  // the input that each argument is
  std::vector<size_t> state_inputs_;

  bool is_compiled_ = true;  // for dense arrays

  std::mutex mutex_;
  Monitor monitor_;
  std::vector<std::shared_ptr<Network>> networks_;         // one for each device
  std::vector<std::shared_ptr<Prepared>> packed_weights_;  // of the last inference
};

}  // namespace moxie::autograd

#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "executor/executor.h"
#include "executor/program.h"

namespace moxie {

// A graph, and a bounded cache of the Programs that have been compiled from it.
//
// The slots of those Programs are, in order: arguments, auxiliary states and outputs; then, if it
// differentiates, a gradient for each argument or the update's state, the head gradients, and the
// loss scale if the request has one.
class Network {
 public:
  struct Request {
    std::vector<TensorType> variables;  // arguments, then auxiliary states
    bool is_training = false;
    // For each argument; empty for a Program without a backward phase.
    std::vector<GradientRequest> gradients;
    bool scales_loss = false;  // for `gradients`; an update has its own
    std::shared_ptr<const Update> update;
    DType precision = DType::kFloat32;
    Monitor::Scope monitored = Monitor::Scope::kNothing;
    int threads = 0;  // kernels divide their work when they are created

    bool operator==(const Request&) const = default;
  };

  Network(const Symbol& symbol, const Device& device);

  const Graph& graph() const { return graph_; }
  const Device& device() const { return device_; }

  // Whether it has no Programs, even for dense arrays.
  bool needs_interpreter() const { return needs_interpreter_; }

  // The type of every entry, given those of the arguments and then the auxiliary states.
  using Types = std::shared_ptr<const std::vector<TensorType>>;
  Types infer(const std::vector<TensorType>& variables);

  // `types` has the type of every entry, and must follow from the request's variables.
  std::shared_ptr<const Program> program(const Request& request,
                                         const std::vector<TensorType>& types);

 private:
  Graph graph_;
  Device device_;
  bool needs_interpreter_;
  std::mutex mutex_;
  // Most recent first.
  std::list<std::pair<std::vector<TensorType>, Types>> inferences_;
  std::list<std::pair<Request, std::shared_ptr<const Program>>> programs_;
};

}  // namespace moxie

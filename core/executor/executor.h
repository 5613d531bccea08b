// A symbol bound to arrays.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "base/philox.h"
#include "executor/monitor.h"
#include "graph/graph.h"
#include "ops/value.h"

namespace moxie {

class Network;
class Prepared;

// The numbers are MXNet's; its 2 (write in place) means kWrite.
enum class GradientRequest : int { kNone = 0, kWrite = 1, kAdd = 3 };

// In the order of Graph::arguments and Graph::auxiliary_states.
struct Bindings {
  std::vector<Array> arguments;
  std::vector<Array> auxiliary_states;
  // For each argument, or empty for no gradients at all. A gradient that is none is not computed.
  std::vector<Array> gradients;
  std::vector<GradientRequest> requests;
  // For each output, or empty for the executor's own device.
  std::vector<Device> output_devices;
  // For each output, or empty: an array whose memory it takes if that is large enough.
  std::vector<Array> spare_outputs;
  // float16 or bfloat16 for mixed precision. The arrays themselves keep their dtypes.
  DType precision = DType::kFloat32;
  // None, or a float32 scalar: gradients are so many times as large until they are written.
  Array loss_scale;
};

// What a whole training step does after the backward pass.
struct Update {
  // The arguments whose gradients are needed. Those gradients never leave the Program.
  std::vector<size_t> trained;
  // Further arrays that the rule reads or changes: momenta, and the learning rate, which must be an
  // array so that changing it does not compile anything.
  std::vector<Array> state;
  // Assigns new Values to weights and state. The first two lists are in the order of `trained`.
  std::function<void(Values& weights, const Values& gradients, Values& state)> rule;
  // The position in `state` of what serves as Bindings::loss_scale, which the rule may change.
  std::optional<size_t> loss_scale;
};

// Calls on one Executor are serialized; different ones run concurrently, even on shared weights.
// Nothing is compiled until it is first needed. With sparse arrays, or with work that depends on
// the data, nothing is: the graph is run node by node, in float32 whatever the precision.
class Executor {
 public:
  // Takes a snapshot of the symbol. Throws if the arrays do not fit it.
  Executor(const Symbol& symbol, const Device& device, Bindings bindings);
  // The same graph on other arrays, which may have other shapes. The two share compiled Programs.
  Executor(const Executor& sibling, Bindings bindings);
  Executor(std::shared_ptr<Network> network, Bindings bindings);
  ~Executor();

  const Graph& graph() const;
  const Device& device() const;
  const Bindings& bindings() const;
  // The same arrays for the Executor's whole life; but one whose shape depends on the data is empty
  // at first, and replaced by each forward pass. The second is for when another thread may run one.
  const std::vector<Array>& outputs() const;
  std::vector<Array> latest_outputs() const;

  // Holding these lets a later Executor on the same weights skip packing them.
  std::vector<std::shared_ptr<Prepared>> packed_weights() const;

  // Applies from the next forward pass on, which then keeps every array that it shows.
  void set_monitor(Monitor monitor);
  // What the last forward pass drew its random numbers from.
  RandomKey last_random_key() const;

  // These queue work; a failure in it surfaces when a result is waited for. With a monitor or a
  // custom operator they do the work at once.
  void forward(bool is_training);
  // Follows any forward, and may be repeated. `head_gradients` is empty or has one array for each
  // output; loss heads need none. Batch norms update their moving statistics here.
  void backward(std::span<const Array> head_gradients = {});
  // Forward, backward and update as one Program, which is compiled once for each `update` object.
  // Only for a graph that is compiled.
  void step(const std::shared_ptr<const Update>& update);

  // The kernels, one to a line, and their memory. They are those of training if gradients are bound
  // and the last pass was no inference.
  std::string describe();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace moxie

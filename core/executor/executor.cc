#include "executor/executor.h"

#include <mutex>
#include <thread>

#include "base/settings.h"
#include "base/text.h"
#include "executor/interpretation.h"
#include "executor/network.h"
#include "graph/storage_inference.h"

namespace moxie {

class Executor::State {
 public:
  State(std::shared_ptr<Network> shared, Bindings arrays)
      : network(std::move(shared)), bindings(std::move(arrays)) {
    const Graph& graph = network->graph();
    const auto bind = [&](const std::vector<const Node*>& variables,
                          const std::vector<Array>& given, std::string_view what) {
      MOXIE_REQUIRE(given.size() == variables.size(), "expected {} {}, found {}", variables.size(),
                    what, given.size());
      for (size_t i = 0; i < given.size(); ++i) {
        MOXIE_REQUIRE(!given[i].is_none(), "{}: expected an array, found one without a shape",
                      variables[i]->describe());
        common_slots_.push_back(given[i]);
        variable_types_.push_back(given[i].type());
      }
    };
    bind(graph.arguments(), bindings.arguments, "arguments");
    bind(graph.auxiliary_states(), bindings.auxiliary_states, "auxiliary states");
    types_ = network->infer(variable_types_);
    check_gradients();
    is_interpreted_ = network->needs_interpreter() ||
                      std::ranges::any_of(common_slots_, &Array::is_sparse) ||
                      std::ranges::any_of(bindings.gradients, &Array::is_sparse);
    const StorageTypes storage = is_interpreted_ ? storage_of_entries() : StorageTypes();
    for (const Entry& output : graph.symbol().outputs()) {
      const size_t entry = graph.entry_id(output);
      outputs.push_back(make_output(outputs.size(), (*types_)[entry],
                                    is_interpreted_ ? storage[entry] : StorageType::kDense));
      common_slots_.push_back(outputs.back());
    }
  }

  std::vector<std::shared_ptr<Prepared>> packed_weights() const {
    return forward_only_[false] ? forward_only_[false]->prepared() : inherited;
  }

  void forward(bool is_training) {
    if (is_interpreted_) return interpret(is_training);
    const bool keeps = is_training && !requests_.empty();
    Frame& frame = keeps ? with_backward(true) : forward_only(is_training);
    last_ = LastForward{is_training, frame.program().draw_random_key(), keeps};
    frame.forward(last_->key, keeps);
  }

  void backward(std::span<const Array> head_gradients) {
    MOXIE_REQUIRE(last_ || pass_, "expected a forward pass before the backward pass");
    MOXIE_REQUIRE(head_gradients.size() <= outputs.size(),
                  "expected a head gradient for each of the {} outputs, found {}", outputs.size(),
                  head_gradients.size());
    if (requests_.empty()) return;
    if (pass_) return pass_->backward(head_gradients);
    Frame& frame = with_backward(last_->is_training);
    const int first_head = common_slots_.size() + requests_.size();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!frame.program().reads(first_head + i, Phase::kBackward)) continue;
      MOXIE_REQUIRE(i < head_gradients.size() && !head_gradients[i].is_none(),
                    "output {} is not a loss, so the backward pass needs its head gradient",
                    name_of_output(i));
      in_context([&] { return "head gradient of " + name_of_output(i); },
                 [&] { frame.slot(first_head + i).copy_from(head_gradients[i]); });
    }
    // The backward pass reuses the activations' memory as it goes, so a second one, like one after
    // an inference, computes them again.
    if (!std::exchange(last_->has_activations, false)) frame.forward(last_->key, true);
    frame.backward();
  }

  void step(const std::shared_ptr<const Update>& update) {
    MOXIE_REQUIRE(!is_interpreted_, "expected a graph that can be compiled, to fuse its step");
    if (update != update_) {
      const auto program = compile({.is_training = true, .update = update});
      std::vector<Array> slots = common_slots_;
      slots.insert(slots.end(), update->state.begin(), update->state.end());
      for (size_t i = 0; i < outputs.size(); ++i) {
        MOXIE_REQUIRE(!program->reads(slots.size(), Phase::kForward),
                      "output {} is not a loss, so it cannot be trained; end it with a loss "
                      "operator, or with BlockGrad",
                      name_of_output(i));
        slots.emplace_back();
      }
      step_ = std::make_shared<Frame>(program, std::move(slots), sites_);
      update_ = update;
    }
    last_.reset();
    step_->forward(step_->program().draw_random_key(), false);
  }

  void set_monitor(Monitor monitor) {
    if (std::exchange(monitored_, monitor.scope) != monitor.scope) {
      forward_only_ = with_backward_ = {};
      update_ = nullptr;
      if (last_) last_->has_activations = false;
    }
    sites_[0] = std::make_shared<Monitor>(std::move(monitor));
  }

  RandomKey last_random_key() const { return last_ ? last_->key : RandomKey{}; }

  // Before the first pass, this picks the Program that is going to be compiled anyway.
  std::string describe() {
    if (is_interpreted_) return "Run node by node\nTotal 0 MB allocated\nNothing is kept\n";
    const bool trains = !requests_.empty() && (!last_ || last_->is_training);
    return (trains ? with_backward(true) : forward_only(false)).program().describe();
  }

  // Callbacks run while this is held, so it must notice one that comes back for the same executor.
  class Turn {
   public:
    explicit Turn(State& state) : state_(state) {
      MOXIE_REQUIRE(state.user_ != std::this_thread::get_id(),
                    "an executor cannot be used from inside its own callbacks");
      state.mutex_.lock();
      state.user_ = std::this_thread::get_id();
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      state_.user_ = std::thread::id();
      state_.mutex_.unlock();
    }
    State* operator->() const { return &state_; }

   private:
    State& state_;
  };

  const std::shared_ptr<Network> network;
  const Bindings bindings;
  std::vector<Array> outputs;
  std::mutex outputs_mutex;  // apart, since a monitor may ask for them
  // A sibling's packed weights, kept in case it is freed before this one first runs.
  std::vector<std::shared_ptr<Prepared>> inherited;

 private:
  struct LastForward {
    bool is_training;
    RandomKey key;
    bool has_activations;
  };

  StorageTypes storage_of_entries() const {
    const Graph& graph = network->graph();
    StorageTypes known(graph.entry_count(), StorageType::kUndefined);
    auto bound = common_slots_.begin();
    for (const auto* variables : {&graph.arguments(), &graph.auxiliary_states()}) {
      for (const Node* node : *variables) known[graph.entry_id(*node)] = bound++->storage_type();
    }
    return infer_storage(graph, std::move(known));
  }

  Array make_output(size_t i, const TensorType& type, StorageType storage) const {
    const Device& device =
        bindings.output_devices.empty() ? network->device() : bindings.output_devices[i];
    if (!type.shape.is_complete()) return Array({{0}, type.dtype}, device);
    const Array spare = bindings.spare_outputs.empty() ? Array() : bindings.spare_outputs[i];
    if (!is_interpreted_ && spare.storage_type() == StorageType::kDense &&
        spare.dtype() == type.dtype && spare.shape().count() >= type.shape.count()) {
      return spare.reshaped(type.shape);
    }
    return zeros_stored_as(storage, type, device);
  }

  void interpret(bool is_training) {
    const auto monitor = std::static_pointer_cast<Monitor>(sites_[0]);
    pass_ = nullptr;
    pass_ = Interpretation::run(network->graph(), network->device(), *types_, bindings, requests_,
                                is_training, monitor ? *monitor : Monitor());
    const Graph& graph = network->graph();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if ((*types_)[graph.entry_id(graph.symbol().outputs()[i])].shape.is_complete()) {
        outputs[i].copy_from(pass_->output(i));
        continue;
      }
      Array copy = pass_->output(i).clone(outputs[i].device());
      const std::lock_guard lock(outputs_mutex);
      std::swap(outputs[i], copy);
    }
  }

  void check_gradients() {
    const std::vector<Array>& arguments = bindings.arguments;
    const std::vector<Array>& gradients = bindings.gradients;
    const std::vector<GradientRequest>& requests = bindings.requests;
    if (gradients.empty() && requests.empty()) return;
    MOXIE_REQUIRE(gradients.size() == arguments.size() && requests.size() == arguments.size(),
                  "expected a gradient and a request for each of the {} arguments, found {} and {}",
                  arguments.size(), gradients.size(), requests.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      requests_.push_back(gradients[i].is_none() ? GradientRequest::kNone : requests[i]);
      MOXIE_REQUIRE(
          requests_[i] == GradientRequest::kNone || gradients[i].type() == arguments[i].type(),
          "{}: expected a gradient array of {}, found {}",
          network->graph().arguments()[i]->describe(), arguments[i].type(), gradients[i].type());
    }
    if (std::ranges::count(requests_, GradientRequest::kNone) == std::ssize(requests_))
      requests_.clear();
  }

  std::string name_of_output(size_t i) const {
    return quoted(output_name(network->graph().symbol().outputs()[i]));
  }

  std::shared_ptr<const Program> compile(Network::Request request) const {
    request.variables = variable_types_;
    request.monitored = monitored_;
    request.precision = bindings.precision;
    request.threads = thread_count();
    return network->program(request, *types_);
  }

  Frame& forward_only(bool is_training) {
    std::shared_ptr<Frame>& frame = forward_only_[is_training];
    if (!frame) {
      frame = std::make_shared<Frame>(compile({.is_training = is_training}), common_slots_, sites_);
      if (!is_training) inherited.clear();
    }
    return *frame;
  }

  Frame& with_backward(bool is_training) {
    std::shared_ptr<Frame>& frame = with_backward_[is_training];
    if (frame) return *frame;
    const auto program = compile({.is_training = is_training,
                                  .gradients = requests_,
                                  .scales_loss = !bindings.loss_scale.is_none()});
    std::vector<Array> slots = common_slots_;
    slots.insert(slots.end(), bindings.gradients.begin(), bindings.gradients.end());
    for (const Array& output : outputs) {
      const bool is_used = program->reads(slots.size(), Phase::kBackward);
      slots.push_back(is_used ? Array(output.type(), network->device()) : Array());
    }
    if (!bindings.loss_scale.is_none()) slots.push_back(bindings.loss_scale);
    frame = std::make_shared<Frame>(program, std::move(slots), sites_);
    return *frame;
  }

  std::mutex mutex_;
  std::atomic<std::thread::id> user_;
  Monitor::Scope monitored_ = Monitor::Scope::kNothing;
  HostSites sites_;

  Network::Types types_;  // of every entry
  std::vector<TensorType> variable_types_;
  std::vector<GradientRequest> requests_;  // empty if no gradient is wanted
  std::vector<Array> common_slots_;        // the slots that every Program starts with

  std::array<std::shared_ptr<Frame>, 2> forward_only_;  // by whether it is for training
  std::array<std::shared_ptr<Frame>, 2> with_backward_;
  std::shared_ptr<Frame> step_;
  std::shared_ptr<const Update> update_;  // the one that step_ applies
  std::optional<LastForward> last_;

  bool is_interpreted_ = false;
  std::unique_ptr<Interpretation> pass_;
};

Executor::Executor(std::shared_ptr<Network> network, Bindings bindings)
    : state_(std::make_unique<State>(std::move(network), std::move(bindings))) {}

Executor::Executor(const Symbol& symbol, const Device& device, Bindings bindings)
    : Executor(std::make_shared<Network>(symbol, device), std::move(bindings)) {}

Executor::Executor(const Executor& sibling, Bindings bindings)
    : Executor(sibling.state_->network, std::move(bindings)) {
  state_->inherited = sibling.packed_weights();
}

Executor::~Executor() = default;

const Graph& Executor::graph() const { return state_->network->graph(); }

const Device& Executor::device() const { return state_->network->device(); }

const Bindings& Executor::bindings() const { return state_->bindings; }

const std::vector<Array>& Executor::outputs() const { return state_->outputs; }

std::vector<Array> Executor::latest_outputs() const {
  const std::lock_guard lock(state_->outputs_mutex);
  return state_->outputs;
}

std::vector<std::shared_ptr<Prepared>> Executor::packed_weights() const {
  return State::Turn(*state_)->packed_weights();
}

void Executor::set_monitor(Monitor monitor) {
  State::Turn(*state_)->set_monitor(std::move(monitor));
}

RandomKey Executor::last_random_key() const { return State::Turn(*state_)->last_random_key(); }

void Executor::forward(bool is_training) { State::Turn(*state_)->forward(is_training); }

void Executor::backward(std::span<const Array> head_gradients) {
  State::Turn(*state_)->backward(head_gradients);
}

void Executor::step(const std::shared_ptr<const Update>& update) {
  State::Turn(*state_)->step(update);
}

std::string Executor::describe() { return State::Turn(*state_)->describe(); }

}  // namespace moxie

#include "train/module.h"

#include "base/text.h"
#include "train/conversion.h"

namespace moxie {
namespace {

// Enough for training, validation and their last batches. One that was dropped is quickly made
// again, since executors share their compiled Programs.
constexpr size_t kMostRunners = 8;

std::vector<size_t> input_positions(const Graph& graph, const ModuleOptions& options) {
  graph.require_composed();
  MOXIE_REQUIRE(!options.data_names.empty(), ErrorKind::kValue,
                "expected at least one data name, found none");
  std::vector<size_t> positions;
  const auto add = [&](const std::string& name, std::string_view what) {
    const size_t position = position_of(graph.arguments(), name, what);
    MOXIE_REQUIRE(std::ranges::find(positions, position) == positions.end(), ErrorKind::kValue,
                  "expected each input to be named once, found {} twice", quoted(name));
    positions.push_back(position);
  };
  for (const std::string& name : options.data_names) add(name, "data name");
  for (const std::string& name : options.label_names) add(name, "label name");
  return positions;
}

bool is_loss(const NodePtr& node) { return !node->is_variable() && node->op->is_loss_head(); }

// A loss head needs its label only for the gradient.
bool outputs_depend_on(const Graph& graph, const std::vector<std::string>& label_names) {
  const auto is_label = [&](const Entry& entry) {
    return entry.node->is_variable() &&
           std::ranges::find(label_names, entry.node->name) != label_names.end();
  };
  return std::ranges::any_of(graph.symbol().outputs(), is_label) ||
         std::ranges::any_of(graph.nodes(), [&](const NodePtr& node) {
           return !is_loss(node) && std::ranges::any_of(node->inputs, is_label);
         });
}

}  // namespace

Module::Module(Symbol symbol, const ModuleOptions& options)
    : graph_(std::move(symbol)),
      device_(options.device),
      data_count_(options.data_names.size()),
      inputs_(input_positions(graph_, options)),
      inference_reads_labels_(outputs_depend_on(graph_, options.label_names)),
      input_dtypes_(inputs_.size(), DType::kUnknown),
      parameters_(graph_, device_, inputs_, options.fixed_names) {
  require_available(device_);
}

std::vector<TensorType> Module::infer(const std::vector<TensorType>& inputs) const {
  std::vector<Shape> shapes(graph_.entry_count(), Shape::unknown());
  std::vector<DType> dtypes(graph_.entry_count(), DType::kUnknown);
  for (size_t i = 0; i < inputs.size(); ++i) {
    shapes[graph_.entry_id(input(i))] = inputs[i].shape;
    dtypes[graph_.entry_id(input(i))] = inputs[i].dtype;
  }
  return parameters_.infer(std::move(shapes), std::move(dtypes));
}

void Module::settle(const std::vector<TensorType>& types) {
  parameters_.settle(types);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    input_dtypes_[i] = types[graph_.entry_id(input(i))].dtype;
  }
}

void Module::bind(std::span<const InputType> inputs) {
  const std::lock_guard lock(mutex_);
  std::vector<const Node*> variables;
  variables.reserve(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) variables.push_back(&input(i));
  std::vector<TensorType> known(inputs_.size(), {Shape::unknown(), DType::kUnknown});
  for (const auto& [name, type] : inputs) {
    known[position_of(variables, name, "data or label name")] = type;
  }
  settle(infer(known));
  runners_.clear();
  last_pass_.reset();
}

void Module::initialize(const Initializer& initializer) {
  const std::lock_guard lock(mutex_);
  parameters_.initialize(initializer);
}

void Module::set_parameters(const ArrayMap& values, Leniency leniency) {
  const std::lock_guard lock(mutex_);
  parameters_.assign(values, leniency);
}

Parameters Module::parameters() const {
  const std::lock_guard lock(mutex_);
  Parameters copies = parameters_.values();
  for (ArrayMap* arrays : {&copies.arguments, &copies.auxiliary_states}) {
    for (auto& [name, array] : *arrays) array = array.clone(Device{});
  }
  return copies;
}

void Module::set_optimizer(std::shared_ptr<const Optimizer> optimizer) {
  const std::lock_guard lock(mutex_);
  optimizer_ = std::move(optimizer);
  updater_.reset();
}

Updater& Module::updater() {
  MOXIE_REQUIRE(optimizer_, "expected a module with an optimizer, found one that has none yet");
  return updater_ ? *updater_ : updater_.emplace(optimizer_, parameters_.trained(), device_);
}

void Module::add_gradients(Bindings& bindings) {
  if (gradients_.empty()) {
    std::vector<Array> gradients(graph_.arguments().size());
    for (const Parameter* parameter : parameters_.trained()) {
      gradients[parameter->position] = Array(parameter->type, device_);
    }
    gradients_ = std::move(gradients);
  }
  bindings.gradients = gradients_;
  for (const Array& gradient : gradients_) {
    bindings.requests.push_back(gradient.is_none() ? GradientRequest::kNone
                                                   : GradientRequest::kWrite);
  }
}

std::unique_ptr<Executor> Module::make_executor(const std::vector<Shape>& shapes,
                                                bool has_gradients) {
  Bindings bindings = parameters_.bindings();
  std::vector<TensorType> known;
  known.reserve(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    known.push_back({i < shapes.size() ? shapes[i] : Shape::unknown(), input_dtypes_[i]});
  }
  const std::vector<TensorType> types = infer(known);
  settle(types);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    bindings.arguments[inputs_[i]] = Array::zeros(types[graph_.entry_id(input(i))], device_);
  }
  if (has_gradients) add_gradients(bindings);
  if (runners_.empty()) return std::make_unique<Executor>(symbol(), device_, std::move(bindings));
  return std::make_unique<Executor>(*runners_.front().executor, std::move(bindings));
}

Module::Runner& Module::find_runner(std::vector<Shape> shapes, bool has_gradients) {
  const auto found = std::ranges::find_if(runners_, [&](const Runner& runner) {
    return runner.has_gradients == has_gradients && runner.shapes == shapes;
  });
  if (found != runners_.end()) {
    runners_.splice(runners_.begin(), runners_, found);
  } else {
    auto executor = make_executor(shapes, has_gradients);
    runners_.push_front({std::move(shapes), has_gradients, std::move(executor)});
    if (runners_.size() > kMostRunners) runners_.pop_back();
  }
  return runners_.front();
}

Module::Runner& Module::load(std::span<const Array> data, std::span<const Array> labels,
                             Pass pass) {
  MOXIE_REQUIRE(data.size() == data_count_, ErrorKind::kValue,
                "expected {} data arrays in a batch, found {}", data_count_, data.size());
  std::vector<Array> batch(data.begin(), data.end());
  const size_t label_count = inputs_.size() - data_count_;
  const bool is_training = pass != Pass::kInference;
  if (label_count > 0 && (is_training || (inference_reads_labels_ && !labels.empty()))) {
    MOXIE_REQUIRE(labels.size() == label_count, ErrorKind::kValue,
                  "expected {} label arrays in a batch, found {}", label_count, labels.size());
    batch.insert(batch.end(), labels.begin(), labels.end());
  }
  std::vector<Shape> shapes;
  for (size_t i = 0; i < batch.size(); ++i) {
    const Shape& shape = shapes.emplace_back(batch[i].shape());
    MOXIE_REQUIRE(shape.has_rank() && !(is_training && shape.contains(0)), ErrorKind::kValue,
                  "input {}: expected an array with elements, found shape {}",
                  quoted(input(i).name), shape);
  }

  Runner& runner = find_runner(std::move(shapes), pass == Pass::kTraining);
  last_pass_.reset();
  const std::vector<Array>& arguments = runner.executor->bindings().arguments;
  for (size_t i = 0; i < batch.size(); ++i) {
    arguments[inputs_[i]].copy_from(as_dtype(batch[i], input_dtypes_[i]));
  }
  return runner;
}

std::vector<Array> Module::forward(std::span<const Array> data, std::span<const Array> labels,
                                   bool is_training) {
  const std::lock_guard lock(mutex_);
  const Pass pass = is_training ? Pass::kTraining : Pass::kInference;
  Executor& executor = *load(data, labels, pass).executor;
  executor.forward(is_training);
  last_pass_ = pass;
  return executor.outputs();
}

std::vector<Array> Module::step(std::span<const Array> data, std::span<const Array> labels) {
  const std::lock_guard lock(mutex_);
  const Runner& runner = load(data, labels, Pass::kFusedStep);
  updater().step(*runner.executor, runner.batch_size());
  last_pass_ = Pass::kFusedStep;
  gradient_batch_size_.reset();
  return runner.executor->outputs();
}

std::vector<Array> Module::outputs() const {
  const std::lock_guard lock(mutex_);
  MOXIE_REQUIRE(last_pass_, "expected a forward or a step before the outputs are asked for");
  return runners_.front().executor->outputs();
}

void Module::backward(std::span<const Array> output_gradients) {
  const std::lock_guard lock(mutex_);
  MOXIE_REQUIRE(last_pass_ == Pass::kTraining, "expected a training forward before backward");
  runners_.front().executor->backward(output_gradients);
  gradient_batch_size_ = runners_.front().batch_size();
}

void Module::update() {
  const std::lock_guard lock(mutex_);
  MOXIE_REQUIRE(gradient_batch_size_, "expected a backward before each update");
  Bindings bindings = parameters_.bindings();
  add_gradients(bindings);
  updater().apply(bindings, *gradient_batch_size_);
  gradient_batch_size_.reset();
}

}  // namespace moxie

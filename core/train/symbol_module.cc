#include "train/symbol_module.h"

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "graph/storage_inference.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "train/conversion.h"

namespace moxie {
namespace {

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

ModuleOptions checked(ModuleOptions options) {
  MOXIE_REQUIRE(!options.devices.empty(), ErrorKind::kValue,
                "expected at least one device, found none");
  for (const Device& device : options.devices) require_available(device);
  if (options.work_loads.empty()) options.work_loads.assign(options.devices.size(), 1);
  MOXIE_REQUIRE(options.work_loads.size() == options.devices.size(), ErrorKind::kValue,
                "expected a work load for each of {} devices, found {}", options.devices.size(),
                options.work_loads.size());
  const double greatest = std::ranges::max(options.work_loads);
  for (const double load : options.work_loads) {
    MOXIE_REQUIRE(load > 0 && std::isfinite(load), ErrorKind::kValue,
                  "expected finite work loads above 0, found {}", load);
  }
  for (double& load : options.work_loads) load /= greatest;  // so that their sum is finite too
  return options;
}

// Where each device's rows end. The first device, which holds the parameters, always has some.
std::vector<int64_t> divide_rows(int64_t rows, const std::vector<double>& loads) {
  const double total = std::accumulate(loads.begin(), loads.end(), 0.0);
  std::vector<int64_t> ends;
  double so_far = 0;
  for (const double load : loads) {
    so_far += load;
    ends.push_back(std::clamp<int64_t>(std::llround(rows * (so_far / total)), 1, rows));
  }
  return ends;
}

// Replaces the first array by the result of elementwise code on them all.
void combine_into_first(std::vector<Array> arrays, FunctionRef<Value(const Values&)> body) {
  const Device device = arrays[0].device();
  for (Array& array : arrays) {
    if (array.device() != device) array = array.clone(device);
  }
  move_into(arrays[0], evaluate_eagerly(device, arrays, [&](const Values& in) {
              return fuse([&] { return Values{body(in)}; });
            })[0]);
}

}  // namespace

SymbolModule::SymbolModule(Symbol symbol, ModuleOptions options, std::shared_ptr<WeightStore> store)
    : graph_(std::move(symbol)),
      options_(checked(std::move(options))),
      inputs_(input_positions(graph_, options_)),
      inference_reads_labels_(outputs_depend_on(graph_, options_.label_names)),
      parameters_(graph_,
                  store ? std::move(store) : std::make_shared<WeightStore>(options_.devices[0]),
                  inputs_, options_.fixed_names),
      input_dtypes_(inputs_.size(), DType::kUnknown) {
  MOXIE_REQUIRE(parameters_.store()->device == options_.devices[0], ErrorKind::kValue,
                "expected the first device to be {}, which holds the shared parameters, found {}",
                parameters_.store()->device, options_.devices[0]);
  for (const Device& device : options_.devices) replicas_.emplace_back(device, !replicas_.empty());
  const auto held = parameters_.lock();
  can_fuse_ = !needs_interpreter(graph_) && gradient_storage({}).empty();
  if (WeightStore& own = *parameters_.store();
      options_.precision == DType::kFloat16 && !own.loss_scale) {
    own.loss_scale.emplace(own.device);
    ++own.settings_version;
  }
}

ModuleOptions SymbolModule::options() const {
  const auto held = parameters_.lock();
  return options_;
}

std::vector<TensorType> SymbolModule::infer(const std::vector<TensorType>& inputs) const {
  std::vector<Shape> shapes(graph_.entry_count(), Shape::unknown());
  std::vector<DType> dtypes(graph_.entry_count(), DType::kUnknown);
  for (size_t i = 0; i < inputs.size(); ++i) {
    shapes[graph_.entry_id(input(i))] = inputs[i].shape;
    dtypes[graph_.entry_id(input(i))] = inputs[i].dtype;
  }
  return parameters_.infer(std::move(shapes), std::move(dtypes));
}

void SymbolModule::settle(const std::vector<TensorType>& types) {
  parameters_.settle(types);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    input_dtypes_[i] = types[graph_.entry_id(input(i))].dtype;
  }
  is_settled_ = true;
}

void SymbolModule::forget_executors() {
  for (Replica& replica : replicas_) replica.clear();
  last_pass_ = Pass::kNone;
  outputs_.clear();
}

std::vector<TensorType> SymbolModule::bind(std::span<const InputType> inputs) {
  const auto held = parameters_.lock();
  std::vector<const Node*> variables;
  variables.reserve(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) variables.push_back(&input(i));
  std::vector<TensorType> known(inputs_.size(), {Shape::unknown(), DType::kUnknown});
  for (const auto& [name, type] : inputs) {
    known[position_of(variables, name, "data or label name")] = type;
  }
  const std::vector<TensorType> types = infer(known);
  settle(types);
  forget_executors();
  bound_shapes_.clear();
  for (const Node* variable : variables) {
    bound_shapes_.push_back(types[graph_.entry_id(*variable)].shape);
  }
  std::vector<TensorType> results;
  for (const Entry& output : graph_.symbol().outputs()) {
    results.push_back(types[graph_.entry_id(output)]);
  }
  return results;
}

void SymbolModule::need_input_gradients() {
  const auto held = parameters_.lock();
  if (!std::exchange(options_.needs_input_gradients, true)) forget_executors();
}

void SymbolModule::take_input_dtypes(const SymbolModule& other) {
  const auto held = parameters_.lock();
  if (!other.is_settled_ || input_dtypes_ == other.input_dtypes_) return;
  input_dtypes_ = other.input_dtypes_;
  forget_executors();
}

// Parameters are always dense, but their annotations say how their gradients should be.
StorageTypes SymbolModule::gradient_storage(std::span<const StorageType> inputs) const {
  if (replicas_.size() > 1 || !replicas_[0].device().is_host()) return {};
  StorageTypes known(graph_.entry_count(), StorageType::kUndefined);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    known[graph_.entry_id(input(i))] = i < inputs.size() ? inputs[i] : StorageType::kDense;
  }
  const StorageTypes entries =
      infer_gradient_storage(graph_, infer_storage(graph_, std::move(known)));
  StorageTypes storage;
  for (const Node* argument : graph_.arguments()) {
    storage.push_back(entries[graph_.entry_id(*argument)]);
  }
  if (std::ranges::count(storage, StorageType::kDense) == std::ssize(storage)) storage.clear();
  return storage;
}

Bindings SymbolModule::bindings_for(Replica& replica, const std::vector<TensorType>& inputs,
                                    const Replica::Kind& kind) {
  const bool has_gradients = kind.has_gradients;
  Bindings bindings = parameters_.bindings();
  bindings.precision = options_.precision;
  if (has_gradients) {
    bindings.gradients = parameters_.gradients(gradient_storage(kind.storage));
    bindings.requests.assign(bindings.gradients.size(), options_.gradient_request);
  }
  bindings = replica.localize(std::move(bindings));
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const bool may_be_sparse = i < kind.storage.size() && replica.device().is_host();
    bindings.arguments[inputs_[i]] = zeros_stored_as(
        may_be_sparse ? kind.storage[i] : StorageType::kDense, inputs[i], replica.device());
    if (has_gradients && options_.needs_input_gradients && i < options_.data_names.size()) {
      bindings.gradients[inputs_[i]] = Array::zeros(inputs[i], replica.device());
      bindings.requests[inputs_[i]] =
          is_floating(inputs[i].dtype) ? GradientRequest::kWrite : GradientRequest::kNone;
    }
  }
  return bindings;
}

// A label that is reshaped before its loss does not follow from the data. It is as it was bound, if
// the data differs from the bound data in nothing but the number of rows.
Shape SymbolModule::shape_of_absent_label(size_t i, const std::vector<Shape>& data) const {
  if (!inference_reads_labels_ || bound_shapes_.empty()) return Shape::unknown();
  const auto with_new_rows = [&](Shape shape) {
    const Shape& before = bound_shapes_[0];
    if (shape.rank() > 0 && before.rank() > 0 && data[0].rank() > 0 && shape[0] == before[0]) {
      shape[0] = data[0][0];
    }
    return shape;
  };
  for (size_t k = 0; k < data.size(); ++k) {
    if (data[k] != with_new_rows(bound_shapes_[k])) return Shape::unknown();
  }
  const Shape label = with_new_rows(bound_shapes_[i]);
  const bool is_known = data[0] == bound_shapes_[0] || label != bound_shapes_[i];
  return is_known ? label : Shape::unknown();
}

void SymbolModule::add_executor(Replica& replica, Replica::Kind kind) {
  parameters_.require_values();
  std::vector<TensorType> known;
  known.reserve(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    known.push_back(
        {i < kind.shapes.size() ? kind.shapes[i] : shape_of_absent_label(i, kind.shapes),
         input_dtypes_[i]});
  }
  // The executor infers every type itself, so this is only for inputs that are not known yet.
  if (!is_settled_ || kind.shapes.size() < inputs_.size()) {
    const std::vector<TensorType> types = infer(known);
    settle(types);
    for (size_t i = 0; i < inputs_.size(); ++i) known[i] = types[graph_.entry_id(input(i))];
  }
  Bindings bindings = bindings_for(replica, known, kind);
  try {
    replica.add(std::move(kind), graph_.symbol(), std::move(bindings));
  } catch (const Error&) {
    infer(known);  // which names the parameter that does not fit, if that is the fault
    throw;
  }
}

std::vector<Array> SymbolModule::inputs_of(const Feed& feed, bool is_training) const {
  const size_t label_count = options_.label_names.size();
  MOXIE_REQUIRE(feed.data.size() == options_.data_names.size(), ErrorKind::kValue,
                "expected {} data arrays in a batch, found {}", options_.data_names.size(),
                feed.data.size());
  std::vector<Array> batch(feed.data.begin(), feed.data.end());
  if (label_count > 0 && (is_training || (inference_reads_labels_ && !feed.labels.empty()))) {
    MOXIE_REQUIRE(feed.labels.size() == label_count, ErrorKind::kValue,
                  "expected {} label arrays in a batch, found {}", label_count, feed.labels.size());
    batch.insert(batch.end(), feed.labels.begin(), feed.labels.end());
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    const Shape& shape = batch[i].shape();
    MOXIE_REQUIRE(shape.has_rank() && !(is_training && shape.contains(0)), ErrorKind::kValue,
                  "input {}: expected an array with elements, found shape {}",
                  quoted(input(i).name), shape);
    MOXIE_REQUIRE(replicas_.size() == 1 || (shape.rank() > 0 && shape[0] == batch[0].shape()[0]),
                  ErrorKind::kValue,
                  "input {}: expected a row for each example, to divide among the devices, found "
                  "shape {} in a batch of shape {}",
                  quoted(input(i).name), shape, batch[0].shape());
  }
  return batch;
}

void SymbolModule::load(Replica& replica, std::span<const Array> batch, bool has_gradients) {
  Replica::Kind kind{.storage = storage_of(batch), .has_gradients = has_gradients};
  for (const Array& array : batch) kind.shapes.push_back(array.shape());
  if (!replica.select(kind)) add_executor(replica, std::move(kind));
  replica.refresh(parameters_);
  const std::vector<Array>& arguments = replica.executor().bindings().arguments;
  for (size_t i = 0; i < batch.size(); ++i) {
    arguments[inputs_[i]].copy_from(as_dtype(batch[i], input_dtypes_[i]));
  }
}

void SymbolModule::load(const Feed& feed, Pass pass) {
  const std::vector<Array> batch = inputs_of(feed, pass != Pass::kInference);
  if (pass != Pass::kInference) parameters_.share_weights();
  last_pass_ = Pass::kNone;
  examples_ = feed.example_count();
  shares_.clear();
  if (replicas_.size() == 1 || batch[0].shape()[0] == 0) {
    load(replicas_[0], batch, pass == Pass::kTraining);
    shares_.push_back({replicas_.data(), 1});
    return;
  }
  const int64_t rows = batch[0].shape()[0];
  const std::vector<int64_t> ends = divide_rows(rows, options_.work_loads);
  for (size_t k = 0; k < ends.size(); ++k) {
    const int64_t begin = k > 0 ? ends[k - 1] : 0;
    if (begin == ends[k]) continue;
    std::vector<Array> part = batch;
    for (Array& array : part) array = slice_rows(array, begin, ends[k]);
    load(replicas_[k], part, pass == Pass::kTraining);
    shares_.push_back({&replicas_[k], static_cast<double>(ends[k] - begin) / rows});
  }
}

Array SymbolModule::gather(FunctionRef<Array(const Executor&)> array_of) const {
  std::vector<Array> parts;
  parts.reserve(shares_.size());
  for (const Share& share : shares_) parts.push_back(array_of(share.replica->executor()));
  return parts.size() == 1 ? parts[0] : join_rows(parts, options_.devices[0]);
}

void SymbolModule::gather_outputs() {
  outputs_.clear();
  for (size_t i = 0; i < graph_.symbol().outputs().size(); ++i) {
    outputs_.push_back(gather([&](const Executor& executor) { return executor.outputs()[i]; }));
  }
}

void SymbolModule::sum_gradients() {
  for (const Parameter& parameter : parameters_.all()) {
    if (!parameter.is_trained()) continue;
    for (const Share& share : std::span(shares_).subspan(1)) {
      const Array& part = share.replica->executor().bindings().gradients[parameter.position];
      combine_into_first({parameter.weight->gradient, part},
                         [](const Values& in) { return in[0] + in[1]; });
    }
  }
}

// Replicas that agree leave the value exactly as it is.
void SymbolModule::average_auxiliary_states() const {
  for (const Parameter& parameter : parameters_.all()) {
    if (!parameter.is_auxiliary || !is_floating(parameter.weight->value.dtype())) continue;
    const auto state_of = [&](const Share& share) -> const Array& {
      return share.replica->executor().bindings().auxiliary_states[parameter.position];
    };
    const std::span others = std::span(shares_).subspan(1);
    double so_far = shares_[0].fraction;
    for (const Share& share : others) {
      so_far += share.fraction;
      combine_into_first({parameter.weight->value, state_of(share)}, [&](const Values& in) {
        return in[0] + (in[1] - in[0]) * (share.fraction / so_far);
      });
    }
    for (const Share& share : others) state_of(share).copy_from(parameter.weight->value);
  }
}

std::vector<Array> SymbolModule::forward(const Feed& feed, bool is_training) {
  const auto held = parameters_.lock();
  const Pass pass = is_training ? Pass::kTraining : Pass::kInference;
  load(feed, pass);
  for (const Share& share : shares_) share.replica->executor().forward(is_training);
  if (is_training) average_auxiliary_states();
  gather_outputs();
  last_pass_ = pass;
  return outputs_;
}

std::vector<Array> SymbolModule::step(const Feed& feed) {
  auto held = parameters_.lock();
  const std::shared_ptr<Exchange>& exchange = parameters_.store()->exchange;
  if (!can_fuse_ || std::ranges::any_of(feed.data, &Array::is_sparse) ||
      std::ranges::any_of(feed.labels, &Array::is_sparse) || replicas_.size() > 1 ||
      options_.needs_input_gradients || (exchange && !exchange->is_synchronous()) ||
      options_.gradient_request == GradientRequest::kAdd) {
    held.unlock();
    return Module::step(feed);
  }
  load(feed, Pass::kFusedStep);
  parameters_.step(replicas_[0].executor(), examples_);
  gather_outputs();
  last_pass_ = Pass::kFusedStep;
  return outputs_;
}

std::vector<Array> SymbolModule::outputs() const {
  const auto held = parameters_.lock();
  MOXIE_REQUIRE(last_pass_ != Pass::kNone,
                "expected a forward or a step before the outputs are asked for");
  return outputs_;
}

void SymbolModule::backward(std::span<const Array> output_gradients) {
  const auto held = parameters_.lock();
  MOXIE_REQUIRE(last_pass_ == Pass::kTraining || last_pass_ == Pass::kBackward,
                "expected a training forward before backward");
  MOXIE_REQUIRE(output_gradients.size() <= outputs_.size(), ErrorKind::kValue,
                "expected a gradient for each of the {} outputs, found {}", outputs_.size(),
                output_gradients.size());
  // For each share, its rows of each gradient.
  std::vector<std::vector<Array>> parts(shares_.size(),
                                        {output_gradients.begin(), output_gradients.end()});
  for (size_t i = 0; shares_.size() > 1 && i < output_gradients.size(); ++i) {
    if (output_gradients[i].is_none()) continue;
    MOXIE_REQUIRE(output_gradients[i].type() == outputs_[i].type(), ErrorKind::kValue,
                  "output {}: expected a gradient of {}, found {}", i, outputs_[i].type(),
                  output_gradients[i].type());
    int64_t row = 0;
    for (size_t k = 0; k < shares_.size(); ++k) {
      const Shape& shape = shares_[k].replica->executor().outputs()[i].shape();
      const int64_t rows = shape.rank() > 0 ? shape[0] : 1;
      parts[k][i] = output_gradients[i].slice(row, row + rows).reshaped(shape);
      row += rows;
    }
  }
  parameters_.before_backward(options_.gradient_request);
  for (size_t k = 0; k < shares_.size(); ++k) shares_[k].replica->executor().backward(parts[k]);
  sum_gradients();
  average_auxiliary_states();
  parameters_.after_backward(options_.gradient_request, examples_);
  last_pass_ = Pass::kBackward;
}

std::vector<Array> SymbolModule::input_gradients() const {
  const auto held = parameters_.lock();
  MOXIE_REQUIRE(options_.needs_input_gradients,
                "expected a module that was made with the option inputs_need_grad");
  MOXIE_REQUIRE(last_pass_ == Pass::kBackward,
                "expected a backward before the gradients of the inputs are asked for");
  std::vector<Array> gradients;
  for (size_t i = 0; i < options_.data_names.size(); ++i) {
    gradients.push_back(gather(
        [&](const Executor& executor) { return executor.bindings().gradients[inputs_[i]]; }));
  }
  return gradients;
}

}  // namespace moxie

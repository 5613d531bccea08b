#include "model.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "networks.h"
#include "text.h"

namespace moxie::cli {
namespace {

std::string variable_name(const std::string& key) {
  return key.starts_with("arg:") || key.starts_with("aux:") ? key.substr(4) : key;
}

bool is_positive(int64_t extent) { return extent > 0; }

// A bare "gpu" is another one for each of the workers that mpiexec starts on a host.
std::string device_of(const ModelFlags& flags) {
  if (flags.device == "cpu") return "cpu(0)";
  if (flags.device != "gpu") return flags.device;
  const char* const place = std::getenv("MPI_LOCALRANKID");
  return fmt::format("gpu({})", place ? place : "0");
}

}  // namespace

Model::Model(Symbol symbol, std::vector<NamedArray> weights)
    : weights_(std::move(weights)), has_weights_(!weights_.empty()) {
  set_symbol(std::move(symbol));
}

void Model::set_symbol(Symbol symbol) {
  symbol_ = std::move(symbol);
  weight_shapes_.clear();
  inputs_.clear();
  labels_.clear();
  Shapes stored;
  for (const auto& [key, array] : weights_) stored[variable_name(key)] = shape_of(array);

  const Summary summary = cli::summarize(symbol_);
  output_count_ = summary.outputs.size();
  for (const Summary::Node& node : summary.nodes) {
    if (node.role == Summary::Role::kOperator) continue;
    if (node.role == Summary::Role::kLabel) {
      labels_.push_back(node.name);
    } else if (stored.contains(node.name)) {
      weight_shapes_[node.name] = stored.at(node.name);
    } else if (node.role == Summary::Role::kData) {
      inputs_.push_back(node.name);
    }
  }
}

Model Model::load(const ModelFiles& files, const std::string& name) {
  if (files.symbol.empty()) return Model(with_softmax_loss(built_in_network(name, 10), 1));
  if (is_onnx(files.symbol))
    return receive(
        [&](auto... results) { return MoxieOnnxImport(files.symbol.c_str(), results...); });
  const auto load_symbol = [&] {
    Symbol symbol;
    check(MXSymbolCreateFromFile(files.symbol.c_str(), symbol.out()));
    return symbol;
  };
  if (files.params.empty()) return Model(load_symbol());
  // They come first, since they decide how the symbol's shapes are read.
  std::vector<NamedArray> weights = load_arrays(files.params);
  Model model(load_symbol(), std::move(weights));
  if (model.has_weights() && model.weight_shapes_.empty()) {
    fail("'{}' holds none of the weights of '{}'", files.params, files.symbol);
  }
  return model;
}

Model Model::receive(const std::function<int(SymbolHandle*, int64_t*, const char* const**,
                                             const NDArrayHandle**)>& make) {
  Symbol symbol;
  int64_t count = 0;
  const char* const* names = nullptr;
  const NDArrayHandle* arrays = nullptr;
  check(make(symbol.out(), &count, &names, &arrays));
  std::vector<NamedArray> weights;
  for (int64_t i = 0; i < count; ++i) weights.push_back({names[i], Array(arrays[i])});
  return Model(std::move(symbol), std::move(weights));
}

void Model::save_as_new(const std::string& prefix, const ModelFiles& source) const {
  require_replaceable(prefix, source);
  const ArrayList list(weights_);
  check(MoxieCheckpointSave(prefix.c_str(), 0, symbol_, list.size(), list.names.data(),
                            list.arrays.data()));
  if (const std::string synset = find_synset(source); !synset.empty()) {
    write_file(synset_path(prefix), fmt::format("{}\n", fmt::join(read_lines(synset), "\n")));
  }
  fmt::println("Wrote {} and {}", printable(symbol_path(prefix)),
               printable(params_path(prefix, 0)));
}

const std::string& Model::only_input() const {
  if (inputs_.size() != 1) {
    fail("expected a model with one input, found {}: {}", inputs_.size(), fmt::join(inputs_, ", "));
  }
  return inputs_.front();
}

Symbol Model::variable(const std::string& name) const {
  for (Symbol& candidate : variables_of(symbol_)) {
    if (name_of(candidate) == name) return std::move(candidate);
  }
  fail("the model has no variable '{}'", name);
}

Shapes Model::given_shapes(const ModelFlags& flags, bool may_be_open) const {
  const auto is_extent = [&](int64_t extent) {
    return extent > 0 || (may_be_open && extent == -1);
  };
  Shapes shapes;
  for (const std::string& flag : flags.shapes) {
    const size_t equals = flag.rfind('=');
    const Shape shape = parse_shape(flag.substr(equals + 1));  // npos + 1 is 0
    if (shape.empty() || !std::ranges::all_of(shape, is_extent)) {
      fail("--shape: expected positive extents such as data=1,3,224,224, found '{}'", flag);
    }
    const std::string name = equals == std::string::npos ? only_input() : flag.substr(0, equals);
    if (std::ranges::count(inputs_, name) + std::ranges::count(labels_, name) == 0) {
      fail("--shape: the model has no input '{}'; it has {}", name, fmt::join(inputs_, ", "));
    }
    shapes[name] = shape;
  }
  return shapes;
}

Shapes Model::input_shapes(const ModelFlags& flags) const {
  Shapes shapes = given_shapes(flags);
  for (const std::string& name : inputs_) {
    if (shapes.contains(name)) continue;
    Shape shape = parse_shape(attribute_of(variable(name), "__shape__"));
    if (shape.empty() || !std::all_of(shape.begin() + 1, shape.end(), is_positive)) continue;
    shape.front() = std::max<int64_t>(shape.front(), 1);
    shapes[name] = shape;
  }

  for (auto& [name, shape] : shapes) shape.front() = flags.batch_size.value_or(shape.front());
  return shapes;
}

// The first of the usual sizes that the weights allow.
Shape Model::guess_image_shape() const {
  for (const int64_t side : {224, 227, 256, 299, 128, 112, 100, 96, 64, 32, 28}) {
    for (const int64_t channels : {3, 1}) {
      try {
        summarize({{only_input(), {1, channels, side, side}}});
        return {channels, side, side};
      } catch (const std::runtime_error&) {
        continue;
      }
    }
  }
  fail("the model takes images of none of the usual sizes; give its --shape, such as 1,3,224,224");
}

Shape Model::row_shape(const ModelFlags& flags, const Shape& stored,
                       const std::string& path) const {
  const Shapes shapes = input_shapes(flags);
  const auto found = shapes.find(only_input());
  if (found == shapes.end()) return stored.empty() ? guess_image_shape() : stored;
  Shape row(found->second.begin() + 1, found->second.end());
  if (stored.empty()) {
    if (row.size() == 3 && (row[0] == 1 || row[0] == 3)) return row;
    fail(
        "'{}' holds images, so expected a shape such as (1, 3, 224, 224), but the input '{}' has "
        "{}",
        path, found->first, to_text(found->second));
  }
  if (element_count(row) == element_count(stored)) return row;
  // Until a network has weights, a shape that it declares is only a default.
  if (flags.shapes.empty() && !has_weights()) return stored;
  fail(
      "'{}' has {} values in a row, but the input '{}' takes {}: its shape is {}, batch axis first",
      path, element_count(stored), found->first, element_count(row), to_text(found->second));
}

std::string Model::annotation(const std::string& key) const {
  return attribute_of(variable(only_input()), key);
}

void Model::annotate(const std::string& key, const std::string& value) {
  set_attribute(variable(only_input()), key, value);
}

void Model::standardize(const Scaling& scaling, const Shape& row) {
  if (std::ranges::any_of(weight_shapes_, [](auto& weight) { return is_constant(weight.first); })) {
    fail("the model standardizes its input already, so it takes no --mean or --std");
  }
  set_symbol(with_standardized_input(symbol_, variable(only_input()), scaling, row, weights_));
}

std::string Model::replace_head(int64_t outputs, const TuningFlags& flags) {
  std::string layer = flags.features.empty() ? feature_layer(symbol_) : flags.features;
  set_symbol(output_of(symbol_, layer));
  std::erase_if(weights_, [&](const NamedArray& weight) {
    return !weight_shapes_.contains(variable_name(weight.name));
  });
  // Full steps would undo what these have learnt before the new layer has any use for it.
  for (const Symbol& weight : variables_of(symbol_)) {
    const std::string name = name_of(weight);
    if (weight_shapes_.contains(name) && !is_constant(name)) {
      set_attribute(weight, "__lr_mult__", "0.1");
    }
  }
  std::string name = "head";
  while (weight_shapes_.contains(name + "_weight")) name += "_new";
  set_symbol(dense(name, symbol_, outputs));
  has_new_head_ = true;
  return layer;
}

void Model::freeze() {
  const Symbol body = output_of(symbol_, feature_layer(symbol_));
  fix_batch_statistics(body);
  for (const std::string& name : arguments_of(body)) {
    if (weight_shapes_.contains(name) && !is_constant(name)) frozen_.push_back(name);
  }
}

void Model::ensure_loss(const Scaling& targets) {
  if (!labels_.empty()) return;
  set_symbol(targets.mean.empty() ? with_softmax_loss(symbol_, output_count_)
                                  : with_squared_loss(symbol_, targets));
}

Summary Model::summarize(Shapes input_shapes) const {
  input_shapes.insert(weight_shapes_.begin(), weight_shapes_.end());
  Summary summary = cli::summarize(symbol_, input_shapes);
  // The library takes for data whatever has a given shape and is no layer's weight. We know better.
  for (Summary::Node& user : summary.nodes) {
    for (const Summary::Entry& input : user.inputs) {
      Summary::Node& source = summary.nodes.at(input.node);
      if (source.role != Summary::Role::kData || !weight_shapes_.contains(source.name)) continue;
      source.role = Summary::Role::kParameter;
      const int64_t count = element_count(weight_shapes_.at(source.name));
      if (user.parameters) *user.parameters += count;
      if (summary.parameters) *summary.parameters += count;
    }
  }
  return summary;
}

Summary Model::summarize_batch(const Shape& batch, const std::string& path) const {
  const Shapes shapes = {{only_input(), batch}};
  try {
    return summarize(shapes);
  } catch (const std::runtime_error& error) {
    fail("the model cannot take '{}' in the shape {}, which --shape can change: {}", path,
         to_text(batch), error.what());
  }
}

std::string Model::to_dot(Shapes input_shapes) const {
  input_shapes.insert(weight_shapes_.begin(), weight_shapes_.end());
  const ShapeList list(input_shapes);
  const char* dot = nullptr;
  check(MoxieSymbolToDot(symbol_, list.size(), list.names.data(), list.ranks.data(),
                         list.extents.data(), 0, nullptr, nullptr, &dot));
  return dot;
}

Module Model::bind(const Shapes& input_shapes, const ModelFlags& flags) const {
  std::vector<std::string> fixed = frozen_;
  for (const auto& [name, shape] : weight_shapes_) {
    if (is_constant(name)) fixed.push_back(name);
  }
  Module module;
  Options options{{"device", device_of(flags)}, {"precision", flags.precision}};
  check(MoxieModuleCreate(symbol_, std::ssize(inputs_), c_strings(inputs_).data(),
                          std::ssize(labels_), c_strings(labels_).data(), std::ssize(fixed),
                          c_strings(fixed).data(), options.size(), options.keys(), options.values(),
                          module.out()));
  const ShapeList list(input_shapes);
  check(MoxieModuleBind(module, list.size(), list.names.data(), list.ranks.data(),
                        list.extents.data(), nullptr));

  const ArrayList weights(weights_);
  const bool is_complete = has_weights_ && !has_new_head_;
  check(MoxieModuleSetParameters(module, weights.size(), weights.names.data(),
                                 weights.arrays.data(),
                                 MOXIE_ALLOW_EXTRA | (is_complete ? 0 : MOXIE_ALLOW_MISSING)));
  Initializer xavier;
  check(MoxieInitializerCreate("xavier", 0, nullptr, nullptr, xavier.out()));
  check(MoxieModuleInitParameters(module, xavier));
  return module;
}

Optimizer make_optimizer(const std::string& name) {
  Options options;
  if (name == "sgd" || name == "nag") options["momentum"] = "0.9";
  Optimizer optimizer;
  check(MoxieOptimizerCreate(name.c_str(), options.size(), options.keys(), options.values(),
                             optimizer.out()));
  return optimizer;
}

}  // namespace moxie::cli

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

}  // namespace

Model::Model(Symbol symbol, std::vector<NamedArray> weights)
    : symbol_(std::move(symbol)), weights_(std::move(weights)) {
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
  if (files.symbol.empty()) return {built_in_network(name)};
  Symbol symbol;
  check(MXSymbolCreateFromFile(files.symbol.c_str(), symbol.out()));
  if (files.params.empty()) return {std::move(symbol)};
  Model model(std::move(symbol), load_arrays(files.params));
  if (model.has_weights() && model.weight_shapes_.empty()) {
    fail("'{}' holds none of the weights of '{}'", files.params, files.symbol);
  }
  return model;
}

const std::string& Model::only_input() const {
  if (inputs_.size() != 1) {
    fail("expected a model with one input, found {}: {}", inputs_.size(), fmt::join(inputs_, ", "));
  }
  return inputs_.front();
}

Symbol Model::variable(const std::string& name) const {
  SymbolHandle* handles = nullptr;
  int count = 0;
  check(MXSymbolGetInputSymbols(symbol_, &handles, &count));
  std::vector<Symbol> variables(handles, handles + count);
  for (Symbol& candidate : variables) {
    const char* found = nullptr;
    int has_name = 0;
    check(MXSymbolGetName(candidate, &found, &has_name));
    if (has_name && found == name) return std::move(candidate);
  }
  fail("the model has no variable '{}'", name);
}

Shapes Model::input_shapes(const ModelFlags& flags) const {
  Shapes shapes;
  for (const std::string& flag : flags.shapes) {
    const size_t equals = flag.rfind('=');
    const Shape shape = parse_shape(flag.substr(equals + 1));  // npos + 1 is 0
    if (shape.empty() || !std::ranges::all_of(shape, is_positive)) {
      fail("--shape: expected positive extents such as data=1,3,224,224, found '{}'", flag);
    }
    const std::string name = equals == std::string::npos ? only_input() : flag.substr(0, equals);
    if (std::ranges::count(inputs_, name) + std::ranges::count(labels_, name) == 0) {
      fail("--shape: the model has no input '{}'; it has {}", name, fmt::join(inputs_, ", "));
    }
    shapes[name] = shape;
  }

  for (const std::string& name : inputs_) {
    if (shapes.contains(name)) continue;
    const char* text = nullptr;
    int is_declared = 0;
    check(MXSymbolGetAttr(variable(name), "__shape__", &text, &is_declared));
    Shape shape = is_declared ? parse_shape(text) : Shape();
    if (shape.empty() || !std::all_of(shape.begin() + 1, shape.end(), is_positive)) continue;
    shape.front() = std::max<int64_t>(shape.front(), 1);
    shapes[name] = shape;
  }

  for (auto& [name, shape] : shapes) shape.front() = flags.batch_size.value_or(shape.front());
  return shapes;
}

Shape Model::row_shape(const ModelFlags& flags, const Shape& stored,
                       const std::string& path) const {
  const Shapes shapes = input_shapes(flags);
  const auto found = shapes.find(only_input());
  if (found == shapes.end()) return stored;
  Shape row(found->second.begin() + 1, found->second.end());
  if (element_count(row) == element_count(stored)) return row;
  // Until a network has weights, a shape that it declares is only a default.
  if (flags.shapes.empty() && !has_weights()) return stored;
  fail(
      "'{}' has {} values in a row, but the input '{}' takes {}: its shape is {}, batch axis first",
      path, element_count(stored), found->first, element_count(row), to_text(found->second));
}

void Model::declare_row_shape(const Shape& row) {
  const std::string shape = to_text(with_batch_axis(0, row));  // 0 is unknown
  check(MXSymbolSetAttr(variable(only_input()), "__shape__", shape.c_str()));
}

void Model::ensure_loss() {
  if (labels_.empty()) *this = {with_softmax_loss(symbol_, output_count_), std::move(weights_)};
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

Module Model::bind(const Shapes& input_shapes) const {
  Module module;
  check(MoxieModuleCreate(symbol_, std::ssize(inputs_), c_strings(inputs_).data(),
                          std::ssize(labels_), c_strings(labels_).data(), 0, nullptr, 0, nullptr,
                          nullptr, module.out()));
  const ShapeList list(input_shapes);
  check(MoxieModuleBind(module, list.size(), list.names.data(), list.ranks.data(),
                        list.extents.data(), nullptr));

  if (has_weights()) {
    std::vector<const char*> names;
    std::vector<NDArrayHandle> arrays;
    for (const auto& [name, array] : weights_) {
      names.push_back(name.c_str());
      arrays.push_back(array);
    }
    check(MoxieModuleSetParameters(module, std::ssize(names), names.data(), arrays.data(),
                                   MOXIE_ALLOW_EXTRA));
  } else {
    Initializer xavier;
    check(MoxieInitializerCreate("xavier", 0, nullptr, nullptr, xavier.out()));
    check(MoxieModuleInitParameters(module, xavier));
  }
  return module;
}

Optimizer make_optimizer(const std::string& name) {
  Options options;
  if (name == "sgd" || name == "nag") options.add("momentum", "0.9");
  Optimizer optimizer;
  check(MoxieOptimizerCreate(name.c_str(), options.size(), options.keys(), options.values(),
                             optimizer.out()));
  return optimizer;
}

}  // namespace moxie::cli

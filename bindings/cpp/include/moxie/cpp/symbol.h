// Symbols: graphs of operators.
#pragma once

#include <moxie/cpp/array.h>

namespace moxie::inline v1 {

using Names = std::vector<std::string>;

struct InferredShapes {
  Shapes arguments;
  Shapes auxiliary_states;
  std::vector<Shape> outputs;
};

namespace detail {

// Named shapes, as the functions of moxie.h take them. It points into `shapes`.
struct ShapeColumns : Columns<const int64_t*> {
  explicit ShapeColumns(const Shapes& shapes)
      : Columns(shapes, [](const Shape& shape) { return shape.data(); }) {
    for (const auto& [name, shape] : shapes) ranks.push_back(static_cast<int>(shape.size()));
  }

  std::vector<int> ranks;
};

}  // namespace detail

class Symbol : public ownership::Handle<SymbolHandle, MXSymbolFree> {
 public:
  using Handle::Handle;

  /// Annotations are such as `__shape__`, `__init__` and `__lr_mult__`.
  static Symbol variable(const std::string& name, const Options& annotations = {}) {
    Symbol symbol = make(MXSymbolCreateVariable, detail::c_string(name));
    for (const auto& [key, value] : annotations) {
      detail::check(
          MXSymbolSetAttr(symbol.handle(), detail::c_string(key), detail::c_string(value.text)));
    }
    return symbol;
  }
  static Symbol group(const std::vector<Symbol>& parts) {
    return make(MXSymbolCreateGroup, static_cast<uint32_t>(parts.size()),
                detail::handles_of(parts).data());
  }
  static Symbol load(const std::string& path) {
    return make(MXSymbolCreateFromFile, detail::c_string(path));
  }
  static Symbol from_json(const std::string& json) {
    return make(MXSymbolCreateFromJSON, detail::c_string(json));
  }
  void save(const std::string& path) const {
    detail::check(MXSymbolSaveToFile(handle(), detail::c_string(path)));
  }
  std::string to_json() const { return detail::ask<const char*>(MXSymbolSaveToJSON, handle()); }

  /// Empty for a group.
  std::string name() const { return detail::symbol_name(handle()); }
  Names arguments() const { return detail::names_from(MXSymbolListArguments, handle()); }
  Names outputs() const { return detail::names_from(MXSymbolListOutputs, handle()); }
  Names auxiliary_states() const {
    return detail::names_from(MXSymbolListAuxiliaryStates, handle());
  }

  /// The outputs of every node, as in `net.internals()["pool1_output"]`.
  Symbol internals() const { return make(MXSymbolGetInternals, handle()); }
  Symbol operator[](uint32_t index) const { return make(MXSymbolGetOutput, handle(), index); }
  Symbol operator[](const std::string& output) const {
    const Names names = outputs();
    const auto count = std::count(names.begin(), names.end(), output);
    if (count > 1) detail::fail("expected one output named '", output, "', found ", count);
    return (*this)[detail::output_index(names, output)];
  }

  /// Throws unless the known shapes settle all others.
  InferredShapes infer_shapes(const Shapes& known) const {
    const auto all = detail::infer_all_shapes<int64_t>(handle(), known);
    return {detail::by_name(arguments(), all.arguments),
            detail::by_name(auxiliary_states(), all.auxiliary), all.outputs};
  }
  /// A table of layers, shapes and parameters, for people to read.
  std::string summary(const Shapes& inputs = {}) const {
    const detail::ShapeColumns list(inputs);
    return detail::ask<const char*>(MoxieSymbolToTable, handle(), list.size, list.keys.data(),
                                    list.ranks.data(), list.values.data());
  }
  /// A graph for Graphviz, with the options of MoxieSymbolToDot.
  std::string to_dot(const Shapes& inputs = {}, const Options& options = {}) const {
    const detail::ShapeColumns list(inputs);
    return detail::ask_with<const char*>(options, MoxieSymbolToDot, handle(), list.size,
                                         list.keys.data(), list.ranks.data(), list.values.data());
  }

 private:
  template <class Function, class... Arguments>
  static Symbol make(Function function, Arguments... arguments) {
    return Symbol(detail::ask<SymbolHandle>(function, arguments...));
  }
};

/// What operators and layers work on: arrays, which they compute with at once, or symbols.
template <class T>
concept Tensor = std::same_as<T, Array> || std::same_as<T, Symbol>;

namespace detail {

// Handles of our own, for those that are only lent to a callback.
template <Tensor T>
std::vector<T> borrow(void* const* handles, int64_t count) {
  constexpr auto kShare = std::same_as<T, Array> ? MXShallowCopyNDArray : MXShallowCopySymbol;
  std::vector<T> tensors;
  for (int64_t i = 0; i < count; ++i) tensors.emplace_back(ask<void*>(kShare, handles[i]));
  return tensors;
}

template <Tensor T>
T only(std::vector<T> outputs, const char* source, const char* alternative) {
  if (outputs.size() == 1) return std::move(outputs[0]);
  fail(source, " has ", outputs.size(), " outputs; ", alternative, " gives them all");
}

}  // namespace detail
}  // namespace moxie::inline v1

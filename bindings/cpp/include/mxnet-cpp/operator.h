#pragma once

#include <mxnet-cpp/symbol.h>

namespace mxnet {
namespace cpp {

/// A call of any operator, which is built up and then makes a symbol or computes arrays.
class Operator {
 public:
  explicit Operator(const std::string& operator_name)
      : name_(operator_name), creator_(moxie_detail::operator_named(operator_name)) {}

  template <class T>
  Operator& SetParam(const std::string& name, const T& value) {
    attributes_[name] = value;
    return *this;
  }
  /// The position counts the operator's inputs too.
  template <class T>
  Operator& SetParam(int pos, const T& value) {
    return SetParam(argument_name(pos), value);
  }
  Operator& SetParam(int /*pos*/, const NDArray& value) { return SetInput("", value); }
  Operator& SetParam(int /*pos*/, const Symbol& value) { return SetInput("", value); }

  /// An empty symbol is left out.
  Operator& SetInput(const std::string& name, const Symbol& symbol) {
    if (!symbol.handle()) return *this;
    if (!name.empty()) keys_.push_back(name);
    symbols_.push_back(symbol);
    return *this;
  }
  /// Arrays count in the order in which they are set, whatever their names.
  Operator& SetInput(const std::string& /*name*/, const NDArray& ndarray) {
    arrays_.push_back(ndarray);
    return *this;
  }

  /// These two take inputs, lists of inputs and attributes, in the operator's order.
  template <class... Arguments>
  Operator& PushInput(const Arguments&... arguments) {
    return push(0, arguments...);
  }
  template <class... Arguments>
  Operator& operator()(const Arguments&... arguments) {
    return push(0, arguments...);
  }
  Operator& operator()(const std::vector<Symbol>& symbols) { return push(0, symbols); }
  Operator& operator()(const std::vector<NDArray>& ndarrays) { return push(0, ndarrays); }

  /// Inputs that were not set become variables.
  Symbol CreateSymbol(const std::string& name = "") const {
    if (!arrays_.empty()) moxie_detail::fail(name_, ": expected symbols, found arrays");
    if (!keys_.empty() && keys_.size() != symbols_.size()) {
      moxie_detail::fail(name_, ": expected names for all inputs or none, found only ", keys_);
    }
    return moxie_detail::compose<Symbol>(name_, name, moxie_detail::handles_of(symbols_),
                                         attributes_, keys_);
  }

  std::vector<NDArray> Invoke() const { return run({}); }
  void Invoke(const NDArray& output) const { run({output.handle()}); }
  /// Writes to the outputs, or if there are none gives new ones.
  void Invoke(std::vector<NDArray>& outputs) const {
    for (const NDArray& made : run(moxie_detail::handles_of(outputs))) outputs.push_back(made);
  }

 private:
  std::vector<NDArray> run(const moxie_detail::RawHandles& outputs) const {
    if (!symbols_.empty()) moxie_detail::fail(name_, ": expected arrays, found symbols");
    return moxie_detail::invoke<NDArray>(name_, moxie_detail::handles_of(arrays_), attributes_,
                                         outputs);
  }

  Operator& push(int /*position*/) { return *this; }
  template <class First, class... Rest>
  Operator& push(int position, const First& first, const Rest&... rest) {
    set(position, first);
    return push(position + 1, rest...);
  }
  template <class T>
  void set(int position, const T& value) {
    SetParam(position, value);
  }
  void set(int /*position*/, const std::vector<Symbol>& symbols) {
    for (const Symbol& symbol : symbols) SetInput("", symbol);
  }
  void set(int /*position*/, const std::vector<NDArray>& arrays) {
    arrays_.insert(arrays_.end(), arrays.begin(), arrays.end());
  }

  std::string argument_name(int position) const {
    const char* text = nullptr;
    const char **names = nullptr, **ignored = nullptr;
    mx_uint count = 0;
    moxie_detail::check(MXSymbolGetAtomicSymbolInfo(creator_, &text, &text, &count, &names,
                                                    &ignored, &ignored, &text, &text));
    if (static_cast<mx_uint>(position) < count) return names[position];
    moxie_detail::fail(name_, ": expected a position below ", count, ", found ", position);
  }

  std::string name_;
  OpHandle creator_;
  ::moxie::Options attributes_;
  std::vector<std::string> keys_;
  std::vector<Symbol> symbols_;
  std::vector<NDArray> arrays_;
};

// Defines _Plus, _PlusScalar and _RPlusScalar, and the same for the other names.
#define MOXIE_FUNCTIONS(NAME, BOTH, SCALAR, REVERSED)               \
  inline Symbol _##NAME(const Symbol& lhs, const Symbol& rhs) {     \
    return Operator(BOTH)(lhs, rhs).CreateSymbol();                 \
  }                                                                 \
  inline Symbol _##NAME##Scalar(const Symbol& lhs, mx_float rhs) {  \
    return Operator(SCALAR)(lhs, rhs).CreateSymbol();               \
  }                                                                 \
  inline Symbol _R##NAME##Scalar(mx_float lhs, const Symbol& rhs) { \
    return Operator(REVERSED)(rhs, lhs).CreateSymbol();             \
  }
#define MOXIE_SIGN(SIGN, NAME)                                                               \
  inline Symbol operator SIGN(const Symbol& a, const Symbol& b) { return _##NAME(a, b); }    \
  inline Symbol operator SIGN(const Symbol& a, mx_float b) { return _##NAME##Scalar(a, b); } \
  inline Symbol operator SIGN(mx_float a, const Symbol& b) { return _R##NAME##Scalar(a, b); }
// NOLINTBEGIN(bugprone-reserved-identifier): programs spell them so.
MOXIE_FUNCTIONS(Plus, "_Plus", "_PlusScalar", "_PlusScalar")
MOXIE_FUNCTIONS(Minus, "_Minus", "_MinusScalar", "_RMinusScalar")
MOXIE_FUNCTIONS(Mul, "_Mul", "_MulScalar", "_MulScalar")
MOXIE_FUNCTIONS(Div, "_Div", "_DivScalar", "_RDivScalar")
MOXIE_FUNCTIONS(Mod, "_Mod", "_ModScalar", "_RModScalar")
MOXIE_FUNCTIONS(Power, "_Power", "_PowerScalar", "_RPowerScalar")
MOXIE_FUNCTIONS(Maximum, "_Maximum", "_MaximumScalar", "_MaximumScalar")
MOXIE_FUNCTIONS(Minimum, "_Minimum", "_MinimumScalar", "_MinimumScalar")
// NOLINTEND(bugprone-reserved-identifier)
MOXIE_SIGN(+, Plus)
MOXIE_SIGN(-, Minus)
MOXIE_SIGN(*, Mul)
MOXIE_SIGN(/, Div)
MOXIE_SIGN(%, Mod)
#undef MOXIE_SIGN
#undef MOXIE_FUNCTIONS

// Spellings beside those of op.h.
inline Symbol Activation(const std::string& symbol_name, const Symbol& data,
                         const std::string& act_type) {
  return Operator("Activation")(data, act_type).CreateSymbol(symbol_name);
}
inline Symbol Activation(const Symbol& data, const std::string& act_type) {
  return Activation("", data, act_type);
}
inline Symbol Crop(const std::string& symbol_name, int num_args, const Symbol& data,
                   const Symbol& crop_like, const Shape& offset = Shape(0, 0),
                   const Shape& h_w = Shape(0, 0), bool center_crop = false) {
  return Operator("Crop")(std::vector<Symbol>{data, crop_like}, num_args, offset, h_w, center_crop)
      .CreateSymbol(symbol_name);
}

}  // namespace cpp
}  // namespace mxnet

// Calling operators, and what the generated functions of moxie/cpp/ops.h rest on.
#pragma once

#include <moxie/cpp/symbol.h>

#include <optional>

namespace moxie::inline v1 {

/// Calls any operator by name, and gives all its outputs. `name` is that of a symbol's new node.
template <Tensor T = Array>
std::vector<T> invoke(const std::string& op, const std::vector<T>& inputs,
                      const Options& attributes = {}, const std::string& name = {}) {
  if constexpr (std::same_as<T, Array>) {
    return detail::invoke<T>(op, detail::handles_of(inputs), attributes);
  } else {
    const T node = detail::compose<T>(op, name, detail::handles_of(inputs), attributes);
    std::vector<T> outputs(detail::ask<uint32_t>(MXSymbolGetNumOutputs, node.handle()));
    for (uint32_t i = 0; i < outputs.size(); ++i) outputs[i] = node[i];
    return outputs;
  }
}

namespace detail {

// A conversion that drops no fraction, and makes no flag of a pointer or a number.
template <class From, class To>
concept Fits =
    std::constructible_from<To, From> && std::convertible_to<From, To> &&
    (std::same_as<To, bool> ? std::same_as<From, bool> : !std::integral<To> || std::integral<From>);

template <class T>
struct ElementOf {
  struct Type {};
};
template <class T>
struct ElementOf<std::vector<T>> {
  using Type = T;
};

}  // namespace detail

/// An attribute of type T. Leaving it out does not compile. `std::nullopt` is MXNet's None.
template <class T>
struct Required {
  template <detail::Fits<T> From>
  Required(const From& value) {
    // A float keeps its own shortest digits.
    using Written = std::conditional_t<std::floating_point<From>, From, T>;
    text = detail::text_of(Written(value));
  }
  Required(std::initializer_list<typename detail::ElementOf<T>::Type> values)
      : Required(T(values)) {}
  Required(std::nullopt_t /*none*/) : text("None") {}

  std::optional<std::string> text;

 protected:
  Required() = default;
};

/// An attribute that has the operator's default until it is set.
template <class T>
struct Optional : Required<T> {
  using Required<T>::Required;
  Optional() : Required<T>() {}
};

/// Calls the operator to which a struct of `ops` belongs, and gives all its outputs.
template <Tensor T = Array, class Attributes>
  requires requires { Attributes::kOperator; }
std::vector<T> invoke(const Attributes& attributes, const std::vector<T>& inputs) {
  Options options;
  attributes.visit([&](const char* key, const auto& attribute) {
    if (attribute.text) options[key].text = *attribute.text;
  });
  return v1::invoke<T>(Attributes::kOperator, inputs, options, attributes.name);
}

namespace detail {

template <Tensor T, class Attributes>
T invoke_one(const Attributes& attributes, const std::vector<T>& inputs) {
  return only(v1::invoke<T>(attributes, inputs), Attributes::kOperator, "moxie::invoke");
}

}  // namespace detail

// Arithmetic broadcasts. As with a pointer, `a += b` on arrays changes what their copies show.
#define MOXIE_ARITHMETIC(SIGN, ASSIGN, BOTH, SCALAR, REVERSED)                  \
  template <Tensor T>                                                           \
  T operator SIGN(const T& a, const T& b) {                                     \
    return v1::invoke<T>(BOTH, {a, b}).at(0);                                   \
  }                                                                             \
  template <Tensor T>                                                           \
  T operator SIGN(const T& a, double b) {                                       \
    return v1::invoke<T>(SCALAR, {a}, {{"scalar", b}}).at(0);                   \
  }                                                                             \
  template <Tensor T>                                                           \
  T operator SIGN(double a, const T& b) {                                       \
    return v1::invoke<T>(REVERSED, {b}, {{"scalar", a}}).at(0);                 \
  }                                                                             \
  inline Array operator ASSIGN(const Array& a, const Array& b) {                \
    detail::invoke<Array>(BOTH, {a.handle(), b.handle()}, {}, {a.handle()});    \
    return a;                                                                   \
  }                                                                             \
  inline Array operator ASSIGN(const Array& a, double b) {                      \
    detail::invoke<Array>(SCALAR, {a.handle()}, {{"scalar", b}}, {a.handle()}); \
    return a;                                                                   \
  }
MOXIE_ARITHMETIC(+, +=, "broadcast_add", "_plus_scalar", "_plus_scalar")
MOXIE_ARITHMETIC(-, -=, "broadcast_sub", "_minus_scalar", "_rminus_scalar")
MOXIE_ARITHMETIC(*, *=, "broadcast_mul", "_mul_scalar", "_mul_scalar")
MOXIE_ARITHMETIC(/, /=, "broadcast_div", "_div_scalar", "_rdiv_scalar")
#undef MOXIE_ARITHMETIC

template <Tensor T>
T operator-(const T& a) {
  return v1::invoke<T>("negative", {a}).at(0);
}

}  // namespace moxie::inline v1

#include "ops/onnx/call.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "base/process.h"
#include "base/text.h"
#include "base/tuple.h"
#include "ops/eager.h"
#include "ops/host_values.h"
#include "ops/primitives/elementwise.h"
#include "ops/registry.h"

namespace moxie::onnx_ops {
namespace {

struct Table : std::map<std::string_view, Definition> {};

struct ElementType {
  std::string_view name;
  DType dtype = DType::kUnknown;
};

// By ONNX's numbers.
constexpr ElementType kElementTypes[] = {{"undefined"},
                                         {"float", DType::kFloat32},
                                         {"uint8", DType::kUInt8},
                                         {"int8", DType::kInt8},
                                         {"uint16"},
                                         {"int16"},
                                         {"int32", DType::kInt32},
                                         {"int64", DType::kInt64},
                                         {"string"},
                                         {"bool", DType::kBool},
                                         {"float16", DType::kFloat16},
                                         {"double", DType::kFloat64},
                                         {"uint32"},
                                         {"uint64"},
                                         {"complex64"},
                                         {"complex128"},
                                         {"bfloat16", DType::kBFloat16},
                                         {"float8e4m3fn"},
                                         {"float8e4m3fnuz"},
                                         {"float8e5m2"},
                                         {"float8e5m2fnuz"},
                                         {"uint4"},
                                         {"int4"},
                                         {"float4e2m1"},
                                         {"float8e8m0"},
                                         {"uint2"},
                                         {"int2"}};

template <class T>
T parsed(std::string_view name, std::string_view text,
         std::optional<T> (*parse)(std::string_view)) {
  const std::optional<T> value = parse(text);
  MOXIE_REQUIRE(value, "attribute '{}': expected {}, found {}", name,
                std::is_integral_v<T> ? "an integer" : "a number", quoted(text));
  return *value;
}

template <class T>
std::vector<T> parsed_list(std::string_view name, std::string_view text,
                           std::optional<T> (*parse)(std::string_view)) {
  std::vector<T> values;
  for (const std::string_view item : tuple_items(text)) values.push_back(parsed(name, item, parse));
  return values;
}

template <class T>
std::vector<T> host_copy(const Array& array, DType dtype) {
  std::vector<T> values(array.shape().count());
  if (!values.empty()) as_dtype(array, dtype).copy_to_host(values.data(), std::ssize(values));
  return values;
}

template <class T>
T only(const std::vector<T>& values, size_t operand) {
  MOXIE_REQUIRE(values.size() == 1, "operand {}: expected one element, found {}", operand,
                values.size());
  return values[0];
}

}  // namespace

const std::string& Attributes::text(std::string_view name) const {
  const auto found = text_.find(name);
  MOXIE_REQUIRE(found != text_.end(), "the required attribute '{}' is missing", name);
  return found->second;
}

int64_t Attributes::integer(std::string_view name, std::optional<int64_t> otherwise) const {
  return otherwise && !has_attribute(name) ? *otherwise : parsed(name, text(name), parse_integer);
}

double Attributes::number(std::string_view name, std::optional<double> otherwise) const {
  return otherwise && !has_attribute(name) ? *otherwise : parsed(name, text(name), parse_real);
}

std::string_view Attributes::choice(std::string_view name,
                                    std::initializer_list<std::string_view> choices) const {
  if (!has_attribute(name)) return *choices.begin();
  MOXIE_REQUIRE(std::ranges::count(choices, text(name)) > 0, ErrorKind::kNotImplemented,
                "attribute '{}': expected one of {}, found {}", name,
                fmt::join(choices.begin(), choices.end(), ", "), quoted(text(name)));
  return text(name);
}

Integers Attributes::integers(std::string_view name, const Integers& otherwise) const {
  return has_attribute(name) ? parsed_list(name, text(name), parse_integer) : otherwise;
}

Numbers Attributes::numbers(std::string_view name) const {
  return parsed_list(name, text(name), parse_real);
}

DType Attributes::dtype(std::string_view name, DType otherwise) const {
  return integer(name, 0) == 0 ? otherwise : dtype_from_onnx(integer(name));
}

size_t Call::place_of(size_t i) const {
  MOXIE_REQUIRE(has(i), "the required operand {} is missing", i);
  return places_[i];
}

Value Call::real(size_t i) const {
  return cast((*this)[i], compute_type((*this)[i].dtype(), DType::kFloat32));
}

Integers Call::known_integers(size_t i) const {
  return host_copy<int64_t>(known_elements(in_, place_of(i)), DType::kInt64);
}

Numbers Call::known_numbers(size_t i) const {
  return host_copy<double>(known_elements(in_, place_of(i)), DType::kFloat64);
}

int64_t Call::known_integer(size_t i) const { return only(known_integers(i), i); }

double Call::known_number(size_t i) const { return only(known_numbers(i), i); }

Integers Call::listed(std::string_view attribute, size_t i) const {
  return has(i) ? known_integers(i) : integers(attribute);
}

bool Definition::understands(std::string_view attribute) const {
  return std::ranges::any_of(std::views::split(attributes, ' '), [&](const auto& word) {
    return std::string_view(word.begin(), word.end()) == attribute;
  });
}

const Definition* find_definition(std::string_view name) {
  const auto found = immortal<Table>().find(name);
  return found == immortal<Table>().end() ? nullptr : &found->second;
}

Define::Define(std::initializer_list<Definition> definitions) {
  for (const Definition& definition : definitions) immortal<Table>()[definition.name] = definition;
}

DType dtype_from_onnx(int64_t code) {
  MOXIE_REQUIRE(code >= 0 && code < std::ssize(kElementTypes), ErrorKind::kNotImplemented,
                "ONNX's element type {} is not implemented", code);
  MOXIE_REQUIRE(kElementTypes[code].dtype != DType::kUnknown, ErrorKind::kNotImplemented,
                "tensors of {} are not implemented", kElementTypes[code].name);
  return kElementTypes[code].dtype;
}

int onnx_code_of(DType dtype) {
  return static_cast<int>(std::ranges::find(kElementTypes, dtype, &ElementType::dtype) -
                          kElementTypes);
}

Shape shape_of(const Integers& extents) {
  MOXIE_REQUIRE(std::ranges::none_of(extents, [](int64_t extent) { return extent < 0; }),
                "expected a shape without negative extents, found {}", dims_of(extents));
  return dims_of(extents);
}

Dims distinct_axes(const Integers& axes, int rank) {
  Dims result;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    MOXIE_REQUIRE(!result.contains(axis), "expected each axis once, found {} twice", axis);
    result.push_back(axis);
  }
  return result;
}

int64_t table_size(int64_t elements) {
  constexpr int64_t kMostElements = 1 << 24;
  MOXIE_REQUIRE(elements >= 0 && elements <= kMostElements,
                "expected to need a table of 0 to {} numbers, found {}", kMostElements, elements);
  return elements;
}

Values delegate(std::string_view name, const AttributeMap& attributes, Values operands) {
  const OperationPtr operation = operator_named(name).configure(attributes);
  std::vector<TensorType> types;
  for (const Value& operand : operands) types.push_back(operand.type());
  Inputs in{std::move(operands), expected_outputs(*operation, types)};
  return operation->compute(in);
}

}  // namespace moxie::onnx_ops

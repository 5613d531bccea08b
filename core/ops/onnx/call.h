// ONNX's operators. All are kinds of the one operator `_onnx`, and each is a row of a table here.
#pragma once

#include <optional>
#include <string_view>

#include "ops/operation.h"

namespace moxie::onnx_ops {

inline constexpr int kOldestOpset = 7;
inline constexpr int kNewestOpset = 29;

using Integers = std::vector<int64_t>;
using Numbers = std::vector<double>;

// A node's attributes under ONNX's names. A list is written (1, 2), and a dtype by ONNX's number.
// A tensor is its elements in a list, with the attributes `dtype` and `shape` beside it.
class Attributes {
 public:
  explicit Attributes(const AttributeMap& text) : text_(text) {}

  bool has_attribute(std::string_view name) const { return text_.contains(name); }
  // Without a default, the attribute is required.
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = {}) const;
  double number(std::string_view name, std::optional<double> otherwise = {}) const;
  bool flag(std::string_view name, bool otherwise = false) const {
    return integer(name, otherwise) != 0;
  }
  const std::string& text(std::string_view name) const;
  // The first choice is the default.
  std::string_view choice(std::string_view name,
                          std::initializer_list<std::string_view> choices) const;
  Integers integers(std::string_view name, const Integers& otherwise = {}) const;
  Numbers numbers(std::string_view name) const;
  DType dtype(std::string_view name, DType otherwise) const;

 private:
  const AttributeMap& text_;
};

// What a body is given. Operands have ONNX's positions, and optional ones may be absent.
class Call : public Attributes {
 public:
  Call(const AttributeMap& text, int opset, const Inputs& in, std::span<const int> places)
      : Attributes(text), opset(opset), results(in.expected.size()), in_(in), places_(places) {}

  size_t size() const { return places_.size(); }
  bool has(size_t i) const { return i < size() && places_[i] >= 0; }
  const Value& operator[](size_t i) const { return in_[place_of(i)]; }
  // In float32 or float64, whichever holds it.
  Value real(size_t i) const;
  DType result_type(size_t i = 0) const { return in_.expected[i].dtype; }

  // The elements of an operand that the definition lists as known.
  Integers known_integers(size_t i) const;
  Numbers known_numbers(size_t i) const;
  // Of its only element.
  int64_t known_integer(size_t i) const;
  double known_number(size_t i) const;
  // For what was an attribute in old opsets, and is an operand in new ones. Empty if it is neither.
  Integers listed(std::string_view attribute, size_t i) const;

  const int opset;
  const size_t results;

 private:
  size_t place_of(size_t i) const;

  const Inputs& in_;
  std::span<const int> places_;  // of each operand among the inputs, or -1
};

// The dtype of a result, from those of the operands. Those that are absent or unknown are kUnknown.
using TypeRule = DType (*)(const Attributes& node, std::span<const DType> operands, size_t result);

template <size_t kOperand>
DType like(const Attributes& /*node*/, std::span<const DType> operands, size_t /*result*/) {
  return kOperand < operands.size() ? operands[kOperand] : DType::kUnknown;
}
template <DType kType>
DType always(const Attributes& /*node*/, std::span<const DType> /*operands*/, size_t /*result*/) {
  return kType;
}
// The first result is like the first operand.
template <DType kType>
DType data_then(const Attributes& node, std::span<const DType> operands, size_t result) {
  return result == 0 ? like<0>(node, operands, result) : kType;
}

struct Definition {
  enum class Nature {
    kPure,
    kReadsShapes,  // and no elements
    kRandom,
    kSizedByData,  // so it cannot be compiled
  };

  std::string_view name;
  // Its results are converted to the dtypes that `types` gives. Shape inference runs it on float32.
  Values (*body)(const Call& call);
  std::string_view attributes;  // all that it understands, with spaces between them
  TypeRule types = like<0>;
  std::vector<size_t> known;  // the operands whose elements it reads
  Nature nature = Nature::kPure;

  bool understands(std::string_view attribute) const;
  bool reads(size_t operand) const { return std::ranges::count(known, operand) > 0; }
};

// Null if there is none.
const Definition* find_definition(std::string_view name);

// A static object of this type adds definitions.
struct Define {
  Define(std::initializer_list<Definition> definitions);
};

// Between dtypes and the numbers of TensorProto.DataType. The first throws for one that we lack.
DType dtype_from_onnx(int64_t code);
int onnx_code_of(DType dtype);

inline Dims dims_of(const Integers& values) { return {values.begin(), values.end()}; }
// These throw for a negative extent, and for an axis that is missing or repeated.
Shape shape_of(const Integers& extents);
Dims distinct_axes(const Integers& axes, int rank);
// Throws past the size of the tables that bodies may build on the host.
int64_t table_size(int64_t elements);

// Runs the body of one of MXNet's operators that has no gradient rule of its own.
Values delegate(std::string_view name, const AttributeMap& attributes, Values operands);

}  // namespace moxie::onnx_ops

// The sample table. docs/adding-an-operator.md describes its rows.
#pragma once

#include <optional>
#include <random>
#include <set>

#include "support/abi.h"

namespace test {

using Doubles = std::vector<double>;

// An array of any dtype, as plain numbers. In a row it may be no more than a partly known shape.
struct Tensor {
  Shape shape;  // -1 for an unknown extent
  bool has_rank = true;
  std::optional<int> dtype;
  std::string domain;  // what values are drawn from, if the row gives none
  Doubles values;

  static Tensor of(const Array& array);
  // Rounds the values to the dtype, which is float32 if there is none.
  Array array() const;
};

using Tensors = std::vector<Tensor>;

struct Sample {
  std::string place;  // the file, the line and the start of its text
  std::string op;
  Tensors inputs;
  Attributes attributes;
  std::set<std::string> marks;
  std::map<std::string, Tensors> fields;  // gives, gradients, heads, leaves, into, infers
  std::string failure;
  Names names;

  bool has(const std::string& mark_or_field) const {
    return marks.contains(mark_or_field) || fields.contains(mark_or_field);
  }
  // Whether the row is a valid call that needs nothing but its inputs, and that can be bound.
  bool runs() const { return failure.empty() && !has("into") && !has("infers") && !has("eager"); }
};

using Samples = std::vector<Sample>;

bool is_floating(int dtype);
std::vector<std::string> split(const std::string& text, char separator);
Doubles draw(const Shape& shape, const std::string& domain, std::mt19937& random);

// Every row, with values for its inputs.
const Samples& table();
Samples read_samples(const std::string& path);

// The path of a file that reference.py writes. Skips the test if it is not there.
std::string reference_file(const std::string& name);

}  // namespace test

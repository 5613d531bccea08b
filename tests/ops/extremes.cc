#include "ops/extremes.h"

#include <fmt/ranges.h>
#include <moxie/moxie.h>

#include <nlohmann/json.hpp>

namespace test {
namespace {

constexpr int64_t kOne = 1;
const Shape kSmall = {0, 0, 1, 1, -1, -1, 2, -2, 3, -3, 4, -4, 5, 17};
const Shape kLarge = {255,        1 << 12,    65535,     65536,      1 << 24,      -(1 << 24),
                      1 << 30,    INT32_MAX,  INT32_MIN, kOne << 31, kOne << 32,   kOne << 40,
                      kOne << 53, kOne << 62, INT64_MAX, INT64_MIN,  -(kOne << 62)};
const Names kReals = {"0",   "-0",   "-1",    "1",     "0.5",    "-2.5", "1e-30", "1e-320", "1e4",
                      "3e9", "-3e9", "1e+19", "1e300", "-1e300", "inf",  "-inf",  "nan",    "nan"};
const Names kDTypes = {"float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"};
constexpr size_t kMaxRank = 16;

struct Dice {
  std::mt19937& random;

  size_t below(size_t limit) const { return random() % limit; }
  bool one_in(size_t cases) const { return below(cases) == 0; }
  template <class List>
  auto& among(List& list) const {
    return list[below(list.size())];
  }
  int64_t integer() const { return among(one_in(2) ? kSmall : kLarge); }
  int64_t extent() const { return one_in(3) ? integer() : static_cast<int64_t>(below(3)); }
  size_t rank() const { return one_in(8) ? kMaxRank - below(2) : below(6); }
};

// What is outside the declared bounds stops at the parser, so most such numbers become the bound.
std::string number_for(const Extremes::Attribute& attribute, const Dice& dice) {
  const std::string text =
      attribute.type.starts_with("float") ? dice.among(kReals) : std::to_string(dice.integer());
  const double number = std::strtod(text.c_str(), nullptr);
  const double nearest = std::clamp(number, attribute.least, attribute.most);
  return nearest == number || dice.one_in(8) ? text : fmt::to_string(nearest);
}

std::string tuple_for(const Extremes::Attribute& attribute, std::string text, const Dice& dice) {
  std::erase_if(text, [](char c) { return c == '(' || c == ')'; });
  Names items = split(text, ',');
  if (items.empty() || dice.one_in(4)) items.resize(dice.rank(), "1");
  if (dice.one_in(3)) {
    std::ranges::fill(items, number_for(attribute, dice));
  } else if (!items.empty()) {
    dice.among(items) = number_for(attribute, dice);
  }
  return fmt::format("({})", fmt::join(items, ","));
}

void change_attribute(const Extremes::Attribute& attribute, Attributes& all, const Dice& dice) {
  std::string& text = all[attribute.name];
  if (dice.one_in(20)) {
    text = dice.one_in(2) ? "None" : "";
  } else if (dice.one_in(20)) {
    all.erase(attribute.name);
  } else if (!attribute.choices.empty()) {
    text = dice.among(attribute.choices);
  } else if (attribute.type == "bool") {
    text = dice.one_in(2) ? "True" : "False";
  } else if (attribute.type == "ints" || attribute.type == "floats") {
    text = tuple_for(attribute, text, dice);
  } else {
    text = number_for(attribute, dice);
  }
}

// Wherever the extent occurs, so that the inputs still fit together.
void replace_extent(Tensors& inputs, const Dice& dice, int64_t extent) {
  const Shape& shape = dice.among(inputs).shape;
  if (shape.empty()) return;
  const int64_t old = dice.among(shape);
  for (Tensor& input : inputs) std::ranges::replace(input.shape, old, extent);
}

void change_shapes(Tensors& inputs, const Dice& dice) {
  Shape& shape = dice.among(inputs).shape;
  const Shape before = shape;
  switch (dice.below(6)) {
    case 0:
      shape.resize(dice.rank(), 1);
      break;
    case 1:
      if (shape.size() < kMaxRank) shape.insert(shape.begin(), dice.extent());
      break;
    case 2:
      if (!shape.empty()) dice.among(shape) = dice.extent();
      break;
    case 3:
      // An empty array exists however long its other axes are.
      replace_extent(inputs, dice, dice.among(kLarge));
      return replace_extent(inputs, dice, 0);
    default:
      return replace_extent(inputs, dice, dice.extent());
  }
  if (dice.one_in(2)) return;
  for (Tensor& input : inputs) {
    if (input.shape == before) input.shape = shape;
  }
}

void change_inputs(Tensors& inputs, const Dice& dice) {
  const size_t kind = dice.below(16);
  if (kind < 9) {
    change_shapes(inputs, dice);
  } else if (kind < 12) {
    dice.among(inputs).domain = dice.among(kReals);
  } else if (kind < 15) {
    const int dtype = dice.one_in(9) ? int{kBFloat16} : static_cast<int>(dice.below(8));
    const std::optional<int> before = std::exchange(dice.among(inputs).dtype, dtype);
    for (Tensor& input : inputs) {
      if (kind < 14 && input.dtype == before) input.dtype = dtype;
    }
  } else {
    inputs.resize(dice.below(inputs.size() + 2), Tensor(inputs[0]));
  }
}

Extremes::Attribute attribute_of(const nlohmann::json& argument) {
  const auto bound = [&](const char* key, double otherwise) {
    return argument[key].is_number() ? argument[key].get<double>() : otherwise;
  };
  return {argument["name"], argument["type"],
          argument["choices"].is_null() ? Names() : argument["choices"].get<Names>(),
          bound("minimum", -HUGE_VAL), bound("maximum", HUGE_VAL)};
}

}  // namespace

std::vector<Extremes> Extremes::all() {
  const char* text = nullptr;
  ok(MoxieGetOperators(&text));
  const nlohmann::json registry = nlohmann::json::parse(text);
  std::vector<Extremes> operators;
  for (const nlohmann::json& description : registry["operators"]) {
    if (!description["implemented"]) continue;
    Extremes& op = operators.emplace_back();
    op.name_ = description["name"];
    Sample plain{.op = op.name_};
    for (const nlohmann::json& argument : description["arguments"]) {
      if (argument["kind"] == "attribute") {
        op.attributes_.push_back(attribute_of(argument));
      } else {
        plain.inputs.push_back({.shape = {2, 3}});
      }
    }
    for (const Sample& row : table()) {
      const auto is_small = [](const Tensor& input) { return input.values.size() <= 1000; };
      if (row.op != op.name_ || !row.failure.empty() || row.has("infers")) continue;
      if (std::ranges::all_of(row.inputs, is_small)) op.rows_.push_back(row);
    }
    if (op.rows_.empty()) op.rows_.push_back(plain);
  }
  return operators;
}

Sample Extremes::draw(std::mt19937& random) const {
  const Dice dice{random};
  const Sample& row = dice.among(rows_);
  Sample sample{.op = name_, .inputs = row.inputs, .attributes = row.attributes};
  for (Tensor& input : sample.inputs) input.domain.clear();
  for (size_t changes = 1 + dice.below(3); changes > 0; --changes) {
    if (!attributes_.empty() && (sample.inputs.empty() || dice.one_in(2))) {
      change_attribute(dice.among(attributes_), sample.attributes, dice);
    } else if (!sample.inputs.empty()) {
      change_inputs(sample.inputs, dice);
    }
  }
  if (row.has("numpy") || dice.one_in(2)) sample.marks.insert("numpy");
  return sample;
}

std::string row_of(const Sample& sample) {
  std::string row = sample.op + " |";
  for (const Tensor& input : sample.inputs) {
    row += input.shape.empty() ? " scalar" : fmt::format(" {}", fmt::join(input.shape, "x"));
    if (input.dtype) row += ":" + (input.dtype == kBFloat16 ? "bfloat16" : kDTypes[*input.dtype]);
    if (!input.domain.empty()) row += fmt::format("(with {})", input.domain);
  }
  row += " |";
  for (const auto& [key, value] : sample.attributes) row += fmt::format(" {}={}", key, value);
  return sample.has("numpy") ? row + " | numpy" : row;
}

}  // namespace test

#include "base/attributes.h"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/tuple.h"

namespace moxie {
namespace {

bool is_none(std::string_view text) { return trim(text) == "None"; }

int64_t tuple_integer(std::string_view item, std::string_view tuple) {
  const auto value = parse_integer(item);
  MOXIE_REQUIRE(value, "expected a tuple of integers, found {}", quoted(tuple));
  return *value;
}

// The name of a field's type and the text of its value, as MXNet's descriptions have them.
using Description = std::pair<std::string, std::string>;

Description describe(bool value) { return {"boolean", value ? "1" : "0"}; }
Description describe(int value) { return {"int", fmt::format("'{}'", value)}; }
Description describe(int64_t value) { return {"long", fmt::format("{}", value)}; }
Description describe(double value) { return {"float", fmt::format("{}", value)}; }
Description describe(const std::string& value) { return {"string", fmt::format("'{}'", value)}; }
Description describe(DType value) {
  return {"string", value == DType::kUnknown ? "'None'" : fmt::format("'{}'", value)};
}
Description describe(const Dims& value) {
  return {"Shape(tuple)", fmt::format("[{}]", fmt::join(value.begin(), value.end(), ","))};
}
Description describe(const Shape& value) {
  return value.has_rank() ? describe(static_cast<const Dims&>(value))
                          : Description{"Shape(tuple)", "None"};
}
Description describe(const OptionalDims&) { return {"Shape(tuple)", "[]"}; }
Description describe(const std::vector<double>& value) {
  return {"tuple of <float>", fmt::format("[{}]", fmt::join(value, ","))};
}
Description describe(const std::optional<int64_t>& value) {
  return {"int or None", value ? fmt::format("'{}'", *value) : "'None'"};
}
Description describe(const std::optional<Dims>& value) {
  return {"Shape or None", value ? describe(*value).second : "None"};
}
template <class T>
Description describe(const std::optional<T>& value) {
  const auto [type, text] = describe(value.value_or(T{}));
  return {type + " or None", value ? text : "None"};
}

}  // namespace

bool is_annotation(std::string_view key) {
  return key.size() > 4 && key.starts_with("__") && key.ends_with("__");
}

bool parse_boolean(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word == "true" || word == "1") return true;
  MOXIE_REQUIRE(word == "false" || word == "0", "expected true or false, found {}", quoted(text));
  return false;
}

Dims parse_dims(std::string_view text) {
  Dims dims;
  if (is_none(text)) return dims;
  for (const std::string_view item : tuple_items(text)) dims.push_back(tuple_integer(item, text));
  return dims;
}

Shape parse_shape(std::string_view text) {
  if (is_none(text)) return Shape::unknown();
  const Dims extents = parse_dims(text);
  MOXIE_REQUIRE(std::ranges::all_of(extents, [](int64_t n) { return n >= kUnknownExtent; }),
                "expected a shape without negative extents, found {}", quoted(text));
  return numpy_shapes() ? Shape(extents) : Shape::from_legacy(extents);
}

// Turns the text of one attribute into a field of any supported type.
struct Attribute::Reader {
  const Attribute& attribute;
  std::string_view text;

  template <class Number>
  Number in_range(Number number) const {
    const auto value = static_cast<double>(number);
    const double least = attribute.least_;
    const double most = attribute.most_;
    const bool has_most = most < std::numeric_limits<double>::infinity();
    if (has_most) {
      MOXIE_REQUIRE(value >= least && value <= most, "expected a value from {} to {}, found {}",
                    least, most, number);
    } else if (least > -std::numeric_limits<double>::infinity()) {
      MOXIE_REQUIRE(value >= least, "expected a value of at least {}, found {}", least, number);
    }
    return number;
  }

  double real(std::string_view item) const {
    const auto value = parse_real(item);
    if (value) return in_range(*value);
    // Python writes a boolean operand as it would any other scalar.
    MOXIE_REQUIRE(item == "True" || item == "False", "expected a number, found {}", quoted(text));
    return in_range(item == "True" ? 1.0 : 0.0);
  }

  void read(bool& field) const { field = parse_boolean(text); }
  void read(double& field) const { field = real(text); }
  void read(Shape& field) const { field = parse_shape(text); }
  void read(int64_t& field) const {
    const auto value = parse_integer(text);
    MOXIE_REQUIRE(value, "expected an integer, found {}", quoted(text));
    field = in_range(*value);
  }
  void read(int& field) const {
    int64_t wide = 0;
    read(wide);
    MOXIE_REQUIRE(std::in_range<int>(wide), "expected a 32-bit integer, found {}", wide);
    field = static_cast<int>(wide);
  }
  void read(std::string& field) const {
    const auto& choices = attribute.choices_;
    field = choices.empty() ? text : trim(text);
    MOXIE_REQUIRE(choices.empty() || std::ranges::find(choices, field) != choices.end(),
                  "expected one of {}, found {}{}", fmt::join(choices, ", "), quoted(text),
                  suggest(field, choices));
  }
  void read(DType& field) const {
    std::string name;
    read(name);
    field = name == "None" ? DType::kUnknown : dtype_from_name(name);
  }
  void read(Dims& field) const {
    field = parse_dims(text);
    for (const int64_t value : field) in_range(value);
  }
  void read(OptionalDims& field) const {
    field.clear();
    for (const std::string_view item : tuple_items(text)) {
      field.push_back(is_none(item) ? std::nullopt : std::optional(tuple_integer(item, text)));
    }
  }
  void read(std::vector<double>& field) const {
    field.clear();
    for (const std::string_view item : tuple_items(text)) field.push_back(real(item));
  }
  template <class T>
  void read(std::optional<T>& field) const {
    field.reset();
    if (!is_none(text)) read(field.emplace());
  }
};

Attribute& Attribute::required() {
  required_ = true;
  return *this;
}

Attribute& Attribute::range(double least, double most) {
  least_ = least;
  most_ = most;
  return *this;
}

Attribute& Attribute::choices(std::vector<std::string> names) {
  choices_ = std::move(names);
  std::ranges::sort(choices_);
  return *this;
}

std::string Attribute::type_name() const {
  const auto [type, initial] = std::visit([](const auto& v) { return describe(v); }, default_);
  return type;
}

std::string Attribute::default_text() const {
  const auto [type, initial] = std::visit([](const auto& v) { return describe(v); }, default_);
  return initial;
}

std::string Attribute::type_description() const {
  std::string type = type_name();
  if (!choices_.empty()) {
    std::vector<std::string> names;
    for (const std::string& name : choices_) names.push_back(name == "None" ? name : quoted(name));
    type = fmt::format("{{{}}}", fmt::join(names, ", "));
  }
  return required_ ? type + ", required"
                   : fmt::format("{}, optional, default={}", type, default_text());
}

Attribute& Schema::add(std::string name, const void* field, Attribute::Field initial,
                       std::string doc) {
  Attribute& attribute = attributes_.emplace_back();
  attribute.name_ = std::move(name);
  attribute.doc_ = std::move(doc);
  attribute.default_ = std::move(initial);
  attribute.offset_ = static_cast<const char*>(field) - prototype_;
  if (std::holds_alternative<DType>(attribute.default_)) {
    attribute.choices(
        {"bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8"});
  }
  return attribute;
}

bool Schema::has(std::string_view name) const {
  return std::ranges::find(attributes_, name, &Attribute::name) != attributes_.end();
}

void Schema::parse(const AttributeMap& text, void* object, UnknownKeys unknown) const {
  for (const auto& [key, value] : text) {
    if (unknown == UnknownKeys::kIgnore || is_annotation(key) || has(key)) continue;
    std::vector<std::string> names;
    for (const Attribute& attribute : attributes_) names.push_back(attribute.name_);
    const std::string hint = suggest(key, names);
    MOXIE_REQUIRE(hint.empty(), "unknown attribute {}{}", quoted(key), hint);
    MOXIE_REQUIRE(!names.empty(), "expected no attributes, found {}", quoted(key));
    fail("unknown attribute {}; expected one of {}", quoted(key), fmt::join(names, ", "));
  }
  for (const Attribute& attribute : attributes_) {
    const auto found = text.find(attribute.name_);
    if (found == text.end()) {
      MOXIE_REQUIRE(!attribute.required_, "the required attribute '{}' is missing",
                    attribute.name_);
      continue;
    }
    void* field = static_cast<char*>(object) + attribute.offset_;
    const auto read = [&]<class T>(const T&) {
      Attribute::Reader{attribute, found->second}.read(*static_cast<T*>(field));
    };
    in_context([&] { return fmt::format("attribute '{}'", attribute.name_); },
               [&] { std::visit(read, attribute.default_); });
  }
}

}  // namespace moxie

// Typed attributes that arrive as text. Operators, iterators, optimizers and the like are structs
// that describe their fields once; parsing, validation and documentation follow from that.
//
//   struct Sgd {
//     double momentum = 0;  // the initial value is the default
//     void declare(Schema& schema) {
//       schema.attribute("momentum", momentum, "Share of the last step that is kept.").range(0, 1);
//     }
//   };
//   Sgd sgd = parse_attributes<Sgd>({{"momentum", "0.9"}});
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace moxie {

using AttributeMap = std::map<std::string, std::string, std::less<>>;

// A tuple such as (None, 2).
using OptionalDims = std::vector<std::optional<int64_t>>;

// Keys of the form __x__ are notes on a node, and no operator's business.
bool is_annotation(std::string_view key);

// These read every front end's spelling, and throw for anything else.
bool parse_boolean(std::string_view text);
Dims parse_dims(std::string_view text);
// "None" is an unknown rank and -1 an unknown extent; outside NumPy-shape mode, so are () and 0.
Shape parse_shape(std::string_view text);

class Attribute {
 public:
  Attribute& required();
  // Bounds for a number, or for each element of a tuple.
  Attribute& range(double least, double most);
  Attribute& at_least(double least) { return range(least, most_); }
  // For a string, or a DType. "None" among them makes an optional string, or DType::kUnknown,
  // legal.
  Attribute& choices(std::vector<std::string> names);

  const std::string& name() const { return name_; }
  const std::string& doc() const { return doc_; }
  bool is_required() const { return required_; }
  // In MXNet's notation, which binding generators parse: "int, optional, default='1'".
  std::string type_description() const;
  // Its parts: "int" and "'1'".
  std::string type_name() const;
  std::string default_text() const;
  const std::vector<std::string>& allowed_names() const { return choices_; }
  std::pair<double, double> bounds() const { return {least_, most_}; }

 private:
  friend class Schema;
  using Field = std::variant<bool, int, int64_t, double, std::string, DType, Dims, Shape,
                             OptionalDims, std::vector<double>, std::optional<bool>,
                             std::optional<int64_t>, std::optional<double>, std::optional<Dims>>;
  struct Reader;

  std::string name_;
  std::string doc_;
  Field default_;
  std::ptrdiff_t offset_ = 0;
  bool required_ = false;
  double least_ = -std::numeric_limits<double>::infinity();
  double most_ = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices_;
};

enum class UnknownKeys { kRefuse, kIgnore };

class Schema {
 public:
  // Fields are located by their distance from `prototype`, the object whose fields get declared.
  explicit Schema(const void* prototype) : prototype_(static_cast<const char*>(prototype)) {}

  // The order of declaration is public: bindings take attributes by position.
  template <class T>
  Attribute& attribute(std::string name, const T& field, std::string doc) {
    return add(std::move(name), &field, Attribute::Field(std::in_place_type<T>, field),
               std::move(doc));
  }

  const std::vector<Attribute>& attributes() const { return attributes_; }
  bool has(std::string_view name) const;

  // Sets the fields of `object`, which is of the prototype's type, from text.
  void parse(const AttributeMap& text, void* object, UnknownKeys unknown) const;

 private:
  Attribute& add(std::string name, const void* field, Attribute::Field initial, std::string doc);

  const char* prototype_;
  std::vector<Attribute> attributes_;
};

template <class T>
T parse_attributes(const AttributeMap& text, UnknownKeys unknown = UnknownKeys::kRefuse) {
  T object{};
  Schema schema(&object);
  object.declare(schema);
  schema.parse(text, &object, unknown);
  return object;
}

}  // namespace moxie

// The registries of operators and iterators as JSON. moxie/registry.h defines the format.
#include <moxie/registry.h>

#include <cmath>

#include "base/process.h"
#include "base/text.h"
#include "guard.h"
#include "io/iterator.h"
#include "operator.h"
#include "ops/registry.h"
#include "profiler/json.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr std::string_view kNone = "None";

bool is_implemented(std::string_view doc) { return !doc.starts_with("Not implemented"); }

bool names_dtype(std::string_view name) {
  try {
    dtype_from_name(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// `type` is in MXNet's notation.
std::string type_of(std::string_view type, const std::vector<std::string>& choices) {
  if (type.starts_with("boolean")) return "bool";
  if (type == "int") return "int32";
  if (type == "long" || type == "int or None") return "int64";
  if (type.starts_with("float")) return "float";
  if (type.starts_with("Shape")) return "ints";
  if (type == "tuple of <float>") return "floats";
  MOXIE_REQUIRE(type == "string", "expected a known type of attribute, found {}", quoted(type));
  return !choices.empty() && std::ranges::all_of(choices, names_dtype) ? "dtype" : "string";
}

Json real_of(std::string_view text) {
  const double number = parse_real(text).value_or(NAN);
  return std::isfinite(number) ? Json(number) : Json(text);
}

Json value_of(std::string_view type, std::string_view text) {
  if (type == "bool") return parse_boolean(text);
  if (type == "float") return real_of(text);
  if (type.starts_with("int")) return Json::parse(text);
  if (type != "floats") return text;
  Json numbers = Json::array();
  for (text.remove_prefix(1); text.size() > 1;) {
    const size_t end = text.find_first_of(",]");
    numbers.push_back(real_of(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  return numbers;
}

Json bound_of(double bound) {
  if (std::isinf(bound)) return nullptr;
  const bool is_whole = bound == std::trunc(bound) && std::abs(bound) < 0x1p63;
  return is_whole ? Json(static_cast<int64_t>(bound)) : Json(bound);
}

Json describe(const Attribute& attribute) {
  std::vector<std::string> choices = attribute.allowed_names();
  const bool may_choose_none = std::erase(choices, kNone) > 0;
  const std::string type = type_of(attribute.type_name(), choices);
  std::string text = attribute.default_text();
  if (text.starts_with('\'')) text = text.substr(1, text.size() - 2);
  const bool is_nullable = may_choose_none || attribute.type_name().ends_with(kNone) ||
                           (type == "ints" && text == kNone);
  Json json{{"name", attribute.name()}, {"kind", "attribute"},
            {"doc", attribute.doc()},   {"type", type},
            {"nullable", is_nullable},  {"required", attribute.is_required()}};
  if (!attribute.is_required()) {
    json["default"] = is_nullable && text == kNone ? Json() : value_of(type, text);
    json["default_text"] = text;
  }
  json["choices"] = choices.empty() ? Json() : Json(choices);
  json["minimum"] = bound_of(attribute.bounds().first);
  json["maximum"] = bound_of(attribute.bounds().second);
  return json;
}

Json describe(const Operator& op) {
  const Signature& signature = op.signature();
  Json arguments = Json::array();
  auto input = signature.inputs.begin();
  for (const Operator::Argument& argument : op.arguments()) {
    if (argument.attribute) {
      arguments.push_back(describe(*argument.attribute));
      continue;
    }
    const bool is_list = argument.type.ends_with("[]");
    Json json{
        {"name", argument.name}, {"kind", is_list ? "input_list" : "input"}, {"doc", argument.doc}};
    if (!is_list) json["auxiliary"] = argument.type != "Symbol" && input++->is_state();
    arguments.push_back(std::move(json));
  }
  const auto hidden = signature.outputs.begin() + signature.visible_outputs();
  return {{"name", op.name()},
          {"aliases", op.aliases()},
          {"doc", op.doc()},
          {"implemented", is_implemented(op.doc())},
          {"arguments", std::move(arguments)},
          {"outputs", std::vector(signature.outputs.begin(), hidden)},
          {"hidden_outputs", std::vector(hidden, signature.outputs.end())},
          {"count_attribute", op.is_variadic() ? Json("num_args") : Json()}};
}

Json describe(const IteratorKind& kind) {
  Json arguments = Json::array();
  for (const Attribute& attribute : kind.attributes) arguments.push_back(describe(attribute));
  return {{"name", kind.name},
          {"doc", kind.doc},
          {"implemented", is_implemented(kind.doc)},
          {"arguments", std::move(arguments)}};
}

std::string registry_text() {
  Json json;
  for (const Operator* op : all_operators()) json["operators"].push_back(describe(*op));
  for (const IteratorKind& kind : all_iterator_kinds()) json["iterators"].push_back(describe(kind));
  return to_text(json);
}

struct Description {
  std::string text = registry_text();
};

}  // namespace

int MoxieGetOperators(const char** json) {
  return guard([&] { required(json, "json") = for_current_operators<Description>().text.c_str(); });
}

#include "reports.h"

#include <nlohmann/json.hpp>

namespace moxie::cli {
namespace {

using Json = nlohmann::json;

template <class T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

std::vector<Summary::Entry> read_entries(const Json& list) {
  std::vector<Summary::Entry> entries;
  for (const Json& entry : list) entries.push_back({entry.at("node"), entry.at("output")});
  return entries;
}

Summary::Role read_role(const Json& node) {
  if (!node.at("operator").is_null()) return Summary::Role::kOperator;
  if (node.at("role") == "data") return Summary::Role::kData;
  return node.at("role") == "label" ? Summary::Role::kLabel : Summary::Role::kParameter;
}

Summary::Node read_node(const Json& json) {
  Summary::Node node{.name = json.at("name"),
                     .role = read_role(json),
                     .op = unless_null<std::string>(json.at("operator")).value_or(""),
                     .inputs = read_entries(json.at("inputs")),
                     .parameters = unless_null<int64_t>(json.at("parameters")),
                     .flops = unless_null<double>(json.at("flops"))};
  for (const auto& [key, value] : json.at("attributes").items()) {
    if (!key.starts_with("__")) node.attributes[key] = value;
  }
  for (const Json& shape : json.at("shapes")) node.shapes.push_back(unless_null<Shape>(shape));
  return node;
}

}  // namespace

Summary summarize(SymbolHandle symbol, const Shapes& shapes) {
  const ShapeList list(shapes);
  const char* text = nullptr;
  check(MoxieSymbolSummarize(symbol, list.size(), list.names.data(), list.ranks.data(),
                             list.extents.data(), &text));
  const Json json = Json::parse(text);
  Summary summary{.outputs = read_entries(json.at("outputs")),
                  .parameters = unless_null<int64_t>(json.at("parameters")),
                  .flops = unless_null<double>(json.at("flops"))};
  for (const Json& node : json.at("nodes")) summary.nodes.push_back(read_node(node));
  return summary;
}

std::vector<KernelTime> last_profile() {
  const char* text = nullptr;
  check(MoxieProfileGet(&text));
  std::vector<KernelTime> kernels;
  for (const Json& row : Json::parse(text)) {
    kernels.push_back({row.at("node"), row.at("kernel"), row.at("seconds"), row.at("flops")});
  }
  return kernels;
}

}  // namespace moxie::cli

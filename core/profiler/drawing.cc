#include "profiler/drawing.h"

#include <fmt/ranges.h>

#include <array>

#include "base/error.h"

namespace moxie {
namespace {

struct DotOptions {
  std::string title = "model";
  std::string direction = "TB";
  bool hide_weights = true;

  void declare(Schema& schema) {
    schema.attribute("title", title, "The graph's name.");
    schema.attribute("direction", direction, "The way in which data flows.")
        .choices({"TB", "BT", "LR", "RL"});
    schema.attribute("hide_weights", hide_weights, "Leave out weights and auxiliary states.");
  }
};

bool is_operator(const Json& node) { return !node["operator"].is_null(); }

bool is_parameter(const Json& node) {
  return !is_operator(node) && (node["role"] == "weight" || node["role"] == "state");
}

std::string kind_of(const Json& node) {
  if (is_operator(node)) return node["operator"];
  return node["role"] == "data" ? "input" : node["role"];
}

std::string shape_text(const Json& node, size_t output) {
  const Json& shapes = node["shapes"];
  if (output >= shapes.size() || shapes[output].is_null()) return "";
  return fmt::format("({})", fmt::join(shapes[output].get<std::vector<int64_t>>(), ", "));
}

std::string count_text(const Json& count) {
  return count.is_null() ? "?" : fmt::format("{}", fmt::group_digits(count.get<int64_t>()));
}

// Without its quotes, fmt's string literal is text with nothing unprintable in it.
std::string escaped(std::string_view text) {
  constexpr int kLongest = 200;  // Graphviz refuses very long strings
  const std::string literal = fmt::format("{:?}", fmt::format("{:.{}}", text, kLongest));
  return literal.substr(1, literal.size() - 2);
}

// For use between quotes, where Graphviz reads escapes and HTML entities.
std::string dot_text(std::string_view text) {
  const std::string literal = escaped(text);
  std::string result;
  for (size_t i = 0; i < literal.size(); ++i) {
    result += literal[i];
    if (literal[i] == '&') result += "amp;";
    if (literal[i] != '\\') continue;
    const char next = literal[++i];
    if (next != '"' && next != '\\') result += '\\';
    result += next;
  }
  return result;
}

std::string label_of(const Json& node) {
  std::string label = dot_text(node["name"].get<std::string>()) + "\\n" + kind_of(node);
  for (const char* key :
       {"act_type", "pool_type", "kernel", "stride", "num_filter", "num_hidden"}) {
    if (!node["attributes"].contains(key)) continue;
    label += fmt::format("\\n{} {}", key, dot_text(node["attributes"][key].get<std::string>()));
  }
  return label;
}

// Takes the options that start with "node." out of the map.
std::string take_node_style(AttributeMap& options) {
  constexpr std::string_view kPrefix = "node.";
  std::string style;
  std::erase_if(options, [&](const auto& option) {
    if (!option.first.starts_with(kPrefix)) return false;
    style += fmt::format(R"(, "{}"="{}")", dot_text(option.first.substr(kPrefix.size())),
                         dot_text(option.second));
    return true;
  });
  return style;
}

}  // namespace

std::string summary_dot(const Json& summary, AttributeMap options) {
  const std::string style = take_node_style(options);
  const auto chosen = parse_attributes<DotOptions>(options);
  const Json& nodes = summary["nodes"];
  const auto is_hidden = [&](const Json& node) {
    return chosen.hide_weights && is_parameter(node);
  };

  std::string dot = fmt::format(
      "digraph \"{}\" {{\n  rankdir={};\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=9];\n",
      dot_text(chosen.title), chosen.direction);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Json& node = nodes[i];
    if (is_hidden(node)) continue;
    const char* colour = !is_operator(node)       ? "#d9f0d3"
                         : node["parameters"] > 0 ? "#c6dbef"
                                                  : "#f0f0f0";
    dot += fmt::format("  n{} [label=\"{}\", fillcolor=\"{}\"{}];\n", i, label_of(node), colour,
                       style);
    for (const Json& input : node["inputs"]) {
      const size_t source = input["node"];
      if (is_hidden(nodes[source])) continue;
      dot += fmt::format("  n{} -> n{} [label=\" {}\"];\n", source, i,
                         shape_text(nodes[source], input["output"]));
    }
  }
  return dot + "}\n";
}

std::string summary_table(const Json& summary) {
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows = {{"Layer", "Operator", "Output shape", "Parameters", "Inputs"}};
  for (const Json& node : summary["nodes"]) {
    if (is_parameter(node)) continue;
    std::vector<std::string> inputs;
    for (const Json& input : node["inputs"]) {
      const Json& source = summary["nodes"][input["node"].get<size_t>()];
      if (!is_parameter(source)) inputs.push_back(escaped(source["name"].get<std::string>()));
    }
    rows.push_back({escaped(node["name"].get<std::string>()), kind_of(node), shape_text(node, 0),
                    count_text(node["parameters"]), fmt::to_string(fmt::join(inputs, ", "))});
  }
  rows.push_back({"Total", "", "", count_text(summary["parameters"])});

  std::array<size_t, 4> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    table += fmt::format("{:{}}  {:{}}  {:{}}  {:>{}}{}{}\n", row[0], widths[0], row[1], widths[1],
                         row[2], widths[2], row[3], widths[3], row[4].empty() ? "" : "  ", row[4]);
  }
  return table;
}

}  // namespace moxie

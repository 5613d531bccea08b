// moxie inspect

#include <fmt/ranges.h>

#include "commands.h"
#include "model.h"
#include "text.h"

namespace moxie::cli {
namespace {

using Role = Summary::Role;
constexpr auto kRight = Table::Align::kRight;

std::string_view dtype_name(int code) {
  constexpr std::string_view kNames[] = {"float32", "float64", "float16", "uint8", "int32",
                                         "int8",    "int64",   "bool",    "int16", "uint16",
                                         "uint32",  "uint64",  "bfloat16"};
  return code >= 0 && code < std::ssize(kNames) ? kNames[code] : "none";
}

void print_arrays(const std::string& path) {
  Table table({{"Array"}, {"Type"}, {"Shape"}, {"Elements", kRight}});
  const std::vector<NamedArray> arrays = load_arrays(path);
  int64_t total = 0;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const auto& [name, array] = arrays[i];
    int dtype = 0;
    check(MXNDArrayGetDType(array, &dtype));
    const Shape shape = shape_of(array);
    const int64_t elements = dtype < 0 ? 0 : element_count(shape);
    total += elements;
    table.add_row({name.empty() ? fmt::format("[{}]", i) : name, std::string(dtype_name(dtype)),
                   to_text(shape), with_commas(elements)});
  }
  if (!arrays.empty()) table.print();
  fmt::println("\nArrays    {}\nElements  {}", with_commas(std::ssize(arrays)), with_commas(total));
}

// Parameters count towards their operator, and get no row of their own.
bool is_shown(const Summary::Node& node) { return node.role != Role::kParameter; }

std::string kind_of(const Summary::Node& node) {
  if (node.role == Role::kOperator) return node.op;
  return node.role == Role::kLabel ? "label" : "input";
}

// Empty unless all are known.
std::string shapes_of(const Summary::Node& node) {
  std::vector<std::string> texts;
  for (const auto& shape : node.shapes) {
    if (!shape) return "";
    texts.push_back(to_text(*shape));
  }
  return fmt::format("{}", fmt::join(texts, " "));
}

std::string attributes_of(const Summary::Node& node) {
  std::string text;
  for (const auto& [key, value] : node.attributes) text += fmt::format("{}={} ", key, value);
  return text;
}

void print_layers(const Model& model, const Summary& summary) {
  Table table({{"Layer"},
               {"Operator"},
               {"Output shape"},
               {"Parameters", kRight},
               {"FLOPs", kRight},
               {"Attributes"}});
  int64_t layers = 0;
  for (const Summary::Node& node : summary.nodes) {
    if (!is_shown(node)) continue;
    layers += node.role == Role::kOperator;
    // Without shapes, the attributes are what tells about a layer's size.
    table.add_row({node.name, kind_of(node), shapes_of(node),
                   node.parameters > 0 ? with_commas(*node.parameters) : "",
                   node.flops > 0 ? with_si_prefix(*node.flops) : "",
                   !summary.flops && node.role == Role::kOperator ? attributes_of(node) : ""});
  }
  table.print();

  const std::string input = model.inputs().empty() ? "NAME" : printable(model.inputs().front());
  const std::string unknown = fmt::format("unknown without --shape {}=...", input);
  fmt::println("\nLayers      {}", with_commas(layers));
  fmt::println("Parameters  {}", summary.parameters ? with_commas(*summary.parameters) : unknown);
  fmt::println("FLOPs       {}", summary.flops ? with_si_prefix(*summary.flops) : unknown);
}

}  // namespace

void inspect(const InspectFlags& flags) {
  const bool needs_symbol = flags.dot || !flags.model.shapes.empty();
  const ModelFiles files =
      find_model(flags.model, needs_symbol ? Companion::kSymbol : Companion::kNone);
  if (files.symbol.empty() && !files.params.empty()) return print_arrays(files.params);

  const Model model = Model::load(files, flags.model.names.front());
  const Shapes shapes = model.input_shapes(flags.model);
  if (flags.dot) return fmt::print("{}", model.to_dot(shapes));
  print_layers(model, model.summarize(shapes));
  if (!files.params.empty()) fmt::println("Weights     {}", printable(files.params));
}

}  // namespace moxie::cli

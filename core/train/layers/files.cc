#include "train/layers/files.h"

#include <set>

#include "base/file.h"
#include "base/text.h"
#include "train/layers/tracing.h"

namespace moxie::nn {
namespace {

// Each array of the file that is one of the parameters, with that parameter's position.
std::vector<std::pair<size_t, Array>> match(const NamedParameters& parameters,
                                            const NamedArrays& contents, bool allows_extra) {
  MOXIE_REQUIRE(contents.names.size() == contents.arrays.size(), ErrorKind::kValue,
                "expected arrays with names, found none");
  std::map<std::string, size_t> positions;
  std::vector<std::string> names;
  for (size_t i = 0; i < parameters.size(); ++i) {
    positions[names.emplace_back(parameters[i].saved_name)] = i;
    for (const char* prefix : {"", "arg:", "aux:"})
      positions.emplace(prefix + parameters[i].name, i);
  }
  std::vector<std::pair<size_t, Array>> matches;
  for (size_t i = 0; i < contents.names.size(); ++i) {
    const std::string& name = contents.names[i];
    const auto found = positions.find(name);
    if (found != positions.end()) matches.emplace_back(found->second, contents.arrays[i]);
    MOXIE_REQUIRE(found != positions.end() || allows_extra, ErrorKind::kValue,
                  "expected only parameters of the layer, found {}{}", quoted(name),
                  suggest(name, names));
  }
  return matches;
}

}  // namespace

void save_parameters(const Layer& layer, const std::string& path) {
  const NamedParameters parameters = layer.parameters();
  // In a file without any dot, Gluon expects whole names, even of a layer made from a symbol.
  const bool has_dots = std::ranges::any_of(parameters, [](const NamedParameter& each) {
    return each.saved_name.find('.') != std::string::npos;
  });
  NamedArrays contents;
  for (const NamedParameter& each : parameters) {
    contents.names.push_back(has_dots ? each.saved_name : each.name);
    contents.arrays.push_back(each.value().array);
  }
  save_params(path, contents);
}

void load_parameters(const Layer& layer, const std::string& path, bool allows_missing,
                     bool allows_extra) {
  const NamedArrays contents = load_params(path);
  const NamedParameters parameters = layer.parameters();
  in_file(path, [&] {
    const auto matches = match(parameters, contents, allows_extra);
    std::set<const Parameter*> found;
    for (const auto& [position, array] : matches) {
      parameters[position].in_context([&](Parameter& each) {
        MOXIE_REQUIRE(!array.is_none(), ErrorKind::kValue, "expected an array with contents");
        each.require_fit(array.type());
        found.insert(&each);
      });
    }
    for (const NamedParameter& each : parameters) {
      MOXIE_REQUIRE(allows_missing || found.contains(each.parameter.get()), ErrorKind::kValue,
                    "expected an array for parameter {}, found none", quoted(each.name));
    }
    for (const auto& [position, array] : matches) {
      parameters[position].in_context([&](Parameter& each) { each.set_value(array); });
    }
  });
}

// Traced afresh, so that the variables have the shapes and multipliers of today.
Symbol symbol_of(Layer& layer, size_t input_count) {
  const autograd::ModeScope inference({});
  return TracedLayer(layer, input_count).graph().symbol();
}

void export_layer(Layer& layer, size_t input_count, const std::string& prefix, int epoch) {
  Checkpoint checkpoint{symbol_of(layer, input_count)};
  const Graph graph(checkpoint.symbol);
  std::map<std::string, ArrayMap*> homes;
  for (const Node* variable : graph.arguments()) {
    homes[variable->name] = &checkpoint.parameters.arguments;
  }
  for (const Node* variable : graph.auxiliary_states()) {
    homes[variable->name] = &checkpoint.parameters.auxiliary_states;
  }
  for (const NamedParameter& each : layer.parameters()) {
    if (ArrayMap* const home = homes[each.name]) (*home)[each.name] = each.value().array;
  }
  save_checkpoint(prefix, epoch, checkpoint);
}

}  // namespace moxie::nn

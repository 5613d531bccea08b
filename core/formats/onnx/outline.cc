#include "formats/onnx/outline.h"

#include <unordered_set>

#include "base/file.h"
#include "formats/onnx.h"

namespace moxie {
namespace onnx_format {

Names names_read_by(const Step& step) {
  Names names = step.inputs;
  for (const Outline& subgraph : step.subgraphs) {
    names.insert(names.end(), subgraph.outputs.begin(), subgraph.outputs.end());
    for (const Step& inner : subgraph.steps)
      std::ranges::move(names_read_by(inner), std::back_inserter(names));
  }
  return names;
}

void remove_dead_steps(Outline& graph) {
  std::unordered_set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
  const auto is_needed = [&](const std::string& name) {
    return !name.empty() && needed.contains(name);
  };
  for (auto step = graph.steps.end(); step != graph.steps.begin();) {
    if (std::ranges::none_of((--step)->outputs, is_needed)) {
      step = graph.steps.erase(step);
      continue;
    }
    for (std::string& name : names_read_by(*step)) needed.insert(std::move(name));
  }
}

}  // namespace onnx_format

Checkpoint load_onnx(const std::string& path) {
  return in_file(path, [&] {
    using namespace onnx_format;
    Outline graph = read_outline(path);
    fuse_patterns(graph);
    remove_dead_steps(graph);
    use_layers(graph);
    remove_dead_steps(graph);
    return build_checkpoint(graph);
  });
}

}  // namespace moxie

#include "graph/placement.h"

#include <ranges>

namespace moxie {

std::vector<Device> place_nodes(const Graph& graph, const Device& fallback,
                                const DeviceGroups& groups) {
  std::vector<std::optional<Device>> placed(graph.nodes().size());
  for (const NodePtr& node : graph.nodes()) {
    std::optional<Device>& device = placed[graph.node_id(*node)];
    const auto group = node->attributes.find("__ctx_group__");
    if (group != node->attributes.end() && groups.contains(group->second)) {
      device = groups.at(group->second);
    }
    for (const Entry& input : node->inputs) {
      if (!device) device = placed[graph.node_id(*input.node)];
    }
  }
  for (const NodePtr& node : std::views::reverse(graph.nodes())) {
    for (const Entry& input : node->inputs) {
      std::optional<Device>& device = placed[graph.node_id(*input.node)];
      if (!device) device = placed[graph.node_id(*node)];
    }
  }
  std::vector<Device> devices;
  for (const auto& device : placed) devices.push_back(device.value_or(fallback));
  return devices;
}

}  // namespace moxie

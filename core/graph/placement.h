// Model parallelism: which device each node of a graph belongs to.
#pragma once

#include <map>

#include "base/device.h"
#include "graph/graph.h"

namespace moxie {

using DeviceGroups = std::map<std::string, Device, std::less<>>;

// A device for each node. One whose __ctx_group__ is among the groups has that group's. Any other
// follows its first placed input, or else a placed user, or else has the default.
std::vector<Device> place_nodes(const Graph& graph, const Device& fallback,
                                const DeviceGroups& groups);

}  // namespace moxie

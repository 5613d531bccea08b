// Replacing connected parts of a graph by single nodes that hold them as subgraphs.
#pragma once

#include "graph/graph.h"

namespace moxie {

// Decides the parts. It is asked only about operators that were in the graph at the start.
class Partitioner {
 public:
  virtual ~Partitioner() = default;

  // A part grows from the first node that can start one, along the edges that are allowed.
  virtual bool starts(const Node& node) = 0;
  virtual bool extends(const Node& member, const Node& neighbour, bool is_input) = 0;
  // Which of the members to keep.
  virtual std::vector<const Node*> filter(std::vector<const Node*> members) { return members; }

  // The node to stand for a part, or null to leave that as it is. `sources` has what each variable
  // of the part is outside it. The node gets its inputs afterwards.
  virtual NodePtr replace(const Symbol& part, std::span<const Entry> sources) = 0;
};

// Changes the symbol's own nodes. A part has a variable for each use of something outside it or,
// with `shares_inputs`, one for all uses.
void partition(Symbol& symbol, Partitioner& partitioner, bool shares_inputs);

}  // namespace moxie

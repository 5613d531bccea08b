// Inference of shapes and dtypes, forward and backward through a graph, to a fixed point.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace moxie {

// Both take and return one fact for each entry of the graph, unknown where nothing is known. A
// variable's __shape__ and __dtype__ annotations fill in what is not given. A contradiction throws
// an error that names the node.
std::vector<Shape> infer_shapes(const Graph& graph, std::vector<Shape> known);
std::vector<DType> infer_types(const Graph& graph, std::vector<DType> known);

// Both at once, for binding. Dtypes that stay unknown become float32; if a shape stays unknown,
// this throws an error that lists the variables concerned. In a graph that needs arrays, only the
// shapes of variables must be known.
std::vector<TensorType> infer_completely(const Graph& graph, std::vector<Shape> shapes,
                                         std::vector<DType> dtypes);

// Whether it has an operation that does, or one that takes a shape from the data.
bool needs_arrays(const Graph& graph);

// The floating-point operations of one inference through the node, given every entry's type.
double node_flops(const Graph& graph, const Node& node, const std::vector<TensorType>& types);

}  // namespace moxie

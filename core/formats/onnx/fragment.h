// The ONNX nodes that one node of a Symbol becomes, for one set of shapes.
#pragma once

#include <onnx.pb.h>

#include "array/array.h"
#include "graph/symbol.h"
#include "ops/onnx/call.h"

namespace moxie::onnx_format {

using onnx_ops::Integers;

struct NodeAttribute {
  std::string name;
  std::variant<int64_t, double, std::string, Integers, std::vector<double>,
               std::vector<std::string>, Array>
      value;
};

// The writer makes a fragment for each of several sizes of the inputs. Their nodes must agree, so
// whatever depends on a size goes through `extents`.
class Fragment {
 public:
  struct Extents {
    std::string name;
    Integers values;
    bool is_reshape = false;  // so one of them can be left to ONNX
  };

  // The names that it makes start with `prefix`.
  Fragment(std::string prefix, int opset) : opset(opset), prefix_(std::move(prefix)) {}

  // These return the name of the first result.
  std::string add(std::string_view type, const std::vector<std::string>& inputs,
                  const std::vector<NodeAttribute>& attributes = {}, size_t results = 1);
  std::string scalar(double value, DType dtype);
  std::string integers(const Integers& values);
  std::string extents(const Dims& values, bool is_reshape = false);
  std::string cast(const std::string& x, DType from, DType to);
  std::string reshape(const std::string& x, const Shape& shape);
  std::string slice(const std::string& x, int64_t axis, int64_t begin, int64_t end);
  // `type` is that of a reduction, which keeps its axes.
  std::string reduce(std::string_view type, const std::string& x, const Integers& axes);
  // For what ONNX cannot say. It is an error only if an output of the model depends on it.
  std::string refuse(std::string_view what);

  // Of the node that was added last.
  std::vector<std::string> results() const {
    return {nodes.back().output().begin(), nodes.back().output().end()};
  }

  const int opset;
  std::vector<onnx::NodeProto> nodes;
  std::vector<Extents> sizes;

 private:
  std::string fresh_name();

  std::string prefix_;
  int count_ = 0;
};

inline Integers integers_of(const Dims& values) { return {values.begin(), values.end()}; }

// These two add a node's operator to the fragment, and return the names of its outputs.

// For those that ONNX has too. It returns none for any other.
std::vector<std::string> write_directly(Fragment& fragment, const Node& node,
                                        const std::vector<std::string>& inputs,
                                        std::span<const TensorType> types);
// For any whose body can run on these types: it writes the primitives.
std::vector<std::string> write_by_tracing(Fragment& fragment, const Node& node,
                                          const std::vector<std::string>& inputs,
                                          std::span<const TensorType> types,
                                          std::vector<TensorType> expected);

// A part of the latter: an expression's results, in its compute type.
std::vector<std::string> write_expression(Fragment& fragment, const Expression& expression,
                                          const std::vector<std::string>& inputs);

}  // namespace moxie::onnx_format

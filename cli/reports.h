// What the library reports as JSON: the summary of a symbol, and the profile of its kernels.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api.h"

namespace moxie::cli {

// Whatever is optional is absent if it cannot be inferred.
struct Summary {
  enum class Role { kOperator, kData, kLabel, kParameter };
  struct Entry {
    size_t node;
    size_t output;
  };
  struct Node {
    std::string name;
    Role role;
    std::string op;
    std::map<std::string, std::string> attributes;  // without annotations such as __init__
    std::vector<Entry> inputs;
    std::vector<std::optional<Shape>> shapes;
    std::optional<int64_t> parameters;
    std::optional<double> flops;
  };

  std::optional<Shape> shape(Entry entry) const {
    const auto& shapes = nodes.at(entry.node).shapes;  // of the visible outputs only
    return entry.output < shapes.size() ? shapes[entry.output] : std::nullopt;
  }

  std::vector<Node> nodes;
  std::vector<Entry> outputs;
  std::optional<int64_t> parameters;
  std::optional<double> flops;
};

Summary summarize(SymbolHandle symbol, const Shapes& shapes = {});

// Seconds and FLOPs are sums over all calls.
struct KernelTime {
  std::string node;
  std::string kernel;
  double seconds;
  double flops;
};

std::vector<KernelTime> last_profile();

}  // namespace moxie::cli

// The axes of an exported model whose sizes stay open. Bodies see only complete shapes, so the
// writer runs them for a few sizes, its probes, and works out here how extents follow from those.
#pragma once

#include <optional>

#include "formats/onnx/fragment.h"

namespace moxie::onnx_format {

class OpenAxes {
 public:
  static constexpr int kProbes = 3;

  // `shapes` are those of the inputs, in which an unknown extent is open.
  explicit OpenAxes(const std::map<std::string, Shape>& shapes);

  bool empty() const { return axes_.empty(); }
  // Sizes differ widely, so that a bound on an extent shows, and are primes, so that products do.
  Shape probed(Shape shape, int probe) const;

  // Changes to larger sizes; false if there are none.
  bool enlarge() { return !empty() && !std::exchange(is_large_, true); }

  // These take an extent's values in the first so many probes.

  // That of the axis which it always equals; empty if there is none.
  std::string name_of(const Integers& values) const;
  // Adds nodes that compute the extents from the inputs. Nothing if one is neither fixed nor a
  // multiple of a product of open sizes.
  std::optional<std::string> compute(Fragment& out,
                                     std::span<const Fragment::Extents* const> probes) const;

 private:
  struct Axis {
    int index;
    std::string input;  // one that has it
  };

  int64_t size_of(size_t axis, size_t probe) const;
  std::optional<std::string> compute_one(Fragment& out, const Integers& values) const;

  std::vector<Axis> axes_;
  bool is_large_ = false;
};

}  // namespace moxie::onnx_format

#include "formats/onnx/open_axes.h"

namespace moxie::onnx_format {
namespace {

constexpr int64_t kSizes[][OpenAxes::kProbes] = {
    {67, 101, 499}, {71, 107, 503}, {73, 109, 509}, {79, 113, 491}, {83, 127, 487}};
constexpr int64_t kLargeSizes[][OpenAxes::kProbes] = {
    {521, 811, 1511}, {523, 821, 1523}, {541, 823, 1531}, {547, 827, 1543}, {557, 829, 1549}};
constexpr int64_t kBatchSizes[OpenAxes::kProbes] = {7, 59, 1009};

bool is_fixed(const Integers& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

}  // namespace

OpenAxes::OpenAxes(const std::map<std::string, Shape>& shapes) {
  for (const auto& [input, shape] : shapes) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == kUnknownExtent && std::ranges::count(axes_, axis, &Axis::index) == 0)
        axes_.push_back({axis, input});
    }
  }
  MOXIE_REQUIRE(axes_.size() <= std::size(kSizes), "expected at most {} open axes, found {}",
                std::size(kSizes), axes_.size());
}

int64_t OpenAxes::size_of(size_t axis, size_t probe) const {
  return axes_[axis].index == 0 ? kBatchSizes[probe]
                                : (is_large_ ? kLargeSizes : kSizes)[axis][probe];
}

Shape OpenAxes::probed(Shape shape, int probe) const {
  for (size_t i = 0; i < axes_.size(); ++i) {
    const int axis = axes_[i].index;
    if (axis < shape.rank() && shape[axis] == kUnknownExtent) shape[axis] = size_of(i, probe);
  }
  return shape;
}

std::string OpenAxes::name_of(const Integers& values) const {
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    size_t probe = 0;
    while (probe < values.size() && values[probe] == size_of(axis, probe)) ++probe;
    if (probe == values.size()) return fmt::format("axis{}", axes_[axis].index);
  }
  return "";
}

std::optional<std::string> OpenAxes::compute_one(Fragment& out, const Integers& values) const {
  Integers rests = values;
  std::vector<size_t> factors;
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    while (!is_fixed(rests)) {
      Integers quotients;
      for (size_t probe = 0; probe < rests.size(); ++probe) {
        if (rests[probe] % size_of(axis, probe) == 0)
          quotients.push_back(rests[probe] / size_of(axis, probe));
      }
      if (quotients.size() < rests.size()) break;
      rests = quotients;
      factors.push_back(axis);
    }
  }
  if (!is_fixed(rests)) return {};
  std::string product = out.integers({rests[0]});
  for (const size_t axis : factors) {
    const auto& [index, input] = axes_[axis];
    product = out.add("Mul", {product, out.slice(out.add("Shape", {input}), 0, index, index + 1)});
  }
  return product;
}

std::optional<std::string> OpenAxes::compute(
    Fragment& out, std::span<const Fragment::Extents* const> probes) const {
  Integers fixed = probes[0]->values;
  std::vector<Integers> columns(fixed.size());
  for (const Fragment::Extents* probe : probes) {
    if (probe->values.size() != fixed.size()) return {};
    for (size_t i = 0; i < fixed.size(); ++i) columns[i].push_back(probe->values[i]);
  }
  const auto open = std::ranges::count_if(columns, std::not_fn(is_fixed));
  if (open == 1 && probes[0]->is_reshape)
    fixed[std::ranges::find_if_not(columns, is_fixed) - columns.begin()] = -1;
  if (open <= (probes[0]->is_reshape ? 1 : 0)) return out.integers(fixed);
  std::vector<std::string> parts;
  for (const Integers& column : columns) {
    const std::optional<std::string> part = compute_one(out, column);
    if (!part) return {};
    parts.push_back(*part);
  }
  return out.add("Concat", parts, {{"axis", int64_t{0}}});
}

}  // namespace moxie::onnx_format

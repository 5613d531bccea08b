#include "backend/layout.h"

#include <cstdlib>

#include "base/error.h"

namespace moxie {

Layout Layout::strided(const TensorType& type, const Dims& strides) {
  Layout layout{type, strides};
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (type.shape[axis] == 1) layout.strides[axis] = 0;
  }
  return layout;
}

Layout Layout::dense(const TensorType& type, const Dims& order) {
  Layout layout{type, order};
  int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    const int64_t extent = type.shape[order[i]];
    layout.strides[order[i]] = extent == 1 ? 0 : stride;
    stride = checked_multiply(stride, extent);
  }
  return layout;
}

Layout Layout::row_major(const TensorType& type) {
  return dense(type, Dims::range(type.shape.rank()));
}

Layout Layout::channels_last(const TensorType& type) {
  Dims order = Dims::range(type.shape.rank());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return dense(type, order);
}

Dims Layout::order() const {
  Dims order = Dims::range(strides.size());
  for (int i = 0; i < order.size(); ++i) {
    for (int j = i + 1; j < order.size() && strides[i] != 0; ++j) {
      if (std::abs(strides[order[j]]) > std::abs(strides[order[i]])) std::swap(order[i], order[j]);
    }
  }
  return order;
}

bool Layout::repeats_elements() const {
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0 && shape[axis] > 1) return true;
  }
  return false;
}

Layout Layout::broadcast_to(const Shape& target) const {
  Layout layout{{target, dtype}, Dims::filled(target.rank() - shape.rank(), 0)};
  layout.strides.append(strides);
  return layout;
}

std::optional<Layout> Layout::reshaped(const Shape& target) const {
  Dims result = Dims::filled(target.rank(), 0);
  // From the innermost axis out, target axes are cut from runs of evenly spaced elements.
  int source = shape.rank();
  int64_t run = 1;
  int64_t stride = 0;
  for (int axis = target.rank() - 1; axis >= 0; --axis) {
    while (run % target[axis] != 0) {
      if (shape[--source] == 1) continue;
      if (run == 1) stride = strides[source];
      if (run > 1 && strides[source] != stride * run) return std::nullopt;
      run *= shape[source];
    }
    result[axis] = stride;
    stride *= target[axis];
    run /= target[axis];
  }
  return strided({target, dtype}, result);
}

std::string format_as(const Layout& layout) {
  return fmt::format("{} by {}", layout.type(), layout.strides);
}

}  // namespace moxie

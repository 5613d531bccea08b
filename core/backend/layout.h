#pragma once

#include <optional>
#include <string>

#include "base/dtype.h"

namespace moxie {

// Where a tensor's elements lie. Strides count elements and may be negative; a stride of 0 repeats
// an element. An axis of extent 1 always has stride 0, so equal layouts compare equal.
struct Layout : TensorType {
  Dims strides;

  static Layout strided(const TensorType& type, const Dims& strides);
  // Without gaps. `order` lists the axes from the outermost to the innermost.
  static Layout dense(const TensorType& type, const Dims& order);
  static Layout row_major(const TensorType& type);
  // Axis 1 innermost: how activations lie between convolutions.
  static Layout channels_last(const TensorType& type);

  const TensorType& type() const { return *this; }
  // The axes from the outermost to the innermost. Axes of stride 0 keep their places.
  Dims order() const;
  bool is_dense() const { return *this == dense(*this, order()); }
  bool is_row_major() const { return *this == row_major(*this); }
  bool repeats_elements() const;

  // The same elements seen with another shape: by NumPy's broadcasting, and in row-major order.
  Layout broadcast_to(const Shape& target) const;
  std::optional<Layout> reshaped(const Shape& target) const;

  bool operator==(const Layout&) const = default;
};

std::string format_as(const Layout& layout);

}  // namespace moxie

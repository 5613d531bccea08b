#pragma once

#include <mxnet-cpp/base.h>

namespace mxnet {
namespace cpp {

/// Extents. Negative numbers pass through, as the codes of Reshape and as axes.
struct Shape {
  Shape() = default;
  explicit Shape(const std::vector<index_t>& extents) : extents_(extents) {}
  explicit Shape(index_t s1) : extents_{s1} {}
  Shape(index_t s1, index_t s2) : extents_{s1, s2} {}
  Shape(index_t s1, index_t s2, index_t s3) : extents_{s1, s2, s3} {}
  Shape(index_t s1, index_t s2, index_t s3, index_t s4) : extents_{s1, s2, s3, s4} {}
  Shape(index_t s1, index_t s2, index_t s3, index_t s4, index_t s5)
      : extents_{s1, s2, s3, s4, s5} {}

  Shape& operator=(const std::vector<index_t>& extents) { return *this = Shape(extents); }
  template <class Iterator>
  void CopyFrom(Iterator begin, Iterator end) {
    extents_.assign(begin, end);
  }

  const index_t* data() const { return extents_.data(); }
  index_t* data() { return extents_.data(); }
  index_t ndim() const { return static_cast<index_t>(extents_.size()); }
  index_t& operator[](index_t axis) { return extents_[checked(axis)]; }
  const index_t& operator[](index_t axis) const { return extents_[checked(axis)]; }
  /// The number of elements.
  size_t Size() const { return static_cast<size_t>(moxie_detail::product(extents_)); }
  bool operator==(const Shape& other) const { return extents_ == other.extents_; }
  bool operator!=(const Shape& other) const { return extents_ != other.extents_; }

  /// As in "(2,3)" and "(2,)".
  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    const std::vector<int> extents(shape.extents_.begin(), shape.extents_.end());
    return out << "(" + moxie_detail::joined(extents, ",") + (shape.ndim() == 1 ? ",)" : ")");
  }
  friend std::istream& operator>>(std::istream& in, Shape& shape) {
    Tuple<int> extents;
    if (in >> extents) shape.CopyFrom(extents.begin(), extents.end());
    return in;
  }

 private:
  index_t checked(index_t axis) const {
    if (axis >= ndim()) moxie_detail::fail("expected an axis of ", *this, ", found ", axis);
    return axis;
  }

  std::vector<index_t> extents_;
};

}  // namespace cpp
}  // namespace mxnet

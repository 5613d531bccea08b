// Shapes, and the short lists of integers (strides, axes, kernels) that go with them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

namespace moxie {

inline constexpr int kMaxRank = 16;
inline constexpr int64_t kUnknownExtent = -1;

// At most kMaxRank integers, held inline. Growing past that throws.
class Dims {
 public:
  using value_type = int64_t;

  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(values.begin(), values.end()) {}
  template <std::input_iterator Iterator>
  Dims(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<int64_t>(*first));
  }
  static Dims filled(int count, int64_t value);
  // 0, 1, ..., count - 1.
  static Dims range(int count);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t& operator[](int i) { return values_[i]; }
  int64_t operator[](int i) const { return values_[i]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return values_.data() + size_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + size_; }
  const int64_t* data() const { return values_.data(); }
  int64_t& back() { return values_[size_ - 1]; }
  int64_t back() const { return values_[size_ - 1]; }

  void push_back(int64_t value);
  void append(const Dims& values);
  void insert(int position, int64_t value);
  void erase(int position);

  bool contains(int64_t value) const { return std::find(begin(), end(), value) != end(); }
  Dims slice(int first, int last) const { return {begin() + first, begin() + last}; }
  Dims from(int first) const { return slice(first, size_); }
  // Element i of the result is element order[i] of this list.
  Dims permuted(const Dims& order) const;
  // Throws if the product overflows.
  int64_t product() const;

  bool operator==(const Dims& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  std::array<int64_t, kMaxRank> values_{};
  int size_ = 0;
};

// The extents of an array. A shape of unknown rank, one with an unknown extent (-1), an empty one
// (an extent of 0) and a scalar (rank 0, the default) are four different things.
class Shape : public Dims {
 public:
  using Dims::Dims;
  Shape(const Dims& extents) : Dims(extents) {}
  static Shape unknown();
  static Shape of_rank(int rank) { return filled(rank, kUnknownExtent); }
  // MXNet's convention outside NumPy-shape mode: 0 is an unknown extent, and () an unknown rank.
  static Shape from_legacy(const Dims& extents);
  Dims to_legacy() const;

  // 0 if the rank is unknown.
  int rank() const { return size(); }
  bool has_rank() const { return has_rank_; }
  bool is_complete() const { return has_rank_ && !contains(kUnknownExtent); }
  // The number of elements. Throws if the shape is incomplete or the count overflows.
  int64_t count() const;

  // Adds what `other` knows to this shape. Returns false, and changes nothing, if they disagree.
  [[nodiscard]] bool merge(const Shape& other);

  bool operator==(const Shape& other) const {
    return has_rank_ == other.has_rank_ && Dims::operator==(other);
  }

 private:
  bool has_rank_ = true;
};

// "(2, 3)". An unknown extent or rank is written "?".
std::string format_as(const Dims& dims);
std::string format_as(const Shape& shape);

// Maps an axis in [-rank, rank) to [0, rank), and throws for any other.
int normalize_axis(int64_t axis, int rank);

// Arithmetic on sizes that came from a user. These throw on overflow.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace moxie

// Without these, fmt would print both as ranges.
template <>
struct fmt::formatter<moxie::Dims> : formatter<std::string> {
  auto format(const auto& dims, format_context& context) const {
    return formatter<std::string>::format(moxie::format_as(dims), context);
  }
};
template <>
struct fmt::formatter<moxie::Shape> : formatter<moxie::Dims> {};

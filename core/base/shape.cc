#include "base/shape.h"

#include "base/error.h"

namespace moxie {
namespace {

std::string format_list(const Dims& dims, bool mark_unknown) {
  std::string text = "(";
  for (int i = 0; i < dims.size(); ++i) {
    if (i > 0) text += ", ";
    text += mark_unknown && dims[i] == kUnknownExtent ? "?" : std::to_string(dims[i]);
  }
  return text + (dims.size() == 1 ? ",)" : ")");
}

}  // namespace

Dims Dims::filled(int count, int64_t value) {
  Dims dims;
  for (int i = 0; i < count; ++i) dims.push_back(value);
  return dims;
}

Dims Dims::range(int count) {
  Dims dims;
  for (int i = 0; i < count; ++i) dims.push_back(i);
  return dims;
}

void Dims::push_back(int64_t value) {
  MOXIE_REQUIRE(size_ < kMaxRank, "expected at most {} dimensions, found more", kMaxRank);
  values_[size_++] = value;
}

void Dims::append(const Dims& values) {
  for (const int64_t value : Dims(values)) push_back(value);
}

void Dims::insert(int position, int64_t value) {
  push_back(value);
  std::rotate(begin() + position, end() - 1, end());
}

void Dims::erase(int position) {
  std::copy(begin() + position + 1, end(), begin() + position);
  --size_;
}

Dims Dims::permuted(const Dims& order) const {
  Dims result;
  for (const int64_t i : order) result.push_back(values_[i]);
  return result;
}

int64_t Dims::product() const {
  int64_t result = 1;
  for (const int64_t value : *this) {
    MOXIE_REQUIRE(!__builtin_mul_overflow(result, value, &result),
                  "shape {} has more elements than a 64-bit count can hold", *this);
  }
  return result;
}

Shape Shape::unknown() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::from_legacy(const Dims& extents) {
  if (extents.empty()) return unknown();
  Shape shape = extents;
  std::replace(shape.begin(), shape.end(), int64_t{0}, kUnknownExtent);
  return shape;
}

Dims Shape::to_legacy() const {
  Dims extents(begin(), end());
  std::replace(extents.begin(), extents.end(), kUnknownExtent, int64_t{0});
  return extents;
}

int64_t Shape::count() const {
  MOXIE_REQUIRE(has_rank_ && std::all_of(begin(), end(), [](int64_t n) { return n >= 0; }),
                "expected a shape whose extents are all known and not negative, found {}", *this);
  return product();
}

bool Shape::merge(const Shape& other) {
  if (!other.has_rank_) return true;
  Shape merged = has_rank_ ? *this : other;
  if (merged.rank() != other.rank()) return false;
  for (int i = 0; i < merged.rank(); ++i) {
    if (merged[i] == kUnknownExtent) merged[i] = other[i];
    if (other[i] != kUnknownExtent && other[i] != merged[i]) return false;
  }
  *this = merged;
  return true;
}

std::string format_as(const Dims& dims) { return format_list(dims, false); }

std::string format_as(const Shape& shape) {
  return shape.has_rank() ? format_list(shape, true) : "?";
}

int normalize_axis(int64_t axis, int rank) {
  MOXIE_REQUIRE(axis >= -rank && axis < rank,
                "expected an axis from {} to {} for an array of rank {}, found {}", -rank, rank - 1,
                rank, axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  MOXIE_REQUIRE(!__builtin_add_overflow(a, b, &sum), "the size {} + {} overflows 64 bits", a, b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  MOXIE_REQUIRE(!__builtin_mul_overflow(a, b, &product), "the size {} x {} overflows 64 bits", a,
                b);
  return product;
}

}  // namespace moxie

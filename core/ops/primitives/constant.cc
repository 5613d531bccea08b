#include "ops/primitives/constant.h"

#include "backend/constant.h"
#include "base/error.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

template <class T>
Value listed(std::vector<T> elements, const TensorType& type, DType held) {
  constexpr int64_t kLargestExactInteger = int64_t{1} << 53;
  MOXIE_REQUIRE(std::ssize(elements) == type.shape.count(),
                "expected {} elements for shape {}, found {}", type.shape.count(), type.shape,
                elements.size());
  if (elements.empty()) return full(type, 0);
  // A lone number becomes part of the expression that uses it.
  const auto first = static_cast<double>(elements[0]);
  if (elements.size() == 1 && (held == DType::kFloat64 || std::abs(first) < kLargestExactInteger)) {
    return full(type, first);
  }
  prim::Constant primitive;
  primitive.elements = std::move(elements);
  return cast(apply(share(std::move(primitive)), {}, {{type.shape, held}})[0], type.dtype);
}

}  // namespace

Value constant(std::vector<int64_t> elements, const TensorType& type) {
  return listed(std::move(elements), type, DType::kInt64);
}

Value constant(std::vector<double> elements, const TensorType& type) {
  return listed(std::move(elements), type, DType::kFloat64);
}

}  // namespace moxie

#include "train/conversion.h"

#include "array/sparse.h"

namespace moxie {

void read_floats(const Array& array, FunctionRef<void(std::span<const float>)> reader) {
  stored_as(as_dtype(array, DType::kFloat32), StorageType::kDense)
      .read([&](std::span<const std::byte> bytes) {
        reader({reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)});
      });
}

Array join_rows(std::span<const Array> parts, const Device& device) {
  const auto as_rows = [](const Array& x) { return x.shape().rank() > 0 ? x : x.reshaped({1}); };
  TensorType type = as_rows(parts[0]).type();
  type.shape[0] = 0;
  for (const Array& part : parts) {
    const Shape shape = as_rows(part).shape();
    MOXIE_REQUIRE(shape.from(1) == type.shape.from(1), ErrorKind::kValue,
                  "expected outputs whose rows are alike, to join them, found shapes {} and {}",
                  parts[0].shape(), part.shape());
    type.shape[0] += shape[0];
  }
  const Array whole(type, device);
  int64_t row = 0;
  for (const Array& part : parts) {
    const Array rows = as_rows(part);
    whole.slice(row, row + rows.shape()[0]).copy_from(rows);
    row += rows.shape()[0];
  }
  return whole;
}

std::optional<Array> without_padding(const Array& array, int64_t examples, int64_t padding) {
  const Shape& shape = array.shape();
  if (shape.rank() <= 0) return std::nullopt;
  if (padding == 0) return array;
  if (padding > examples || shape[0] % examples != 0) return std::nullopt;
  return slice_rows(array, 0, shape[0] - shape[0] / examples * padding);
}

}  // namespace moxie

#include "train/conversion.h"

#include "ops/eager.h"
#include "ops/primitives/elementwise.h"

namespace moxie {

Array as_dtype(const Array& array, DType dtype) {
  if (array.dtype() == dtype) return array;
  return evaluate_eagerly(array.device(), {&array, 1},
                          [&](const Values& in) { return Values{cast(in[0], dtype)}; })[0];
}

void read_floats(const Array& array, FunctionRef<void(std::span<const float>)> reader) {
  as_dtype(array, DType::kFloat32).read([&](std::span<const std::byte> bytes) {
    reader({reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)});
  });
}

}  // namespace moxie

#include "moxie_objects.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace moxie::capi {

std::vector<InputType> input_types_of(int64_t count, const char* const* names, const int* ranks,
                                      const int64_t* const* shapes, const int* dtypes) {
  std::vector<InputType> inputs;
  for (std::string& name : strings_of(names, count, "names")) {
    const size_t i = inputs.size();
    const int rank = list_of(ranks, count, "ranks")[i];
    if (rank < 0 || rank > kMaxRank) {
      refuse("expected a rank from 0 to {} for {}, found {}", kMaxRank, quoted(name), rank);
    }
    const auto extents = list_of(list_of(shapes, count, "shapes")[i], rank, "shapes");
    const Dims shape(extents.begin(), extents.end());
    if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; })) {
      refuse("expected extents of at least 0 for {}, found ({})", quoted(name),
             fmt::join(extents, ", "));
    }
    inputs.push_back(
        {std::move(name), {shape, dtypes ? dtype_from_code(dtypes[i]) : DType::kUnknown}});
  }
  return inputs;
}

void return_arrays(int64_t* count, const NDArrayHandle** handles, std::span<const Array> arrays) {
  int64_t& count_result = required(count, "count");
  const NDArrayHandle*& handles_result = required(handles, "arrays");
  handles_result = keep<struct ReturnedArrays>(new_array_handles(arrays)).data();
  count_result = std::ssize(arrays);
}

}  // namespace moxie::capi

#include "moxie_objects.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace moxie::capi {

std::vector<InputType> input_types_of(int64_t count, const char* const* names, const int* ranks,
                                      const int64_t* const* shapes, const int* dtypes,
                                      int64_t least_extent) {
  std::vector<InputType> inputs;
  for (std::string& name : strings_of(names, count, "names")) {
    const size_t i = inputs.size();
    const int rank = list_of(ranks, count, "ranks")[i];
    if (rank < 0 || rank > kMaxRank) {
      refuse("expected a rank from 0 to {} for {}, found {}", kMaxRank, quoted(name), rank);
    }
    const auto extents = list_of(list_of(shapes, count, "shapes")[i], rank, "shapes");
    const Dims shape(extents.begin(), extents.end());
    if (std::ranges::any_of(shape, [&](int64_t extent) { return extent < least_extent; })) {
      refuse("expected extents of at least {} for {}, found ({})", least_extent, quoted(name),
             fmt::join(extents, ", "));
    }
    inputs.push_back(
        {std::move(name), {shape, dtypes ? dtype_from_code(dtypes[i]) : DType::kUnknown}});
  }
  return inputs;
}

// The symbol says which variables are auxiliary, so the prefixes add nothing.
ArrayMap parameters_of(int64_t count, const char* const* names, const NDArrayHandle* arrays) {
  const NamedArrays given{arrays_of(arrays, count, "arrays"), strings_of(names, count, "names")};
  ArrayMap result;
  for (size_t i = 0; i < given.names.size(); ++i) {
    std::string_view name = given.names[i];
    if (name.starts_with("arg:") || name.starts_with("aux:")) name.remove_prefix(4);
    MOXIE_REQUIRE(result.emplace(name, given.arrays[i]).second, ErrorKind::kValue,
                  "expected one value for parameter {}, found two", quoted(name));
  }
  return result;
}

void return_arrays(int64_t* count, const NDArrayHandle** handles, std::span<const Array> arrays) {
  int64_t& count_result = required(count, "count");
  const NDArrayHandle*& handles_result = required(handles, "arrays");
  handles_result = keep<struct ReturnedArrays>(new_array_handles(arrays)).data();
  count_result = std::ssize(arrays);
}

void return_named_arrays(int64_t* count, const char* const** names, const NDArrayHandle** handles,
                         NamedArrays contents) {
  required(names, "names") = keep_strings<struct ParameterNames>(std::move(contents.names));
  return_arrays(count, handles, contents.arrays);
}

}  // namespace moxie::capi

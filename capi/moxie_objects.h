// What the handles of moxie.h stand for, and the arguments that several of its functions take.
#pragma once

#include "formats/checkpoint.h"
#include "moxie/moxie.h"
#include "objects.h"
#include "train/inputs.h"

namespace moxie {
class Initializer;
class Metric;
class Module;
class Optimizer;
}  // namespace moxie

namespace moxie::capi {

struct InitializerObject {
  static constexpr std::string_view kKind = "an initializer";
  std::shared_ptr<const Initializer> value;
};

struct OptimizerObject {
  static constexpr std::string_view kKind = "an optimizer";
  std::shared_ptr<Optimizer> value;
};

struct MetricObject {
  static constexpr std::string_view kKind = "a metric";
  std::shared_ptr<Metric> value;
};

struct ModuleObject {
  static constexpr std::string_view kKind = "a module";
  std::shared_ptr<Module> value;
};

inline auto value_of(MoxieInitializer handle) {
  return object_of<InitializerObject>(handle)->value;
}
inline auto value_of(MoxieOptimizer handle) { return object_of<OptimizerObject>(handle)->value; }
inline auto value_of(MoxieMetric handle) { return object_of<MetricObject>(handle)->value; }
inline auto value_of(MoxieModule handle) { return object_of<ModuleObject>(handle)->value; }

template <class Handle>
auto values_of(const Handle* handles, int64_t count, std::string_view name) {
  std::vector<decltype(value_of(Handle{}))> values;
  for (Handle handle : list_of(handles, count, name)) values.push_back(value_of(handle));
  return values;
}

// By variable name: a prefix "arg:" or "aux:" is dropped.
ArrayMap parameters_of(int64_t count, const char* const* names, const NDArrayHandle* arrays);

// `dtypes` may be null.
std::vector<InputType> input_types_of(int64_t count, const char* const* names, const int* ranks,
                                      const int64_t* const* shapes, const int* dtypes,
                                      int64_t least_extent = 0);

// Checks both pointers before it makes a handle for each array.
void return_arrays(int64_t* count, const NDArrayHandle** handles, std::span<const Array> arrays);
void return_named_arrays(int64_t* count, const char* const** names, const NDArrayHandle** handles,
                         NamedArrays contents);

}  // namespace moxie::capi

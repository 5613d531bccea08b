// The C ABI made comfortable: statuses become exceptions, and handles free themselves.
#pragma once

#include <moxie/moxie.h>
#include <mxnet/c_predict_api.h>

#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "shape.h"

namespace moxie::cli {

inline constexpr int kCpu = 1;  // the ABI's device type

std::string last_error();
// Throws the library's last error unless the status is 0.
void check(int status);

template <class Raw, int (*Free)(Raw)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Raw raw) : raw_(raw) {}
  Owned(Owned&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Owned() {
    if (raw_) Free(raw_);
  }

  operator Raw() const { return raw_; }
  // Where a function of the ABI puts a new handle.
  Raw* out() {
    *this = Owned();
    return &raw_;
  }

 private:
  Raw raw_ = nullptr;
};

using Array = Owned<NDArrayHandle, MXNDArrayFree>;
using Symbol = Owned<SymbolHandle, MXSymbolFree>;
using Iterator = Owned<DataIterHandle, MXDataIterFree>;
using Predictor = Owned<PredictorHandle, MXPredFree>;
using Initializer = Owned<MoxieInitializer, MoxieInitializerFree>;
using Optimizer = Owned<MoxieOptimizer, MoxieOptimizerFree>;
using Metric = Owned<MoxieMetric, MoxieMetricFree>;
using Module = Owned<MoxieModule, MoxieModuleFree>;

// The pointers last as long as the strings.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

// Keys and values, as the ABI takes options and attributes.
class Options {
 public:
  Options(std::initializer_list<std::pair<const char*, std::string>> options = {});

  void add(const char* key, std::string value);

  uint32_t size() const { return keys_.size(); }
  const char** keys() { return keys_.data(); }
  const char** values();

 private:
  std::vector<const char*> keys_;
  std::vector<std::string> values_;
  std::vector<const char*> value_pointers_;
};

Array make_array(const Shape& shape, std::span<const float> values);
Shape shape_of(NDArrayHandle array);

struct NamedArray {
  std::string name;  // as in the file, such as "arg:fc1_weight"; empty if the file has no names
  Array array;
};
std::vector<NamedArray> load_arrays(const std::string& path);

}  // namespace moxie::cli

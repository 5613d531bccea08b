// The C ABI made comfortable: statuses become exceptions, and handles free themselves.
#pragma once

#include <moxie/moxie.h>

#include <exception>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "shape.h"

namespace moxie::cli {

inline constexpr int kCpu = 1;  // the ABI's device type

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
using Initializer = Owned<MoxieInitializer, MoxieInitializerFree>;
using Optimizer = Owned<MoxieOptimizer, MoxieOptimizerFree>;
using Metric = Owned<MoxieMetric, MoxieMetricFree>;
using Module = Owned<MoxieModule, MoxieModuleFree>;

// The pointers last as long as the strings.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

// Keys and values, as the ABI takes options and attributes.
class Options {
 public:
  Options(std::initializer_list<std::pair<const std::string, std::string>> options = {})
      : options_(options) {}

  std::string& operator[](const std::string& key) { return options_[key]; }

  uint32_t size() const { return options_.size(); }
  // These last until the options change.
  const char** keys();
  const char** values();

 private:
  std::map<std::string, std::string> options_;
  std::vector<const char*> keys_;
  std::vector<const char*> values_;
};

// Lets C++ be the library's callback. What the work throws makes the library's function fail.
class Callback {
 public:
  // The work says whether to go on.
  explicit Callback(std::function<bool(int64_t, int64_t)> work) : work_(std::move(work)) {}

  // To be given to the library, with this object as the user data.
  static int call(void* self, int64_t first, int64_t second);
  // Takes the status of that function, and throws the work's exception or the library's error.
  void check(int status) const;

 private:
  std::function<bool(int64_t, int64_t)> work_;
  std::exception_ptr failure_;
};

Array make_array(const Shape& shape, std::span<const float> values);
Shape shape_of(NDArrayHandle array);
std::vector<float> values_of(NDArrayHandle array);

struct NamedArray {
  std::string name;  // as in the file, such as "arg:fc1_weight"; empty if the file has no names
  Array array;
};
std::vector<NamedArray> load_arrays(const std::string& path);

// The parallel lists in which the ABI takes them. These point into `all`.
struct ArrayList {
  explicit ArrayList(const std::vector<NamedArray>& all);
  int64_t size() const { return std::ssize(names); }

  std::vector<const char*> names;
  std::vector<NDArrayHandle> arrays;
};

Iterator make_iterator(std::string_view kind, Options options);

// An iterator's batch. The last `padding` rows only fill it up.
struct Batch {
  Array data;  // null after the last batch
  Array labels;
  int64_t padding = 0;
};
Batch next_batch(const Iterator& iterator);

}  // namespace moxie::cli

#include "api.h"

#include <cstring>

#include "text.h"

namespace moxie::cli {

void check(int status) {
  if (status == 0) return;
  // The message starts with the class that Python would raise, such as "ValueError: ".
  std::string message = MXGetLastError();
  if (const size_t colon = message.find(": "); colon != std::string::npos) {
    message.erase(0, colon + 2);
  }
  // The library's advice names attributes, and the user has flags.
  using Advice = std::pair<std::string_view, std::string_view>;
  for (const auto& [attribute, flag] :
       {Advice("set header_lines", "set --header-lines"),
        Advice("set decimal_mark", "set --decimal-mark"), Advice("set fill_value", "set --fill"),
        Advice("set classes", "set --task classify"), Advice("skip_damaged", "--skip-damaged"),
        Advice("CSVIter: '", "'")}) {
    const size_t at = message.rfind(attribute);
    if (at != std::string::npos) message.replace(at, attribute.size(), flag);
  }
  fail("{}", message);
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

const char** Options::keys() {
  keys_.clear();
  for (const auto& [key, value] : options_) keys_.push_back(key.c_str());
  return keys_.data();
}

const char** Options::values() {
  values_.clear();
  for (const auto& [key, value] : options_) values_.push_back(value.c_str());
  return values_.data();
}

int Callback::call(void* self, int64_t first, int64_t second) {
  auto& callback = *static_cast<Callback*>(self);
  try {
    return callback.work_(first, second) ? MOXIE_CONTINUE : MOXIE_STOP;
  } catch (...) {
    callback.failure_ = std::current_exception();
    return -1;
  }
}

void Callback::check(int status) const {
  if (failure_) std::rethrow_exception(failure_);
  cli::check(status);
}

Array make_array(const Shape& shape, std::span<const float> values) {
  Array array;
  check(MXNDArrayCreateEx64(shape.data(), static_cast<int>(shape.size()), kCpu, 0, 0, MOXIE_FLOAT32,
                            array.out()));
  check(MoxieArrayCopyFromBuffer(array, values.data(), MOXIE_FLOAT32, std::ssize(values)));
  return array;
}

Shape shape_of(NDArrayHandle array) {
  int rank = 0;
  const int64_t* extents = nullptr;
  check(MXNDArrayGetShapeEx64(array, &rank, &extents));
  return rank > 0 ? Shape(extents, extents + rank) : Shape();
}

std::vector<float> values_of(NDArrayHandle array) {
  std::vector<float> values(element_count(shape_of(array)));
  check(MoxieArrayCopyToBuffer(array, values.data(), MOXIE_FLOAT32, std::ssize(values)));
  return values;
}

std::vector<NamedArray> load_arrays(const std::string& path) {
  uint32_t count = 0;
  uint32_t name_count = 0;
  NDArrayHandle* handles = nullptr;
  const char** names = nullptr;
  const auto load = [&] {
    return MXNDArrayLoad(path.c_str(), &count, &handles, &name_count, &names);
  };
  int status = load();
  if (status != 0 && std::strstr(MXGetLastError(), "saved in NumPy-shape mode")) {
    // Such a model loads and runs only in that mode.
    constexpr int kOnAllThreads = 2;
    int previous = 0;
    check(MXSetIsNumpyShape(kOnAllThreads, &previous));
    status = load();
  }
  check(status);
  std::vector<NamedArray> arrays;
  for (uint32_t i = 0; i < count; ++i) {
    arrays.push_back({i < name_count ? names[i] : "", Array(handles[i])});
  }
  return arrays;
}

ArrayList::ArrayList(const std::vector<NamedArray>& all) {
  for (const auto& [name, array] : all) {
    names.push_back(name.c_str());
    arrays.push_back(array);
  }
}

Iterator make_iterator(std::string_view kind, Options options) {
  uint32_t count = 0;
  DataIterCreator* creators = nullptr;
  check(MXListDataIters(&count, &creators));
  for (DataIterCreator creator : std::span(creators, count)) {
    const char* name = nullptr;
    const char* description = nullptr;
    uint32_t argument_count = 0;
    const char** names = nullptr;
    const char** types = nullptr;
    const char** descriptions = nullptr;
    check(MXDataIterGetIterInfo(creator, &name, &description, &argument_count, &names, &types,
                                &descriptions));
    if (name != kind) continue;
    Iterator iterator;
    check(MXDataIterCreateIter(creator, options.size(), options.keys(), options.values(),
                               iterator.out()));
    return iterator;
  }
  fail("the library has no {}", kind);
}

Batch next_batch(const Iterator& iterator) {
  int has_batch = 0;
  check(MXDataIterNext(iterator, &has_batch));
  Batch batch;
  if (!has_batch) return batch;
  int padding = 0;
  check(MXDataIterGetPadNum(iterator, &padding));
  check(MXDataIterGetData(iterator, batch.data.out()));
  check(MXDataIterGetLabel(iterator, batch.labels.out()));
  batch.padding = padding;
  return batch;
}

}  // namespace moxie::cli

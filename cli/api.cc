#include "api.h"

#include <stdexcept>

namespace moxie::cli {

std::string last_error() {
  // The message starts with the class that Python would raise, such as "ValueError: ".
  const std::string message = MXGetLastError();
  const size_t colon = message.find(": ");
  return colon == std::string::npos ? message : message.substr(colon + 2);
}

void check(int status) {
  if (status != 0) throw std::runtime_error(last_error());
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

Options::Options(std::initializer_list<std::pair<const char*, std::string>> options) {
  for (const auto& [key, value] : options) add(key, value);
}

void Options::add(const char* key, std::string value) {
  keys_.push_back(key);
  values_.push_back(std::move(value));
}

const char** Options::values() {
  value_pointers_ = c_strings(values_);
  return value_pointers_.data();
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

std::vector<NamedArray> load_arrays(const std::string& path) {
  uint32_t count = 0;
  uint32_t name_count = 0;
  NDArrayHandle* handles = nullptr;
  const char** names = nullptr;
  check(MXNDArrayLoad(path.c_str(), &count, &handles, &name_count, &names));
  std::vector<NamedArray> arrays;
  for (uint32_t i = 0; i < count; ++i) {
    arrays.push_back({i < name_count ? names[i] : "", Array(handles[i])});
  }
  return arrays;
}

}  // namespace moxie::cli

// Ownership of the library's handles. C++11: both APIs use it.
#pragma once

#include <moxie/cpp/options.h>

#include <memory>

namespace moxie {
inline namespace v1 {
// Alone in its namespace, so that argument-dependent lookup finds none of our helpers.
namespace ownership {

/// The base of every object. Copies share the handle, and the last one frees it. An object that is
/// default-constructed or moved from is empty, and using it throws.
template <class Raw, int (*Free)(Raw)>
class Handle {
 public:
  Handle() = default;
  /// Takes over a handle of the C ABI.
  explicit Handle(Raw raw) : raw_(raw, Free) {}

  /// Lends the handle, for a call of the C ABI.
  Raw handle() const { return static_cast<Raw>(raw_.get()); }

 private:
  std::shared_ptr<void> raw_;
};

}  // namespace ownership

namespace detail {

template <class Object, class Raw>
std::vector<Object> adopt(const Raw* handles, int64_t count) {
  std::vector<Object> objects;
  for (int64_t i = 0; i < count; ++i) objects.emplace_back(handles[i]);
  return objects;
}

template <class Object>
using RawOf = decltype(std::declval<Object>().handle());

template <class Objects>
std::vector<RawOf<typename Objects::value_type>> handles_of(const Objects& objects) {
  std::vector<RawOf<typename Objects::value_type>> handles;
  for (const auto& object : objects) handles.push_back(object.handle());
  return handles;
}

template <class Pairs, class Object = typename Pairs::value_type::second_type>
Columns<RawOf<Object>> named_handles(const Pairs& pairs) {
  return {pairs, [](const Object& object) { return object.handle(); }};
}

template <class Object>
std::map<std::string, Object> by_name(const std::vector<std::string>& names,
                                      const std::vector<Object>& objects) {
  std::map<std::string, Object> named;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!named.emplace(names[i], objects.at(i)).second) {
      fail("expected distinct names, found '", names[i], "' twice");
    }
  }
  return named;
}

}  // namespace detail
}  // namespace v1
}  // namespace moxie

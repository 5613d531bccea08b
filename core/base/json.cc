#include "base/json.h"

#include "base/dismantle.h"

namespace {

template <class Json>
void free_tree(Json& root) {
  moxie::dismantle(
      std::move(root),
      [](Json& json) { return json.is_structured() && !json.empty() ? &json.back() : nullptr; },
      [](Json& json) { json.erase(std::prev(json.end())); });
}

template <class T>
void free_part(T* part) {
  if (!part) return;
  std::destroy_at(part);
  std::allocator<T>().deallocate(part, 1);
}

template <class Value>
void free_value(Value& value, nlohmann::json::value_t type) {
  using enum nlohmann::json::value_t;
  if (type == object && value.object) {
    for (auto& member : *value.object) free_tree(member.second);
    free_part(value.object);
  } else if (type == array && value.array) {
    for (auto& element : *value.array) free_tree(element);
    free_part(value.array);
  } else if (type == string) {
    free_part(value.string);
  } else if (type == binary) {
    free_part(value.binary);
  }
}

}  // namespace

template <>
void nlohmann::json::json_value::destroy(value_t t) {
  free_value(*this, t);
}

template <>
void nlohmann::ordered_json::json_value::destroy(value_t t) {
  free_value(*this, t);
}

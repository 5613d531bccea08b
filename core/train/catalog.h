// Making initializers, optimizers and metrics from a name and attributes.
#pragma once

#include <fmt/ranges.h>

#include <memory>
#include <span>

#include "base/attributes.h"
#include "base/error.h"
#include "base/text.h"

namespace moxie {

template <class Base>
struct CatalogEntry {
  std::string_view name;  // in lower case
  std::shared_ptr<Base> (*make)(const AttributeMap&);
};

template <class Base, class Kind>
std::shared_ptr<Base> make_configured(const AttributeMap& attributes) {
  auto object = std::make_shared<Kind>();
  Schema schema(object.get());
  object->declare(schema);
  schema.parse(attributes, object.get(), UnknownKeys::kRefuse);
  return object;
}

// `what` is "optimizer" or the like, for messages. The case of `name` does not matter.
template <class Base>
std::shared_ptr<Base> make_from_catalog(std::span<const CatalogEntry<Base>> catalog,
                                        std::string_view what, std::string_view name,
                                        const AttributeMap& attributes) {
  const std::string wanted = to_lower(name);
  std::vector<std::string> names;
  for (const CatalogEntry<Base>& entry : catalog) {
    if (entry.name == wanted) {
      return in_context([&] { return fmt::format("{} {}", what, quoted(name)); },
                        [&] { return entry.make(attributes); });
    }
    names.emplace_back(entry.name);
  }
  fail(ErrorKind::kValue, "unknown {} {}: expected one of {}{}", what, quoted(name),
       fmt::join(names, ", "), suggest(wanted, names));
}

}  // namespace moxie

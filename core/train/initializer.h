// The first values of parameters.
#pragma once

#include <memory>
#include <string_view>

#include "array/array.h"
#include "base/attributes.h"
#include "ops/value.h"

namespace moxie {

// Immutable. Random ones draw from the device's stream, so `seed_random` repeats them.
class Initializer {
 public:
  virtual ~Initializer() = default;

  // A new array for a variable. Its __init__ annotation decides, and failing that the end of its
  // name: only weights are drawn by this initializer.
  Array initial_value(std::string_view name, const AttributeMap& annotations,
                      const TensorType& type, const Device& device) const;

  virtual Value draw(const TensorType& type) const = 0;
};

std::shared_ptr<const Initializer> make_initializer(std::string_view name,
                                                    const AttributeMap& attributes = {});

}  // namespace moxie

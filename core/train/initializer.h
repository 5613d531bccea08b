// The first values of parameters.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "array/array.h"
#include "base/attributes.h"
#include "formats/checkpoint.h"

namespace moxie {

// A variable that needs a value.
struct Blank {
  std::string name;
  TensorType type;
  Device device;
  AttributeMap annotations;
};

// Immutable. Random ones draw from the device's stream, so `seed_random` repeats them.
class Initializer {
 public:
  virtual ~Initializer() = default;

  // A new array. Errors name the variable.
  Array initial_value(const Blank& blank) const;
  // The same without that name, for initializers that are made of others.
  virtual Array fill(const Blank& blank) const = 0;
  // How many initializers lie within each other here.
  virtual int depth() const { return 1; }
};

using InitializerPtr = std::shared_ptr<const Initializer>;

// With these, a variable's __init__ annotation decides, and failing that the end of its name: only
// weights are drawn.
InitializerPtr make_initializer(std::string_view name, const AttributeMap& attributes = {});

// What the variable's annotation asks for, if it has one. `outer` draws the matrices of a fused RNN
// whose annotation names no initializer for them.
std::optional<Array> annotated_value(const Blank& blank, const Initializer& outer);

// The first regular expression that matches the start of a name chooses its initializer.
InitializerPtr make_mixed_initializer(std::vector<std::pair<std::string, InitializerPtr>> choices);
// Copies `values`, and leaves other names to `otherwise`, which may be null.
InitializerPtr make_loading_initializer(const ArrayMap& values, InitializerPtr otherwise);
// `fill` gets an array of zeros for each variable that has no annotation.
InitializerPtr make_custom_initializer(std::function<void(const std::string&, const Array&)> fill);

}  // namespace moxie

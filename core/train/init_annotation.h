// The __init__ annotation, with which a variable names its own initializer.
#pragma once

#include <string>
#include <string_view>

#include "base/attributes.h"

namespace moxie {

struct InitAnnotation {
  std::string name;
  AttributeMap attributes;
};

// Reads the three spellings that model files have:
//   ["xavier", {"magnitude": 2}]
//   zeros
//   <mxnet.initializer.Xavier object at 0x7f823a6c93c8>, which has lost its attributes
InitAnnotation parse_init_annotation(std::string_view text);

}  // namespace moxie

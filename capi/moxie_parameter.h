// What a parameter handle stands for.
#pragma once

#include "moxie_objects.h"
#include "train/layers/parameter.h"

namespace moxie::capi {

struct ParameterObject {
  static constexpr std::string_view kKind = "a parameter";
  nn::NamedParameter value;  // the name is the one that it was fetched under, if any
};

}  // namespace moxie::capi

#pragma once

#include <fmt/ranges.h>

#include <variant>

#include "backend/primitives.h"

namespace moxie::prim {

// These elements in row-major order, as int64 or float64.
struct Constant final : Primitive {
  std::variant<std::vector<int64_t>, std::vector<double>> elements;

  std::string describe() const override {
    return std::visit([](const auto& all) { return fmt::format("constant {}", all); }, elements);
  }
};

}  // namespace moxie::prim

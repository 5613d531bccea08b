#include "backend/expression.h"

#include <fmt/ranges.h>

#include <cmath>

namespace moxie {
namespace {

struct Entry {
  std::string_view name;
  int arity;
};

#define MOXIE_ENTRY(name, arity, ...) {#name, arity},
constexpr Entry kFunctions[] = {MOXIE_SCALAR_FUNCTIONS(MOXIE_ENTRY){"Input", 0}, {"Constant", 0}};
#undef MOXIE_ENTRY

}  // namespace

int arity(Function function) { return kFunctions[static_cast<int>(function)].arity; }

int Expression::add(const Instruction& instruction) {
  const auto found = std::ranges::find_if(instructions, [&](const Instruction& old) {
    return old == instruction && std::signbit(old.constant) == std::signbit(instruction.constant);
  });
  const auto index = static_cast<int>(found - instructions.begin());
  if (found == instructions.end()) instructions.push_back(instruction);
  return index;
}

std::vector<int> Expression::splice(const Expression& other, std::span<const int> inputs) {
  std::vector<int> moved;
  for (Instruction instruction : other.instructions) {
    for (int i = 0; i < arity(instruction.function); ++i) {
      instruction.operands[i] = moved[instruction.operands[i]];
    }
    if (instruction.function == Function::kInput) {
      moved.push_back(inputs[instruction.operands[0]]);
    } else {
      moved.push_back(instruction.function == Function::kIdentity ? instruction.operands[0]
                                                                  : add(instruction));
    }
  }
  std::vector<int> spliced;
  for (const int result : other.results) spliced.push_back(moved[result]);
  return spliced;
}

std::string format_as(const Expression& expression) {
  std::vector<int> uses(expression.instructions.size());
  for (const int result : expression.results) ++uses[result];
  for (const Instruction& instruction : expression.instructions) {
    for (int i = 0; i < arity(instruction.function); ++i) ++uses[instruction.operands[i]];
  }
  std::string definitions;
  std::vector<std::string> texts;
  const auto text_of = [&](std::span<const int> indices) {
    std::vector<std::string_view> parts;
    for (const int index : indices) parts.emplace_back(texts[index]);
    return fmt::to_string(fmt::join(parts, ", "));
  };
  for (const auto& [function, operands, constant] : expression.instructions) {
    const auto& [name, count] = kFunctions[static_cast<int>(function)];
    std::string text = function == Function::kInput ? fmt::format("x{}", operands[0])
                       : function == Function::kConstant
                           ? fmt::to_string(constant)
                           : fmt::format("{}({})", name, text_of(std::span(operands).first(count)));
    if (count > 0 && uses[texts.size()] > 1) {
      definitions += fmt::format("t{} = {}; ", texts.size(), text);
      text = fmt::format("t{}", texts.size());
    }
    texts.push_back(std::move(text));
  }
  return fmt::format("{}: {}{}", expression.compute_type, definitions, text_of(expression.results));
}

DType compute_type(DType a, DType b) {
  if (!is_floating(a) && !is_floating(b)) return DType::kInt64;
  const auto fits_float32 = [](DType t) { return t == DType::kFloat32 || size_of(t) < 4; };
  return fits_float32(a) && fits_float32(b) ? DType::kFloat32 : DType::kFloat64;
}

}  // namespace moxie

// Numbers and names in users' text. Nothing here depends on the C locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace moxie {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// The whole text, spaces around it aside, must be the number. "inf" and "nan" are numbers.
std::optional<double> parse_real(std::string_view text);
// Also reads whole numbers as other languages print them: "3L", "3.0", "1e+06".
std::optional<int64_t> parse_integer(std::string_view text);

// The text in quotes for an error message: cut if long, and valid UTF-8 whatever it held.
std::string quoted(std::string_view text);

// "; did you mean 'x'?" if a candidate is close to `name`, and otherwise nothing.
std::string suggest(std::string_view name, std::span<const std::string> candidates);

}  // namespace moxie

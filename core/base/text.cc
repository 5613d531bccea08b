#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

namespace moxie {
namespace {

constexpr size_t kLongestQuote = 120;

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<double> parse_real(std::string_view text) {
  return parse_whole_text<double>(trim(text));
}

std::optional<int64_t> parse_integer(std::string_view text) {
  text = trim(text);
  if (text.ends_with('L')) text.remove_suffix(1);
  if (const auto integer = parse_whole_text<int64_t>(text)) return integer;
  const auto real = parse_real(text);
  if (real && std::abs(*real) <= 0x1p53 && *real == std::trunc(*real)) {
    return static_cast<int64_t>(*real);
  }
  return std::nullopt;
}

std::string quoted(std::string_view text) {
  const std::string escaped = fmt::format("{:?}", text.substr(0, kLongestQuote));
  return fmt::format("'{}{}'", escaped.substr(1, escaped.size() - 2),
                     text.size() > kLongestQuote ? "..." : "");
}

std::string suggest(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > kLongestQuote) return "";
  const std::string wanted = to_lower(name);
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > 2 * kLongestQuote) continue;
    const size_t distance = edit_distance(wanted, to_lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format("; did you mean {}?", quoted(*nearest)) : "";
}

}  // namespace moxie

#include "io/csv_numbers.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace moxie::csv {
namespace {

using Words = std::span<const std::string_view>;

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kMissing[] = {"",      "na", "n/a", "#n/a",    "nan",     "null", "none",
                                         "#num!", "?",  "-",   "#div/0!", "#value!", "#ref!"};
constexpr std::string_view kCurrencies[] = {"$", "€", "£", "¥", "₹", "₩", "₽"};
constexpr std::string_view kSpaces[] = {" ", "\u00A0", "\u202F"};
constexpr std::string_view kApostrophes[] = {"'", "’"};
constexpr std::string_view kMinuses[] = {"-", "\u2212"};
constexpr std::string_view kPercent[] = {"%"};

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool take_prefix(std::string_view& text, Words words) {
  const auto word = std::ranges::find_if(words, [&](auto w) { return text.starts_with(w); });
  if (word != words.end()) text.remove_prefix(word->size());
  return word != words.end();
}

bool take_suffix(std::string_view& text, Words words) {
  const auto word = std::ranges::find_if(words, [&](auto w) { return text.ends_with(w); });
  if (word != words.end()) text.remove_suffix(word->size());
  return word != words.end();
}

// Whether this is a whole number such as 1,234,567 or, as in India, 12,34,567.
bool is_grouped(std::string_view text, char grouping) {
  std::string pattern(text);
  std::ranges::replace_if(pattern, is_digit, '0');
  std::ranges::replace(pattern, grouping, ',');
  std::string_view rest = pattern;
  if (text.starts_with('0') || !rest.ends_with(",000")) return false;
  rest.remove_suffix(4);
  const std::string_view group = rest.ends_with(",00") ? ",00" : ",000";
  while (rest.ends_with(group)) rest.remove_suffix(group.size());
  return rest == "0" || rest == "00" || (rest == "000" && group == ",000");
}

}  // namespace

std::optional<std::string> to_plain_number(std::string_view cell, char mark) {
  // Accountants put a negative amount in brackets, or its sign last.
  bool is_negative = cell.size() > 2 && cell.starts_with('(') && cell.ends_with(')');
  if (is_negative) {
    cell = cell.substr(1, cell.size() - 2);
  } else {
    is_negative = take_prefix(cell, kMinuses) || take_suffix(cell, kMinuses);
  }
  const bool is_percent = take_suffix(cell, kPercent);
  if (is_percent || take_suffix(cell, kCurrencies)) {
    take_suffix(cell, kSpaces);
  } else if (take_prefix(cell, kCurrencies)) {
    take_prefix(cell, kSpaces);
    is_negative = is_negative || take_prefix(cell, kMinuses);
  }
  if (!is_negative && cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);

  const char grouping = mark == '.' ? ',' : '.';
  std::string plain;
  while (!cell.empty()) {
    if (!is_digit(cell[0]) && (take_prefix(cell, kSpaces) || take_prefix(cell, kApostrophes))) {
      plain += grouping;
    } else {
      plain += cell[0];
      cell.remove_prefix(1);
    }
  }
  if (plain.find(grouping) != kNowhere) {
    const size_t whole_end = std::min(plain.find(mark), plain.size());
    if (plain.find(grouping, whole_end) != kNowhere ||
        !is_grouped(std::string_view(plain).substr(0, whole_end), grouping)) {
      return std::nullopt;
    }
    std::erase(plain, grouping);
  }
  std::ranges::replace(plain, mark, '.');
  if (is_negative) plain.insert(plain.begin(), '-');
  if (is_percent) plain += "e-2";
  return plain;
}

std::optional<double> parse_number(std::string_view cell, char mark) {
  if (mark == '.' || cell.find('.') == kNowhere) {
    if (const auto number = parse_real(cell)) return number;
  }
  const auto plain = to_plain_number(cell, mark);
  return plain ? parse_real(*plain) : std::nullopt;
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

std::optional<char> proven_decimal_mark(std::string_view cell) {
  if (cell.find_first_of(".,") == kNowhere) return std::nullopt;
  const bool takes_point = parse_number(cell, '.').has_value();
  if (takes_point == parse_number(cell, ',').has_value()) return std::nullopt;
  return takes_point ? '.' : ',';
}

bool is_missing(std::string_view cell) {
  return std::ranges::find(kMissing, to_lower(cell)) != std::end(kMissing);
}

bool is_value(std::string_view cell) {
  // Beyond ASCII, digits are as likely to be part of a name, such as 特徴1.
  const auto may_be_letter = [](char c) { return is_letter(c) || (c & 0x80) != 0; };
  if (std::ranges::none_of(cell, may_be_letter) && std::ranges::any_of(cell, is_digit)) return true;
  const std::string lower = to_lower(cell);
  return !cell.empty() &&
         (is_number(cell) || is_missing(cell) || lower == "true" || lower == "false");
}

}  // namespace moxie::csv

// The ways in which people write numbers in cells. `mark` is the decimal mark, '.' or ','.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace moxie::csv {

// The cell as programs write numbers: "-1234.5" for "-$1,234.50", and "12e-2" for "12%". Nothing if
// it does not use `mark` that way. The result may still be no number.
std::optional<std::string> to_plain_number(std::string_view cell, char mark);
std::optional<double> parse_number(std::string_view cell, char mark);

// With either mark.
bool is_number(std::string_view cell);
// The only mark with which the cell is a number: ',' for 1,5 and '.' for 1,234.5, but none for
// 1,234.
std::optional<char> proven_decimal_mark(std::string_view cell);

// Whether the cell is empty, or says that there is no number: NA, NaN, #DIV/0! and the like.
bool is_missing(std::string_view cell);
// Whether the cell is a number, however written, or stands where one should be: NA, 1/2/2024.
bool is_value(std::string_view cell);

inline bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

// A number of the plainest form, which is nearly all that a large file holds.
struct Decimal {
  static constexpr int kMaxExponent = 60;
  static constexpr int kNoMark = 256;  // equals no character, so that only whole numbers are read

  uint64_t digits = 0;  // the first 19
  int exponent = 0;
  bool is_negative = false;

  // Reads from text that ends in a line break or NUL. Returns where the number ends, or null.
  const char* scan(const char* text, int mark) {
    constexpr uint64_t kFull = 1'000'000'000'000'000'000;
    is_negative = *text == '-';
    text += is_negative ? 1 : 0;
    if (!is_digit(*text)) return nullptr;
    for (; is_digit(*text); ++text) {
      if (digits >= kFull) return nullptr;
      digits = 10 * digits + (*text - '0');
    }
    if (*text == mark) {
      for (++text; is_digit(*text); ++text) {
        if (digits >= kFull) continue;
        digits = 10 * digits + (*text - '0');
        --exponent;
      }
    }
    if ((text[0] == 'e' || text[0] == 'E') && (text[1] == '+' || text[1] == '-') &&
        is_digit(text[2]) && is_digit(text[3])) {
      const int power = 10 * (text[2] - '0') + (text[3] - '0');
      exponent += text[1] == '-' ? -power : power;
      text += 4;
    }
    return exponent >= -kMaxExponent && exponent <= kMaxExponent ? text : nullptr;
  }

  // Exact for up to 15 digits and small exponents, and always far finer than float32.
  double value() const {
    static constexpr auto kPowers = [] {
      std::array<double, kMaxExponent + 1> powers{};
      long double power = 1;
      for (double& entry : powers) {
        entry = static_cast<double>(power);
        power *= 10;
      }
      return powers;
    }();
    const auto whole = static_cast<double>(digits);
    const double size = exponent < 0 ? whole / kPowers[-exponent] : whole * kPowers[exponent];
    return size * (1 - 2 * static_cast<int>(is_negative));  // a branch here would be unpredictable
  }
};

}  // namespace moxie::csv

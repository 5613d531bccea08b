#include "io/csv_decoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "io/csv_numbers.h"

namespace moxie::csv {
namespace {

std::unordered_map<std::string, int64_t> number_names(const Names& names) {
  std::unordered_map<std::string, int64_t> numbers;
  for (const std::string& name : names) {
    MOXIE_REQUIRE(numbers.emplace(name, std::ssize(numbers)).second,
                  "expected each class or category to be listed once, found {} twice",
                  quoted(name));
  }
  return numbers;
}

template <class T>
bool convert(const Decimal& number, T& out) {
  if constexpr (std::is_integral_v<T>) {
    out = static_cast<T>(number.is_negative ? -number.digits : number.digits);
    return number.exponent == 0 && std::in_range<T>(number.digits);
  } else {
    out = static_cast<T>(number.value());
    return std::isfinite(out);
  }
}

// Reads the digits that the 8 bytes at `text` start with, all at once: where numbers vary in
// length, a loop's end is mispredicted. Returns their count, or 0 if that is 8.
[[gnu::always_inline]] inline int scan_few_digits(const char* text, int64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  uint64_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  bytes ^= '0' * kOnes;
  const uint64_t non_digits = ((bytes + 0x76 * kOnes) | bytes) & (0x80 * kOnes);
  const int count = std::countr_zero(non_digits) / 8 % 8;
  // Neighbours merge into numbers of two, four and eight digits.
  bytes <<= (64 - 8 * count) % 64;
  bytes = (10 * bytes + (bytes >> 8)) & 0x00FF'00FF'00FF'00FF;
  bytes = (100 * bytes + (bytes >> 16)) & 0x0000'FFFF'0000'FFFF;
  value = static_cast<int64_t>((10'000 * bytes + (bytes >> 32)) & 0xFFFF'FFFF);
  return count;
}

// Reads a number with at most 7 digits on each side of its mark, and the separator after it.
// Returns where the next cell starts, or null for anything else, and near the row's end.
template <class T>
const char* scan_short_number(const char* at, const char* end, char separator, int mark, T& out) {
  static constexpr int64_t kPowers[] = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};
  if (end - at < 9) return nullptr;
  const int is_negative = *at == '-';
  int64_t digits = 0;
  const int count = scan_few_digits(at + is_negative, digits);
  if (count == 0) return nullptr;
  at += is_negative + count;
  if (*at == separator) {
    out = static_cast<T>(digits) * static_cast<T>(1 - 2 * is_negative);
    return at + 1;
  }
  if (std::is_integral_v<T> || *at != mark || end - at < 9) return nullptr;
  int64_t fraction = 0;
  const int decimals = scan_few_digits(at + 1, fraction);
  at += 1 + decimals;
  if (decimals == 0 || *at != separator) return nullptr;
  const auto scaled = static_cast<double>(digits * kPowers[decimals] + fraction);
  out = static_cast<T>(scaled / static_cast<double>((1 - 2 * is_negative) * kPowers[decimals]));
  return at + 1;
}

// "5 kg" or "1.2.3" is more likely a number that was misread than one that is missing.
bool may_be_filled(std::string_view cell) {
  return is_missing(cell) || std::ranges::none_of(cell, is_digit);
}

std::string describe(std::string_view cell) {
  return cell.empty() ? "an empty cell" : quoted(cell);
}

}  // namespace

std::string class_name(std::string_view cell) {
  // Programs write whole numbers with decimals as soon as a column has a gap.
  if (!cell.empty() && (is_digit(cell[0]) || cell[0] == '-')) {
    const auto mark = proven_decimal_mark(cell);
    const auto plain = mark ? to_plain_number(cell, *mark) : std::nullopt;
    if (const auto whole = plain ? parse_integer(*plain) : std::nullopt)
      return std::to_string(*whole);
  }
  return to_name(cell);
}

Decoder::Decoder(int64_t width, const Selection& selection, const Decoding& decoding)
    : dtype_(decoding.dtype),
      fill_value_(decoding.fill_value),
      allows_non_finite_(decoding.allows_non_finite),
      is_label_file_(decoding.is_label_file),
      columns_(width) {
  if (fill_value_ && dtype_ != DType::kFloat32) {
    const double limit = dtype_ == DType::kInt32 ? 0x1p31 : 0x1p63;
    MOXIE_REQUIRE(
        *fill_value_ == std::trunc(*fill_value_) && *fill_value_ >= -limit && *fill_value_ < limit,
        "expected a fill_value that fits {}, found {}", dtype_, *fill_value_);
  }
  for (const int64_t column : selection.data) {
    const auto names = decoding.categories.find(column);
    const bool has_names = names != decoding.categories.end();
    columns_[column] = {has_names ? Use::kCategory : Use::kData, data_width_};
    data_width_ += has_names ? std::ssize(names->second) : 1;
    if (has_names) numberings_[column] = number_names(names->second);
  }
  if (selection.label) {
    columns_[*selection.label].use = decoding.classes.empty() ? Use::kLabel : Use::kClass;
    numberings_[*selection.label] = number_names(decoding.classes);
  }
}

// Says whether the name is known.
template <class T>
bool Decoder::decode_name(int64_t column, std::string_view cell, T* data, T* label) const {
  const Numbering& numbers = numberings_.at(column);
  auto found = numbers.find(to_name(cell));
  if (found == numbers.end()) found = numbers.find(class_name(cell));
  const bool is_known = found != numbers.end();
  if (columns_[column].use == Use::kCategory) {
    T* const flags = data + columns_[column].element;
    std::fill_n(flags, numbers.size(), T{0});
    if (is_known) flags[found->second] = 1;
  } else if (is_known) {
    *label = static_cast<T>(found->second);
  }
  return is_known;
}

// One pass over the text.
template <class T>
bool Decoder::decode_plain_row(const RowText& row, T* data, T* label) const {
  const char separator = row.separator;
  const int mark = row.decimal_mark;
  const char* at = row.text.data();
  const char* const end = at + row.text.size();
  bool are_short = true;
  for (const Column& column : columns_) {
    if (are_short && column.use == Use::kData) {
      if (const char* next = scan_short_number(at, end, separator, mark, data[column.element])) {
        at = next;
        continue;
      }
      are_short = false;
    }
    if (at > end) return false;
    while (*at == ' ') ++at;
    if (column.use == Use::kData || column.use == Use::kLabel) {
      Decimal number;
      at = number.scan(at, mark);
      if (!at || (*at != separator && at != end)) return false;
      if (!convert(number, column.use == Use::kData ? data[column.element] : *label)) return false;
    } else {
      const char* const start = at;
      at = std::find(at, end, separator);
      const std::string_view cell = trim({start, at});
      if (cell.starts_with('"') && (cell.size() < 2 || cell.find('"', 1) != cell.size() - 1)) {
        return false;
      }
      const std::string_view text = cell.starts_with('"') ? cell.substr(1, cell.size() - 2) : cell;
      if (column.use != Use::kNone && !decode_name(&column - columns_.data(), text, data, label)) {
        return false;
      }
    }
    ++at;
  }
  return at >= end;
}

template <class T>
T Decoder::decode_number(Reader& reader, int64_t column, std::string_view cell) const {
  const bool is_label = columns_[column].use == Use::kLabel;
  const bool can_fill = fill_value_ && !is_label;
  std::optional<double> number = reader.number(column);
  if (number && std::isnan(*number) && (can_fill || !allows_non_finite_)) number.reset();
  if (!number) {
    if (can_fill && may_be_filled(cell)) return static_cast<T>(*fill_value_);
    std::string_view advice;
    if (is_label && !is_missing(cell)) advice = "; for class names, set classes";
    if (!is_label && !is_label_file_ && is_missing(cell))
      advice = "; to accept gaps, set fill_value";
    reader.fail_at(column, fmt::format("expected a number, found {}{}", describe(cell), advice));
  }
  if constexpr (std::is_integral_v<T>) {
    const auto whole = reader.integer(column);
    if (whole && std::in_range<T>(*whole)) return static_cast<T>(*whole);
    reader.fail_at(column,
                   fmt::format("expected an integer that fits {}, found {}", dtype_, quoted(cell)));
  } else {
    const auto narrow = static_cast<T>(*number);
    if (!std::isinf(narrow) || (std::isinf(*number) && allows_non_finite_)) return narrow;
    reader.fail_at(column, fmt::format("{} is too large for float32", quoted(cell)));
  }
}

template <class T>
void Decoder::decode_any_row(Reader& reader, T* data, T* label) const {
  const Cells& cells = reader.cells(fill_value_.has_value());
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    const auto [use, element] = columns_[i];
    if (use == Use::kData || use == Use::kLabel) {
      (use == Use::kData ? data[element] : *label) = decode_number<T>(reader, i, cells[i]);
    } else if (use != Use::kNone && !decode_name(i, cells[i], data, label)) {
      if (use == Use::kCategory && fill_value_) continue;
      Names known;
      for (const auto& [name, number] : numberings_.at(i)) known.push_back(name);
      std::ranges::sort(known);
      const std::string advice = use == Use::kCategory ? "; to accept others, set fill_value"
                                 : cells[i].empty()    ? ""
                                                       : suggest(cells[i], known);
      reader.fail_at(i, fmt::format("expected one of the {} {}, found {}{}", known.size(),
                                    use == Use::kClass ? "classes" : "categories",
                                    describe(cells[i]), advice));
    }
  }
}

template <class Work>
auto Decoder::with_elements(std::byte* data, std::byte* label, const Work& work) const {
  const auto as = [&]<class T>(T) {
    return work(reinterpret_cast<T*>(data), reinterpret_cast<T*>(label));
  };
  if (dtype_ == DType::kFloat32) return as(float{});
  return dtype_ == DType::kInt32 ? as(int32_t{}) : as(int64_t{});
}

bool Decoder::decode_if_plain(const RowText& row, std::byte* data, std::byte* label) const {
  return with_elements(data, label, [&](auto... to) { return decode_plain_row(row, to...); });
}

bool Decoder::decode(Reader& reader, std::byte* data, std::byte* label) const {
  if (decode_if_plain(RowText(reader), data, label)) return true;
  with_elements(data, label, [&](auto... to) { decode_any_row(reader, to...); });
  return false;
}

}  // namespace moxie::csv

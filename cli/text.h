// Text for people to read: errors, names, numbers and tables.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace moxie::cli {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// The text with control characters and invalid UTF-8 spelled as escapes, such as \x1b.
std::string printable(std::string_view text);

// Of ASCII letters only.
std::string to_lower(std::string text);

// The text as one cell of CSV.
std::string csv_cell(std::string_view text);
// "'a', 'b', 'c' and 12 more"
std::string some_of(const std::vector<std::string>& names);

// "1,234,567"
std::string with_commas(int64_t number);
// "12.3 M"
std::string with_si_prefix(double number);

// Columns as wide as their contents. Every cell is made printable.
class Table {
 public:
  enum class Align { kLeft, kRight };
  struct Column {
    std::string title;
    Align align = Align::kLeft;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add_row(std::vector<std::string> cells);
  // Leaves out the columns whose cells are all empty.
  void print() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace moxie::cli

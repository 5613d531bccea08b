#include "text.h"

#include <algorithm>

namespace moxie::cli {
namespace {

// A longer cell pushes its own row aside, and does not widen all the others.
constexpr size_t kWidestColumn = 60;

// In terminal cells, which fmt knows how to count, up to kWidestColumn.
size_t display_width(const std::string& text) {
  const size_t padding = fmt::formatted_size("{:{}}", text, kWidestColumn) - text.size();
  return kWidestColumn - padding;
}

}  // namespace

std::string printable(std::string_view text) {
  // fmt makes a string literal of it; its quotes, and the escapes that they need, are not wanted.
  const std::string literal = fmt::format("{:?}", text);
  std::string result;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '"' || literal[i + 1] == '\\')) ++i;
    result += literal[i];
  }
  return result;
}

std::string to_lower(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 8;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostShown); ++i) {
    text += fmt::format("{}'{}'", i > 0 ? ", " : "", printable(names[i]));
  }
  if (names.size() > kMostShown) text += fmt::format(" and {} more", names.size() - kMostShown);
  return text;
}

std::string with_commas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string with_si_prefix(double number) {
  if (number < 1000) return fmt::format("{:.0f}", number);
  std::string_view prefixes = "kMGTPE";
  number /= 1000;
  while (number >= 999.995 && prefixes.size() > 1) {
    number /= 1000;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.2f} {}", number, prefixes.front());
}

void Table::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::print() const {
  std::vector<size_t> widths(columns_.size());
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], display_width(row[i]));
    if (widths[i] > 0) widths[i] = std::max(widths[i], columns_[i].title.size());
    titles.push_back(columns_[i].title);
    rules.emplace_back(widths[i], '-');
  }

  const auto print_row = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (widths[i] == 0) continue;
      line += columns_[i].align == Align::kLeft ? fmt::format("{:<{}}  ", cells[i], widths[i])
                                                : fmt::format("{:>{}}  ", cells[i], widths[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::println("{}", line);
  };
  print_row(titles);
  print_row(rules);
  for (const auto& row : rows_) print_row(row);
}

}  // namespace moxie::cli

#include "io/csv_cells.h"

#include <algorithm>

#include "base/text.h"

namespace moxie::csv {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kStandIns[] = {"na",      "n/a",   "#n/a", "null",  "none",
                                          "?",       "-",     "true", "false", "#div/0!",
                                          "#value!", "#ref!", "#num!"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// Whether this is an integer such as -1,234,567.
bool is_grouped(std::string_view text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != mark : !is_digit(text[i])) return false;
  }
  return true;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

}  // namespace

void split(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  for (size_t start = 0; start <= line.size();) {
    size_t end = start;
    while (end < line.size() && line[end] == ' ') ++end;
    if (end < line.size() && line[end] == '"') {
      // A doubled quote closes the quoted text and opens it again.
      while (end < line.size() && line[end] == '"') {
        end = std::min(line.find('"', end + 1), line.size() - 1) + 1;
      }
    }
    end = std::min(line.find(separator, end), line.size());
    std::string_view cell = trim(line.substr(start, end - start));
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<char> proven_decimal_mark(std::string_view cell) {
  const size_t last = cell.find_last_of(".,");
  if (last == kNowhere) return std::nullopt;
  const char mark = cell[last];
  if (!is_grouped(cell, mark)) return mark;
  return cell.find(mark) == last ? std::nullopt : std::optional(other_mark(mark));
}

std::optional<std::string> to_plain_number(std::string_view cell, char mark) {
  const char grouping = other_mark(mark);
  const size_t whole_end = std::min(cell.find(mark), cell.size());
  const std::string_view whole = cell.substr(0, whole_end);
  if (cell.find(grouping, whole_end) != kNowhere ||
      (whole.find(grouping) != kNowhere && !is_grouped(whole, grouping))) {
    return std::nullopt;
  }
  std::string plain(cell);
  std::erase(plain, grouping);
  std::ranges::replace(plain, mark, '.');
  return plain;
}

bool is_value(std::string_view cell) {
  if (std::ranges::none_of(cell, is_letter) && std::ranges::any_of(cell, is_digit)) return true;
  std::string plain = to_lower(cell);
  std::ranges::replace(plain, ',', '.');
  return parse_real(plain) || std::ranges::find(kStandIns, plain) != std::end(kStandIns);
}

}  // namespace moxie::csv

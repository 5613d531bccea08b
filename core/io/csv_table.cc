#include "io/csv_table.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace moxie::csv {
namespace {

constexpr size_t kMostOpenFiles = 32;
constexpr size_t kMostListedNames = 20;

std::string list_of(const Names& names) {
  Names shown;
  for (const std::string& name : names) {
    shown.push_back(shown.size() == kMostListedNames ? "..." : quoted(name));
    if (shown.size() > kMostListedNames) break;
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

void TableOptions::declare(Schema& schema) {
  schema.attribute("decimal_mark", decimal_mark, "What separates a number from its decimals.")
      .choices({"auto", "comma", "point"});
  schema
      .attribute("header_lines", header_lines,
                 "Lines to skip at the start of each file. With None, titles and headers are.")
      .at_least(0);
  schema.attribute("separator", separator, "What separates the cells of a row.")
      .choices({"auto", "bar", "comma", "semicolon", "tab"});
  schema.attribute("label_column", label_column,
                   "The column that holds the label: its name, or its number from 1, or -1 for "
                   "the last.");
  schema.attribute("columns", columns,
                   "The columns that hold the data, in this order: a,b or ['a', 'b']. By default, "
                   "all but the label.");
  schema.attribute("ignore_columns", ignore_columns, "Columns to leave out of the data.");
}

bool TableOptions::chooses_columns() const {
  return !label_column.empty() || !columns.empty() || !ignore_columns.empty();
}

Hints TableOptions::hints() const {
  Hints hints{.header_lines = header_lines};
  if (decimal_mark != "auto") hints.decimal_mark = decimal_mark == "comma" ? ',' : '.';
  for (const auto& [name, character] : {std::pair("bar", '|'), std::pair("comma", ','),
                                        std::pair("semicolon", ';'), std::pair("tab", '\t')}) {
    if (separator == name) hints.separator = character;
  }
  hints.names = parse_names(columns);
  for (const std::string& name : parse_names(ignore_columns)) hints.names.push_back(name);
  hints.names.push_back(label_column);
  std::erase_if(hints.names, [](const auto& name) { return name.empty() || parse_real(name); });
  return hints;
}

Table::Table(const std::string& path, Hints hints)
    : path_(path), files_(in_file(path, [&] { return files_at(path); })), hints_(std::move(hints)) {
  for (const std::string& file : files_) {
    if (readers_.emplace_back(file, hints_).layout().first_row) break;
    readers_.back().close();
    file_ = ++first_file_;
  }
  MOXIE_REQUIRE(first_file_ < std::ssize(files_), "{}: expected rows of numbers, found none",
                quoted_path(path_));
  hints_.width = layout().width;
  // Memory goes to each column before a row is read. Below this, that row has the better message.
  constexpr int64_t kFewColumns = 1 << 20;
  const std::string& first = files_[first_file_];
  MOXIE_REQUIRE(layout().width <= kFewColumns || layout().width <= InputFile(first).size(),
                "{}: expected rows of {} numbers, found a file that is too small for one",
                quoted_path(first), layout().width);
}

int64_t Table::find_column(const std::string& name) const {
  const Names& names = layout().names;
  const int64_t width = layout().width;
  if (const auto found = std::ranges::find(names, name); found != names.end()) {
    MOXIE_REQUIRE(std::ranges::count(names, name) == 1,
                  "{}: expected one column {}, found several; choose it by its number",
                  quoted_path(path_), quoted(name));
    return found - names.begin();
  }
  const auto differs_in_case = [&](const std::string& other) {
    return to_lower(other) == to_lower(name);
  };
  if (std::ranges::count_if(names, differs_in_case) == 1) {
    return std::ranges::find_if(names, differs_in_case) - names.begin();
  }
  if (const auto number = parse_integer(name)) {
    MOXIE_REQUIRE(*number != 0 && *number >= -width && *number <= width,
                  "{}: expected a column's number from 1 to {}, or from -1 for the last, found {}",
                  quoted_path(path_), width, *number);
    return *number > 0 ? *number - 1 : width + *number;
  }
  MOXIE_REQUIRE(!names.empty(),
                "{}: expected a header with the column {}, found no header for its {} columns",
                quoted_path(path_), quoted(name), width);
  fail("{}: expected a column {}, found {}{}", quoted_path(path_), quoted(name), list_of(names),
       suggest(name, names));
}

Selection Table::select(const TableOptions& options) const {
  Selection selection;
  std::vector<bool> is_taken(layout().width);
  for (const std::string& name : parse_names(options.ignore_columns)) {
    is_taken[find_column(name)] = true;
  }
  if (!options.label_column.empty()) {
    selection.label = find_column(options.label_column);
    is_taken[*selection.label] = true;
  }
  const Names chosen = parse_names(options.columns);
  for (const std::string& name : chosen) {
    const int64_t column = find_column(name);
    MOXIE_REQUIRE(!is_taken[column],
                  "{}: expected each column to be the label, data or ignored, found {} named twice",
                  quoted_path(path_), quoted(name));
    is_taken[column] = true;
    selection.data.push_back(column);
  }
  for (int64_t column = 0; chosen.empty() && column < layout().width; ++column) {
    if (!is_taken[column]) selection.data.push_back(column);
  }
  return selection;
}

void Table::switch_to(int64_t file) {
  if (file != file_ && files_.size() > kMostOpenFiles) reader().close();
  if (file == std::ssize(readers_)) {
    Reader added(files_[file], hints_);
    const Names& names = added.layout().names;
    MOXIE_REQUIRE(
        !hints_.may_hold_text || names.empty() || layout().names.empty() || names == layout().names,
        "{}: expected the columns of {}, which are {}, found {}", quoted_path(files_[file]),
        quoted_path(files_[first_file_]), list_of(layout().names), list_of(names));
    readers_.push_back(std::move(added));
  }
  file_ = file;
}

bool Table::next() {
  while (!reader().next()) {
    if (file_ + 1 == std::ssize(files_)) return false;
    switch_to(file_ + 1);
    reader().rewind();
  }
  return true;
}

void Table::go_to(RowPosition position) {
  switch_to(position.file);
  reader().seek(position.line);
  MOXIE_REQUIRE(reader().next(), "{}: expected a row at line {}, found that the file has changed",
                quoted_path(reader().path()), position.line.number);
}

void Table::rewind() {
  switch_to(first_file_);
  reader().rewind();
}

}  // namespace moxie::csv

#include "io/csv_description.h"

#include <algorithm>
#include <cmath>
#include <set>
#include "base/json.h"

#include "base/text.h"
#include "io/csv_decoder.h"

namespace moxie::csv {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostClasses = 100'000;
constexpr size_t kMostCategories = 1000;
constexpr size_t kLongestName = 1000;

// The names in a column, for as long as they are few and short enough to be classes.
class DistinctNames {
 public:
  explicit DistinctNames(size_t most) : most_(most) {}

  void add(const Reader& reader, int64_t column, std::string_view cell) {
    if (!names_ || cell.empty()) return;
    const auto [name, is_new] = names_->insert(class_name(cell));
    if (!is_new) return;
    if (names_->size() > most_ || name->size() > kLongestName) {
      names_.reset();
    } else if (as_utf8(*name) != *name) {
      if (most_ < kMostClasses) return names_.reset();
      reader.fail_at(column, fmt::format("expected a class name in UTF-8, found {}; save the file "
                                         "as UTF-8",
                                         moxie::quoted(cell)));
    }
  }

  std::optional<Names> sorted() const {
    if (!names_) return std::nullopt;
    Names names(names_->begin(), names_->end());
    const auto value = [](const std::string& name) { return parse_real(name).value_or(NAN); };
    if (std::ranges::all_of(names, [&](const auto& name) { return std::isfinite(value(name)); })) {
      std::ranges::stable_sort(names, {}, value);
    }
    return names;
  }

 private:
  size_t most_;
  std::optional<std::set<std::string>> names_{std::in_place};
};

class ColumnSummary {
 public:
  ColumnSummary(int64_t column, bool is_label)
      : column_(column), is_label_(is_label), names_(is_label ? kMostClasses : kMostCategories) {}

  void add(Reader& reader, std::string_view cell) {
    const auto number = read_number(reader, cell);
    if (number && std::isfinite(*number)) {
      add_number(*number);
      if (!is_label_) return;
    } else {
      ++(is_missing(cell) ? missing_ : texts_);
    }
    names_.add(reader, column_, cell);
  }
  int64_t column() const { return column_; }

  Json to_json(const Layout& layout) const {
    const auto if_any = [&](double value) { return numbers_ > 0 ? Json(value) : Json(); };
    const auto count = static_cast<double>(numbers_);
    const double shift = sum_ / count;
    const auto names = names_.sorted();
    return {{"name", layout.names.empty() ? Json() : Json(layout.names[column_])},
            {"number", column_ + 1},
            {"numbers", numbers_},
            {"missing", missing_},
            {"texts", texts_},
            {"mean", if_any(origin_ + shift)},
            {"deviation", if_any(std::sqrt(std::max(squares_ / count - shift * shift, 0.0)))},
            {"least", if_any(least_)},
            {"most", if_any(most_)},
            {is_label_ ? "classes" : "categories", names ? Json(*names) : Json()}};
  }

 private:
  std::optional<double> read_number(Reader& reader, std::string_view cell) const {
    Decimal plain;
    // What follows a cell is a separator, a quote, a space or the end of the line.
    if (!cell.empty() &&
        plain.scan(&cell.front(), reader.plain_decimal_mark()) == cell.data() + cell.size()) {
      return plain.value();
    }
    return reader.number(column_);
  }

  // Sums are of the distances from the first number, which keeps a large mean from drowning them.
  void add_number(double number) {
    if (numbers_++ == 0) origin_ = least_ = most_ = number;
    sum_ += number - origin_;
    squares_ += (number - origin_) * (number - origin_);
    least_ = std::min(least_, number);
    most_ = std::max(most_, number);
  }

  int64_t column_;
  bool is_label_;
  DistinctNames names_;
  int64_t numbers_ = 0;
  int64_t missing_ = 0;
  int64_t texts_ = 0;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double least_ = 0;
  double most_ = 0;
};

// A spreadsheet's last row often sums up the others, and would pass for one of them.
class TotalsWatch {
 public:
  void add(const Reader& reader, std::string_view first_cell) {
    last_.reset();
    if (first_cell.empty() || is_digit(first_cell[0])) return;
    const std::string word = to_lower(first_cell);
    if (word != "total" && word != "totals" && word != "total:" && word != "grand total") return;
    if (count_++ == 0)
      last_ = fmt::format("{}: line {}", quoted_path(reader.path()), reader.position().number);
  }

  void refuse_totals() const {
    MOXIE_REQUIRE(!last_, "{}: expected data, found a row of totals; delete it", *last_);
  }

 private:
  int64_t count_ = 0;  // several make it a category like any other
  std::optional<std::string> last_;
};

struct DescriptionOptions {
  TableOptions table;
  int64_t max_rows = INT64_MAX;

  void declare(Schema& schema) {
    table.declare(schema);
    schema.attribute("max_rows", max_rows, "Stop after this many rows.").at_least(0);
  }
};

}  // namespace

Names find_classes(Table& table, int64_t column) {
  DistinctNames names(kMostClasses);
  for (table.rewind(); table.next();) {
    names.add(table.reader(), column, table.reader().cells(true)[column]);
  }
  const auto classes = names.sorted();
  MOXIE_REQUIRE(classes, "{}: expected at most {} classes of {} bytes in column {}, found more",
                quoted_path(table.path()), kMostClasses, kLongestName, column + 1);
  return *classes;
}

std::string describe_table(const std::string& path, const AttributeMap& options) {
  const auto given = parse_attributes<DescriptionOptions>(options);
  Hints hints = given.table.hints();
  hints.may_hold_text = true;
  Table table(path, hints);
  const Selection selection = table.select(given.table);

  std::vector<ColumnSummary> summaries;
  summaries.reserve(selection.data.size() + 1);
  for (const int64_t column : selection.data) summaries.emplace_back(column, false);
  if (selection.label) summaries.emplace_back(*selection.label, true);
  int64_t rows = 0;
  TotalsWatch totals;
  for (; rows < given.max_rows && table.next(); ++rows) {
    const Cells& cells = table.reader().cells(true);
    for (ColumnSummary& summary : summaries) summary.add(table.reader(), cells[summary.column()]);
    totals.add(table.reader(), cells[0]);
  }
  if (rows < given.max_rows) totals.refuse_totals();

  Json columns = Json::array();
  for (size_t i = 0; i < selection.data.size(); ++i) {
    columns.push_back(summaries[i].to_json(table.layout()));
  }
  const Json description = {
      {"rows", rows},
      {"width", table.layout().width},
      {"columns", std::move(columns)},
      {"label", selection.label ? summaries.back().to_json(table.layout()) : Json()}};
  return description.dump();
}

}  // namespace moxie::csv

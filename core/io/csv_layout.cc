#include "io/csv_layout.h"

#include <algorithm>
#include <exception>
#include <list>
#include <map>
#include <set>
#include <span>

#include "base/text.h"
#include "io/csv_cells.h"
#include "io/csv_names.h"
#include "io/csv_numbers.h"

namespace moxie::csv {
namespace {

constexpr size_t kMaxHeaderRows = 100;
// A sample ends after this many rows that may be data, or after a few that are this large.
constexpr int kSampleRows = 30;
constexpr int64_t kSampleBytes = 1 << 16;
constexpr int kLeastSampleRows = 4;

struct Row {
  LinePosition position;
  std::string text;
  Cells cells;  // point into `text`
};

bool starts_with_digit(std::string_view cell) {
  const size_t first = cell.find_first_not_of("+-.");
  return first != std::string_view::npos && is_digit(cell[first]);
}

bool is_comment(const Row& row) { return row.cells[0].starts_with('#') && !is_value(row.cells[0]); }

// Whether the row may be data, sound or damaged, and so must not be dropped unasked.
bool may_be_data(const Row& row) {
  return !is_comment(row) &&
         (std::ranges::any_of(row.cells, is_value) ||
          std::ranges::all_of(std::span(row.cells).first(filled_width(row.cells)),
                              starts_with_digit));
}

// In a single column, no neighbouring cell shows that a row is damaged data: "about 5", or a number
// in the full-width digits of East Asian keyboards.
bool may_be_lone_value(std::string_view cell) {
  for (size_t i = 0; i < cell.size(); ++i) {
    const std::string_view rest = cell.substr(i, 3);
    if (rest >= "\uFF10" && rest <= "\uFF19") return true;
    if (rest[0] == ' ' && starts_with_digit(rest.substr(1))) return true;
  }
  return false;
}

// The first rows of the file, as one separator divides them.
struct Sample {
  char separator = ',';
  std::list<Row> skipped;  // the last of `header_lines`
  std::list<Row> rows;
  std::exception_ptr failure;  // that ended the sample early
};

const Row& add_row(std::list<Row>& rows, const LineReader& lines, std::string_view text,
                   char separator) {
  Row& row = rows.emplace_back(Row{lines.position(), std::string(text), {}});
  split(row.text, separator, row.cells);
  return row;
}

Sample take_sample(LineReader& lines, LinePosition start, char separator, const Hints& hints) {
  Sample sample{.separator = separator};
  lines.seek(start);
  for (int64_t i = 0; i < hints.header_lines.value_or(0); ++i) {
    const auto line = lines.next();
    if (!line) break;
    add_row(sample.skipped, lines, *line, separator);
    if (sample.skipped.size() > kMaxHeaderRows) sample.skipped.pop_front();
  }
  try {
    int data_rows = 0;
    int64_t bytes = 0;
    while (data_rows < kSampleRows && sample.rows.size() < kMaxHeaderRows + kSampleRows &&
           (data_rows < kLeastSampleRows || bytes < kSampleBytes)) {
      const auto text = next_row(lines, separator, hints.width == 1);
      if (!text) break;
      data_rows += may_be_data(add_row(sample.rows, lines, *text, separator)) ? 1 : 0;
      bytes += std::ssize(*text);
    }
  } catch (const Error&) {
    sample.failure = std::current_exception();
  }
  return sample;
}

// Of the rows with the number of cells that accounts for the most cells, the widest.
int64_t usual_width(const Sample& sample) {
  std::map<size_t, std::pair<size_t, int64_t>> cells_and_width;
  for (const Row& row : sample.rows) {
    auto& [cells, width] = cells_and_width[row.cells.size()];
    cells += row.cells.size() + std::ranges::count_if(row.cells, is_number);
    width = std::max(width, filled_width(row.cells));
  }
  std::pair<size_t, int64_t> best;
  for (const auto& [count, entry] : cells_and_width) best = std::max(best, entry);
  return best.second;
}

// A separator explains the rows that it divides alike. A comma may do so too as a decimal mark, but
// then it leaves fewer numbers, and does not divide the header.
int64_t fitness(const Sample& sample) {
  const int64_t width = usual_width(sample);
  int64_t score = 0;
  for (const Row& row : sample.rows) {
    if (row.cells.size() == 1 || std::ssize(row.cells) < width) continue;
    score += 1 + std::ranges::count_if(row.cells, is_number);
  }
  const bool divides_data =
      std::ranges::any_of(
          sample.rows, [](const Row& row) { return row.cells.size() > 1 && may_be_data(row); }) ||
      std::ranges::none_of(sample.rows, may_be_data);
  return divides_data ? score : 0;
}

Sample choose_sample(LineReader& lines, const Hints& hints) {
  lines.next();
  const LinePosition start = lines.position();
  if (hints.separator) return take_sample(lines, start, *hints.separator, hints);
  // A decimal comma may be all that a file of one column has.
  if (hints.width == 1 && hints.decimal_mark == ',') return take_sample(lines, start, ';', hints);
  Sample best = take_sample(lines, start, ',', hints);
  int64_t best_fitness = fitness(best);
  for (const char separator : {'|', ';', '\t'}) {
    const auto has_it = [&](const Row& row) { return row.text.find(separator) != row.text.npos; };
    if (!best.failure && std::ranges::none_of(best.rows, has_it)) continue;
    Sample sample = take_sample(lines, start, separator, hints);
    if (const int64_t score = fitness(sample); score > 0 && score >= best_fitness) {
      best = std::move(sample);
      best_fitness = score;
    }
  }
  return best;
}

// Tells the titles and the header at the top of a sample from its data.
class HeaderSearch {
 public:
  HeaderSearch(const Sample& sample, const Hints& hints, int64_t width)
      : sample_(sample), hints_(hints), width_(width), end_(sample.rows.end()), data_(end_) {
    if (hints.header_lines) {
      take_skipped_header();
    } else if (find_named_header()) {
      refuse_second_header();
    } else {
      find_data();
      refuse_doubtful_header();
    }
  }

  const Row* header() const { return header_; }
  const Row* first_data() const { return data_ == end_ ? nullptr : &*data_; }

 private:
  using Cursor = std::list<Row>::const_iterator;

  // A header may leave some columns unnamed, but a title fills only one or two cells.
  bool spans_columns(const Row& row) const {
    const int64_t filled = filled_width(row.cells);
    return filled <= width_ && 2 * filled > width_ && std::ssize(row.cells) >= width_;
  }

  bool has_wanted_names(const Row& row) const {
    if (hints_.names.empty() || !spans_columns(row)) return false;
    std::set<std::string> names;
    for (const std::string_view cell : row.cells) names.insert(to_lower(as_utf8(to_name(cell))));
    return std::ranges::all_of(hints_.names,
                               [&](auto& name) { return names.contains(to_lower(name)); });
  }

  void take_skipped_header() {
    for (const Row& row : sample_.skipped) {
      if (spans_columns(row)) header_ = &row;
      if (has_wanted_names(row)) break;
    }
    data_ = sample_.rows.begin();
  }

  bool find_named_header() {
    for (auto row = sample_.rows.begin(); row != end_ && !header_; ++row) {
      if (!has_wanted_names(*row)) continue;
      header_ = &*row;
      data_ = std::next(row);
    }
    return header_ != nullptr;
  }

  void find_data() {
    const bool has_values = std::ranges::any_of(sample_.rows, may_be_data);
    // Where rows hold text, one whose numbers are all missing looks like a header.
    const bool takes_first_header = hints_.may_hold_text && (width_ > 2 || !has_values);
    Cursor doubtful = end_;  // a row such as "Exported,2024" is a title only if a header follows
    for (auto row = sample_.rows.begin(); row != end_; ++row) {
      const bool is_data = may_be_data(*row);
      const bool has_several_values = is_value(row->cells[0]) && filled_width(row->cells) > 1;
      if (is_data && (filled_width(row->cells) == width_ || has_several_values)) {
        data_ = doubtful == end_ ? row : doubtful;
        refuse_text_above_numbers();
        return;
      }
      if (is_data || (width_ == 1 && !is_comment(*row) && may_be_lone_value(row->cells[0]))) {
        if (doubtful == end_) doubtful = row;
      } else if (spans_columns(*row) && !(is_comment(*row) && header_)) {
        header_ = &*row;
        doubtful = end_;
        if (!takes_first_header || is_comment(*row)) continue;
        data_ = std::next(row);
        refuse_second_header();
        return;
      }
    }
    // Without any numbers, reading the first row will say what is wrong.
    if (doubtful == end_) header_ = nullptr;
    data_ = doubtful == end_ && !sample_.failure ? sample_.rows.begin() : doubtful;
  }

  void refuse_second_header() const {
    if (data_ != end_ && !may_be_data(*data_)) refuse_text_above_numbers(true);
  }

  // A row such as "Ann,,blue" above "Bob,3,red" may be data whose numbers are all missing.
  void refuse_doubtful_header() const {
    if (!hints_.may_hold_text || !header_ || data_ == end_) return;
    bool has_numbers = false;
    for (int64_t column = 0; column < std::min(width_, std::ssize(data_->cells)); ++column) {
      if (!is_number(data_->cells[column])) continue;
      if (!header_->cells[column].empty()) return;
      has_numbers = true;
    }
    MOXIE_REQUIRE(!has_numbers,
                  "line {}: expected a header to name a column of numbers, found none; set "
                  "header_lines to say whether that line is data",
                  header_->position.number);
  }

  // A fill value or an ignored column would otherwise let a header such as id,2023,2024 pass.
  void refuse_text_above_numbers(bool is_all_text = false) const {
    if (header_ && !is_all_text) return;
    for (int64_t column = 0; column < std::min(width_, std::ssize(data_->cells)); ++column) {
      const std::string_view cell = data_->cells[column];
      const auto is_numeric = [&](const Row& row) {
        return column < std::ssize(row.cells) && is_number(row.cells[column]);
      };
      const bool heads_numbers =
          std::next(data_) != end_ && std::all_of(std::next(data_), end_, is_numeric);
      MOXIE_REQUIRE(cell.empty() || is_value(cell) || !heads_numbers,
                    "line {}, column {}: expected a number, found {}; set header_lines to say "
                    "whether that line is data",
                    data_->position.number, column + 1, quoted(cell));
    }
  }

  const Sample& sample_;
  const Hints& hints_;
  int64_t width_;
  Cursor end_;
  Cursor data_;
  const Row* header_ = nullptr;
};

}  // namespace

Layout find_layout(LineReader& lines, const Hints& hints) {
  const Sample sample = choose_sample(lines, hints);
  Layout layout{.separator = sample.separator, .width = hints.width.value_or(usual_width(sample))};
  const HeaderSearch search(sample, hints, layout.width);
  if (search.first_data()) {
    layout.first_row = search.first_data()->position;
  } else if (sample.failure) {
    std::rethrow_exception(sample.failure);
  }
  for (int64_t column = 0; search.header() && column < layout.width; ++column) {
    layout.names.push_back(as_utf8(to_name(search.header()->cells[column])));
  }
  return layout;
}

}  // namespace moxie::csv

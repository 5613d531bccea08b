#include "data.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "text.h"

namespace moxie::cli {
namespace {

// The library's advice names the iterator's attributes, and the user has flags.
void check_reading(int status) {
  if (status == 0) return;
  std::string message = last_error();
  for (const auto& [attribute, flag] : {std::pair("set header_lines", "set --header-lines"),
                                        std::pair("set decimal_mark", "set --decimal-mark")}) {
    const size_t at = message.rfind(attribute);
    if (at != std::string::npos) message.replace(at, std::strlen(attribute), flag);
  }
  fail("{}", message);
}

Iterator make_iterator(std::string_view kind, Options options) {
  uint32_t count = 0;
  DataIterCreator* creators = nullptr;
  check(MXListDataIters(&count, &creators));
  for (DataIterCreator creator : std::span(creators, count)) {
    const char* name = nullptr;
    const char* description = nullptr;
    uint32_t argument_count = 0;
    const char** names = nullptr;
    const char** types = nullptr;
    const char** descriptions = nullptr;
    check(MXDataIterGetIterInfo(creator, &name, &description, &argument_count, &names, &types,
                                &descriptions));
    if (name != kind) continue;
    Iterator iterator;
    check_reading(MXDataIterCreateIter(creator, options.size(), options.keys(), options.values(),
                                       iterator.out()));
    return iterator;
  }
  fail("the library has no {}", kind);
}

// These two make batches of one row, so that there is no last batch to drop or to wrap around.
Iterator open_mnist(const DataFiles& files) {
  const std::string labels = files.labels.empty() ? "NULL" : files.labels;
  return make_iterator(
      "MNISTIter",
      {{"image", files.data}, {"label", labels}, {"batch_size", "1"}, {"shuffle", "0"}});
}

Iterator open_csv(const std::string& path, const char* row_shape, const CsvFlags& csv) {
  Options options{{"data_csv", path},
                  {"data_shape", row_shape},
                  {"batch_size", "1"},
                  {"decimal_mark", csv.decimal_mark}};
  if (csv.header_lines) options.add("header_lines", std::to_string(*csv.header_lines));
  return make_iterator("CSVIter", std::move(options));
}

// Null after the last.
Array next_row(const Iterator& iterator) {
  int has_row = 0;
  check_reading(MXDataIterNext(iterator, &has_row));
  Array row;
  if (has_row) check(MXDataIterGetData(iterator, row.out()));
  return row;
}

[[noreturn]] void fail_label(const std::string& path, int64_t row, double label, int64_t classes) {
  fail("'{}': expected a class from 0 to {} as the label of row {}, found {:g}", path, classes - 1,
       row, label);
}

}  // namespace

RowReader::RowReader(const DataFlags& data, const CsvFlags& csv, Split split)
    : files_(find_data(data, split)),
      iterator_(files_.is_mnist ? open_mnist(files_) : open_csv(files_.data, "()", csv)) {
  if (has_labels() && !files_.is_mnist) csv_labels_ = open_csv(files_.labels, "(1,)", csv);
  advance();
  if (!row_) fail("'{}' has no rows", files_.data);
  row_shape_ = shape_of(row_);
  row_shape_.erase(row_shape_.begin());
}

Rows RowReader::read(int64_t most) {
  const int64_t width = element_count(row_shape_);
  Rows rows;
  for (; row_ && rows.count < most; ++rows.count, advance()) {
    rows.values.resize((rows.count + 1) * width);
    read_values(std::span(rows.values).last(width));
    if (has_labels()) rows.labels.push_back(read_label());
  }
  return rows;
}

void RowReader::require_classes(int64_t classes) {
  classes_ = classes;
  if (largest_label_ >= classes) {
    fail_label(files_.labels, largest_label_row_, largest_label_, classes);
  }
}

void RowReader::advance() {
  row_ = next_row(iterator_);
  if (csv_labels_) {
    label_ = next_row(csv_labels_);
    if (row_ && !label_)
      fail("'{}' has only {} labels, and '{}' has more rows", files_.labels, row_number_,
           files_.data);
    if (label_ && !row_)
      fail("'{}' has more labels than the {} rows of '{}'", files_.labels, row_number_,
           files_.data);
  } else if (row_) {
    check(MXDataIterGetLabel(iterator_, label_.out()));
  }
  ++row_number_;
}

void RowReader::read_values(std::span<float> values) const {
  check(MoxieArrayCopyToBuffer(row_, values.data(), MOXIE_FLOAT32, std::ssize(values)));
  // Files spell a missing value "nan", and a ReLU or a maximum may hide it behind a plausible
  // result.
  const auto bad = std::ranges::find_if_not(values, [](float x) { return std::isfinite(x); });
  if (bad != values.end()) {
    fail("'{}': expected a finite number in row {}, column {}, found {}", files_.data, row_number_,
         bad - values.begin() + 1, *bad);
  }
}

float RowReader::read_label() {
  float label = 0;
  check(MoxieArrayCopyToBuffer(label_, &label, MOXIE_FLOAT32, 1));
  if (!(label >= 0 && label < classes_ && label == std::floor(label))) {
    fail_label(files_.labels, row_number_, label, classes_);
  }
  if (label > largest_label_) {
    largest_label_ = static_cast<int64_t>(label);
    largest_label_row_ = row_number_;
  }
  return label;
}

}  // namespace moxie::cli

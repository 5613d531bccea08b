#include <cstring>

#include "io/batcher.h"
#include "io/csv_reader.h"
#include "io/registry.h"

namespace moxie {
namespace {

// A file, or the files of a directory one after another.
class CsvTable {
 public:
  CsvTable(const std::string& path, const TensorType& row)
      : path_(path), files_(in_file(path, [&] { return files_at(path); })), row_(row) {}

  const std::string& path() const { return path_; }
  bool has_skipped_lines() const { return has_skipped_lines_; }
  const csv::Dialect& dialect() const { return reader_->dialect(); }

  void start(const csv::Dialect& dialect) {
    dialect_ = dialect;
    next_file_ = 0;
    reader_.reset();
    MOXIE_REQUIRE(has_row(), "{}: expected rows of numbers, found none", quoted_path(path_));
  }

  bool has_row() {
    while (!reader_ || reader_->at_end()) {
      if (next_file_ == files_.size()) return false;
      reader_.emplace(files_[next_file_++], row_, dialect_);
      rows_in_file_ = 0;
    }
    return true;
  }

  // Fills the rows of `batch` from `at` up to `end`, if there are enough. Returns where it stopped.
  int64_t read(const Array& batch, int64_t at, int64_t end) {
    const int64_t row_bytes = row_.bytes();
    batch.write([&](std::span<std::byte> bytes) {
      for (; at < end && has_row(); ++at) {
        has_skipped_lines_ |= reader_->line_number() != ++rows_in_file_;
        reader_->read_row(&bytes[at * row_bytes]);
      }
    });
    return at;
  }

 private:
  std::string path_;
  std::vector<std::string> files_;
  TensorType row_;
  csv::Dialect dialect_;
  size_t next_file_ = 0;
  int64_t rows_in_file_ = 0;
  bool has_skipped_lines_ = false;
  std::optional<csv::Reader> reader_;
};

struct CsvOptions {
  std::string data_csv;
  Dims data_shape;
  std::string label_csv = "NULL";
  Dims label_shape{1};
  int batch_size = 0;
  bool round_batch = true;
  CommonIteratorOptions common;
  std::string decimal_mark = "auto";
  std::optional<int64_t> header_lines;

  void declare(Schema& schema) {
    schema.attribute("data_csv", data_csv, "Path of a file, or of a directory of them.").required();
    schema
        .attribute("data_shape", data_shape,
                   "Shape of one example. With (), it is a row of as many values as the file has.")
        .required()
        .at_least(1);
    schema.attribute("label_csv", label_csv, "Path of the labels. With NULL, all labels are 0.");
    schema.attribute("label_shape", label_shape, "Shape of one label.").at_least(1);
    schema.attribute("batch_size", batch_size, "Examples in each batch.").required().at_least(1);
    schema.attribute("round_batch", round_batch,
                     "Let the next pass go on after the rows that padded the last batch. If false, "
                     "every pass starts at the first row.");
    common.declare(schema, {"float32", "int32", "int64"});
    schema.attribute("decimal_mark", decimal_mark, "What separates a number from its decimals.")
        .choices({"auto", "comma", "point"});
    schema
        .attribute("header_lines", header_lines,
                   "Lines to skip at the start of each file. With None, titles and headers are.")
        .at_least(0);
  }

  std::unique_ptr<Iterator> open() const;
};

class CsvRows : public RowSource {
 public:
  explicit CsvRows(const CsvOptions& options)
      : data_(options.data_csv, {options.data_shape, options.common.batch_dtype()}) {
    const DType dtype = options.common.batch_dtype();
    data_types = {{options.data_shape, dtype}};
    label_types = {{Shape{}, dtype}};
    if (options.label_csv != "NULL") {
      if (options.label_shape != Dims{1}) label_types[0].shape = options.label_shape;
      labels_.emplace(options.label_csv, label_types[0]);
    }
    dialect_.header_lines = options.header_lines;
    if (options.decimal_mark != "auto") {
      dialect_.decimal_mark = options.decimal_mark == "comma" ? ',' : '.';
    }
  }

  void start(uint64_t /*pass*/) override {
    position_ = 0;
    data_.start(dialect_);
    if (!labels_) return;
    // One column cannot show that its commas are decimal marks, but the data beside it can.
    csv::Dialect dialect = dialect_;
    if (label_types[0].shape.count() == 1) dialect.separator = data_.dialect().separator;
    labels_->start(dialect);
  }

  void fill(Batch& batch, int64_t batch_size) override {
    const int64_t at = std::ssize(batch.indices);
    const int64_t end = data_.read(batch.data[0], at, batch_size);
    if (labels_) {
      const int64_t labelled = labels_->read(batch.labels[0], at, end);
      MOXIE_REQUIRE(labelled == end, "{}: expected a label for each row of {}, found only {}",
                    quoted_path(labels_->path()), quoted_path(data_.path()),
                    position_ + labelled - at);
      // MXNet ignores extra labels, but here they may belong to the lines that were skipped.
      MOXIE_REQUIRE(!data_.has_skipped_lines() || data_.has_row() || !labels_->has_row(),
                    "{}: expected {} labels, one for each row of {} that is not blank or a header, "
                    "found more",
                    quoted_path(labels_->path()), position_ + end - at, quoted_path(data_.path()));
    } else {
      batch.labels[0].write(
          [](std::span<std::byte> bytes) { std::memset(bytes.data(), 0, bytes.size()); });
    }
    for (int64_t row = at; row < end; ++row) batch.indices.push_back(position_++);
    if (end < batch_size && position_ > 0) size_ = position_;
  }

  std::optional<int64_t> size() const override { return size_; }

 private:
  CsvTable data_;
  std::optional<CsvTable> labels_;
  csv::Dialect dialect_;
  int64_t position_ = 0;
  std::optional<int64_t> size_;  // known once a pass has ended
};

std::unique_ptr<Iterator> CsvOptions::open() const {
  CsvOptions options = *this;
  if (data_shape.empty()) {
    options.data_shape = {in_file(data_csv, [&] {
      const std::vector<std::string> files = files_at(data_csv);
      return files.empty() ? 1 : csv::count_columns(files.front(), header_lines);
    })};
  }
  return make_batcher(std::make_unique<CsvRows>(options), batch_size,
                      round_batch ? LastBatch::kRollOver : LastBatch::kPad);
}

const RegisterIterator<CsvOptions> csv_iterator(
    "CSVIter", "Streams examples from CSV files of numbers, one example on each line.");

}  // namespace
}  // namespace moxie

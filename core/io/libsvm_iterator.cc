// LibSVM files: on each line a label, and then index:value for each feature that is not 0.
#include <charconv>
#include <cmath>

#include "array/sparse.h"
#include "base/text.h"
#include "io/batcher.h"
#include "io/csv_numbers.h"
#include "io/line_reader.h"
#include "io/prefetcher.h"
#include "io/registry.h"
#include "ops/eager.h"

namespace moxie {
namespace {

constexpr int64_t kMostLineBytes = 1 << 28;
constexpr int64_t kBatchesAhead = 2;

bool is_space(char c) { return c == ' ' || c == '\t'; }

// Empty at the end of the line, or of what precedes a comment.
std::string_view next_field(std::string_view& line) {
  while (!line.empty() && is_space(line[0])) line.remove_prefix(1);
  if (line.starts_with('#')) line = {};
  size_t length = 0;
  while (length < line.size() && !is_space(line[length]) && line[length] != '#') ++length;
  const std::string_view field = line.substr(0, length);
  line.remove_prefix(length);
  return field;
}

std::optional<double> number_in(std::string_view text) {
  csv::Decimal plain;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it stops at the end of the line.
  if (!text.empty() && plain.scan(text.data(), '.') == text.data() + text.size())
    return plain.value();
  const std::optional<double> number = parse_real(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

// The parts of some lines.
struct Rows {
  std::vector<double> labels;
  std::vector<double> values;
  Indices columns;
  Indices starts{0};

  void add(std::string_view line, int64_t width, bool reads_label) {
    const std::string_view label = next_field(line);
    const std::optional<double> number = number_in(label);
    MOXIE_REQUIRE(reads_label ? number.has_value() : label.find(':') == label.npos,
                  "expected a number as the label, found {}", quoted(label));
    labels.push_back(number.value_or(0));
    int64_t previous = -1;
    for (std::string_view field; !(field = next_field(line)).empty();) {
      if (previous < 0 && field.starts_with("qid:")) continue;
      int64_t index = 0;
      const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), index);
      const std::string_view rest = field.substr(end - field.data());
      const auto value = rest.starts_with(':') ? number_in(rest.substr(1)) : std::nullopt;
      MOXIE_REQUIRE(error == std::errc() && value, "expected index:number, found {}",
                    quoted(field));
      MOXIE_REQUIRE(index >= 0 && index < width, "expected indices from 0 to {}, found {}{}",
                    width - 1, index,
                    index == width ? "; if they count from 1, add 1 to the shape" : "");
      MOXIE_REQUIRE(index > previous, "expected ascending indices, found {} after {}", index,
                    previous);
      columns.push_back(previous = index);
      values.push_back(*value);
    }
    require_index_room(starts.emplace_back(std::ssize(columns)));
  }
};

Array array_of(const std::vector<double>& numbers, DType dtype) {
  const Array array({{std::ssize(numbers)}, DType::kFloat64});
  array.copy_from_host(numbers.data(), std::ssize(numbers));
  return as_dtype(array, dtype);
}

// A file or a directory of them, of which only the places of the rows are kept.
class Table {
 public:
  Table(const std::string& path, int64_t width) : paths_(files_at(path)), width_(width) {
    for (size_t file = 0; file < paths_.size(); ++file) {
      in_file(paths_[file], [&] {
        LineReader& lines = reader(file);
        while (std::optional<std::string_view> line = lines.next()) {
          if (!next_field(*line).empty()) places_.push_back(lines.position());
        }
      });
      ends_.push_back(size());
    }
    MOXIE_REQUIRE(size() > 0, "{}: expected at least one row, found none", quoted_path(path));
  }

  int64_t size() const { return std::ssize(places_); }

  Rows read(std::span<const uint64_t> indices, bool reads_labels) {
    Rows rows;
    for (const uint64_t index : indices) {
      const size_t file =
          std::ranges::upper_bound(ends_, static_cast<int64_t>(index)) - ends_.begin();
      const LinePosition place = places_[index];
      in_context(
          [&] { return fmt::format("{}: line {}", quoted_path(paths_[file]), place.number); },
          [&] {
            LineReader& lines = reader(file);
            lines.seek(place);
            rows.add(lines.next().value_or(""), width_, reads_labels);
          });
    }
    return rows;
  }

  Array matrix(Rows rows, DType dtype) const {
    const Shape shape{std::ssize(rows.labels), width_};
    return sparse_array(
        StorageType::kCsr, shape,
        {std::make_shared<const Pattern>(std::move(rows.columns), std::move(rows.starts)),
         array_of(rows.values, dtype)});
  }

 private:
  LineReader& reader(size_t file) {
    if (!reader_ || open_file_ != file)
      reader_.emplace(paths_[file], "a LibSVM file", kMostLineBytes);
    open_file_ = file;
    return *reader_;
  }

  std::vector<std::string> paths_;
  int64_t width_;
  std::vector<LinePosition> places_;
  std::vector<int64_t> ends_;  // of each file's rows
  std::optional<LineReader> reader_;
  size_t open_file_ = 0;
};

struct LibSvmOptions {
  std::string data_libsvm;
  Dims data_shape;
  std::string label_libsvm = "NULL";
  Dims label_shape{1};
  int num_parts = 1;
  int part_index = 0;
  int batch_size = 0;
  bool round_batch = true;
  CommonIteratorOptions common;
  bool shuffle = false;
  int64_t seed = 0;

  void declare(Schema& schema) {
    schema.attribute("data_libsvm", data_libsvm, "Path of a file, or of a directory of them.")
        .required();
    schema
        .attribute("data_shape", data_shape, "The number of features, whose indices count from 0.")
        .required()
        .at_least(1);
    schema.attribute("label_libsvm", label_libsvm,
                     "Path of a file whose pairs are csr labels. With NULL, the label of a row is "
                     "its first number.");
    schema.attribute("label_shape", label_shape, "The width of the labels.").at_least(1);
    schema.attribute("num_parts", num_parts, "Divide the rows into this many parts.").at_least(1);
    schema.attribute("part_index", part_index, "The part to read, from 0.").at_least(0);
    schema.attribute("batch_size", batch_size, "Examples in each batch.").required().at_least(1);
    schema.attribute("round_batch", round_batch,
                     "Let the next pass go on after the rows that padded the last batch. If false, "
                     "every pass starts at the first row.");
    common.declare(schema, {"float32", "float64"});
    schema.attribute("shuffle", shuffle, "Draw a new order for each pass.");
    schema.attribute("seed", seed, "Settles the orders.");
  }

  std::unique_ptr<Iterator> open() const;
};

class LibSvmRows : public StoredRows {
 public:
  explicit LibSvmRows(const LibSvmOptions& options)
      : data_(options.data_libsvm, options.data_shape[0]), dtype_(options.common.batch_dtype()) {
    makes_arrays = true;
    data_types = {{options.data_shape, dtype_}};
    label_types = {{Shape(), dtype_}};
    if (options.label_libsvm != "NULL") {
      labels_.emplace(options.label_libsvm, options.label_shape[0]);
      label_types[0].shape = options.label_shape;
      MOXIE_REQUIRE(labels_->size() == data_.size(),
                    "{}: expected a line for each of the {} rows of {}, found {}",
                    quoted_path(options.label_libsvm), data_.size(),
                    quoted_path(options.data_libsvm), labels_->size());
    }
    const auto part_start = [&](int64_t part) {
      return checked_multiply(data_.size(), part) / options.num_parts;
    };
    const int64_t first = part_start(options.part_index);
    arrange(first, part_start(options.part_index + 1) - first,
            options.shuffle ? Shuffle::kEachPass : Shuffle::kNever, options.seed);
  }

  void finish(Batch& batch) override {
    Rows rows = data_.read(batch.indices, !labels_);
    batch.labels = {labels_ ? labels_->matrix(labels_->read(batch.indices, false), dtype_)
                            : array_of(rows.labels, dtype_)};
    batch.data = {data_.matrix(std::move(rows), dtype_)};
  }

 private:
  Table data_;
  std::optional<Table> labels_;
  DType dtype_;
};

std::unique_ptr<Iterator> LibSvmOptions::open() const {
  MOXIE_REQUIRE(data_shape.size() == 1 && label_shape.size() == 1,
                "expected one number in data_shape and in label_shape, found {} and {}", data_shape,
                label_shape);
  MOXIE_REQUIRE(label_libsvm != "NULL" || label_shape[0] == 1,
                "expected label_libsvm for labels of shape {}", label_shape);
  MOXIE_REQUIRE(part_index < num_parts, "expected a part_index below num_parts, {}, found {}",
                num_parts, part_index);
  return make_prefetcher(make_batcher(std::make_unique<LibSvmRows>(*this), batch_size,
                                      round_batch ? LastBatch::kRollOver : LastBatch::kPad),
                         kBatchesAhead);
}

const RegisterIterator<LibSvmOptions> libsvm_iterator(
    "LibSVMIter", "Streams csr batches from LibSVM files, one example on each line.");

}  // namespace
}  // namespace moxie

#include <cmath>
#include <cstring>

#include "base/random.h"
#include "io/batcher.h"
#include "io/csv_backlog.h"
#include "io/csv_decoder.h"
#include "io/csv_description.h"
#include "io/prefetcher.h"
#include "io/registry.h"

namespace moxie {
namespace {

// The passes use the streams from 0 up.
constexpr uint64_t kHoldoutStream = UINT64_MAX;

struct CsvOptions {
  std::string data_csv;
  Dims data_shape;
  std::string label_csv = "NULL";
  Dims label_shape{1};
  int batch_size = 0;
  bool round_batch = true;
  CommonIteratorOptions common;
  csv::TableOptions table;
  std::string classes;
  std::string categories;
  std::optional<double> fill_value;
  bool shuffle = false;
  int64_t seed = 0;
  int num_parts = 1;
  int part_index = 0;
  double holdout = 0;
  std::string subset = "train";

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
    table.declare(schema);
    schema.attribute("classes", classes,
                     "The names in label_column, whose places from 0 are the labels. With auto, "
                     "those that the file has, sorted.");
    schema.attribute("categories", categories,
                     "The names in columns of text, such as {'size': ['S', 'M']}. Each name gives "
                     "one value of the data, 1 or 0.");
    schema.attribute("fill_value", fill_value,
                     "Stands for data that is missing or no number. With None, that is an error.");
    schema.attribute("shuffle", shuffle, "Draw a new order for each pass.");
    schema.attribute("seed", seed, "Settles the orders, and the rows that are held out.");
    schema.attribute("num_parts", num_parts, "Divide the rows into this many parts.").at_least(1);
    schema.attribute("part_index", part_index, "The part to read, from 0.").at_least(0);
    schema.attribute("holdout", holdout, "The share of rows, drawn at random, to validate on.")
        .range(0, 1);
    schema.attribute("subset", subset, "Read the rows that are held out, or the others.")
        .choices({"train", "validation"});
  }

  bool has_label_file() const { return label_csv != "NULL"; }
  // As opposed to MXNet's matrix of numbers.
  bool is_table() const {
    return data_shape.empty() || table.chooses_columns() || !categories.empty();
  }
  bool needs_index() const { return shuffle || num_parts > 1 || holdout > 0 || subset != "train"; }

  std::unique_ptr<Iterator> open() const;
};

// A table, and how its rows become elements.
struct Source {
  csv::Table table;
  csv::Decoder decoder;
  csv::Names classes;
};

Source open_data(const CsvOptions& options) {
  csv::Hints hints = options.table.hints();
  hints.may_hold_text = options.is_table();
  if (!options.is_table()) hints.width = Shape(options.data_shape).count();
  csv::Table table(options.data_csv, hints);
  const csv::Selection selection = table.select(options.table);
  MOXIE_REQUIRE(!selection.data.empty(), "{}: expected a column of data, found none",
                quoted_path(table.path()));

  csv::Decoding decoding{.dtype = options.common.batch_dtype(),
                         .fill_value = options.fill_value,
                         .allows_non_finite = !options.is_table()};
  if (!options.classes.empty()) {
    MOXIE_REQUIRE(selection.label, "expected a label_column for the classes, found none");
    decoding.classes = options.classes == "auto" ? csv::find_classes(table, *selection.label)
                                                 : csv::parse_names(options.classes);
  }
  for (const auto& [column, names] : csv::parse_name_lists(options.categories)) {
    decoding.categories[table.find_column(column)] = names;
  }
  csv::Decoder decoder(table.layout().width, selection, decoding);
  return {std::move(table), std::move(decoder), std::move(decoding.classes)};
}

Source open_labels(const CsvOptions& options, const csv::Layout& data) {
  csv::Hints hints = options.table.hints();
  hints.names.clear();
  hints.width = Shape(options.label_shape).count();
  // One column cannot show that its commas are decimal marks, but the data beside it can.
  if (hints.width == 1 && data.width > 1) hints.separator = data.separator;
  csv::Table table(options.label_csv, hints);
  csv::Decoder decoder(table.layout().width, table.select({}),
                       {.dtype = options.common.batch_dtype(),
                        .allows_non_finite = !options.is_table(),
                        .is_label_file = true});
  return {std::move(table), std::move(decoder)};
}

// Reads the files from start to end or, given a reason, through an index of where their rows start.
class CsvRows : public RowSource {
 public:
  explicit CsvRows(const CsvOptions& options)
      : data_(open_data(options)),
        has_label_column_(!options.table.label_column.empty()),
        is_table_(options.is_table()),
        shuffle_(options.shuffle),
        seed_(options.seed) {
    const DType dtype = options.common.batch_dtype();
    const int64_t width = data_.decoder.data_width();
    const Shape shape = options.data_shape.empty() ? Shape{width} : Shape(options.data_shape);
    MOXIE_REQUIRE(shape.count() == width, "{}: expected {} values in a row for {}, found {}",
                  quoted_path(options.data_csv), shape.count(), shape, width);
    data_types = {{shape, dtype}};
    label_types = {{Shape{}, dtype}};
    if (options.has_label_file()) {
      if (options.label_shape != Dims{1}) label_types[0].shape = options.label_shape;
      labels_.emplace(open_labels(options, data_.table.layout()));
    }
    if (options.needs_index()) build_index(options);
  }

  void start(uint64_t pass) override {
    position_ = 0;
    if (index_.empty()) rewind();
    if (shuffle_) order_ = random_permutation(std::ssize(chosen_), {seed_, pass});
  }

  void fill(Batch& batch, int64_t batch_size) override {
    const int64_t data_bytes = data_types[0].bytes();
    const int64_t label_bytes = label_types[0].bytes();
    batch.data[0].write([&](std::span<std::byte> data) {
      batch.labels[0].write([&](std::span<std::byte> labels) {
        if (!labels_ && !has_label_column_) std::memset(labels.data(), 0, labels.size());
        // After a plain row, the next ones are likely to be plain too.
        bool defers = false;
        backlog_.clear();
        for (int64_t at = std::ssize(batch.indices); at < batch_size; ++at) {
          const auto row = index_.empty() ? next_in_file() : next_in_index();
          if (!row) break;
          std::byte* const label = &labels[at * label_bytes];
          if (defers) {
            backlog_.add(data_.table, &data[at * data_bytes], label);
          } else {
            defers = data_.decoder.decode(data_.table.reader(), &data[at * data_bytes], label) &&
                     csv::Backlog::repays((batch_size - at) * data_.decoder.data_width());
          }
          if (labels_) labels_->decoder.decode(labels_->table.reader(), label, nullptr);
          batch.indices.push_back(*row);
        }
        backlog_.decode(data_.table, data_.decoder);
      });
    });
  }

  std::optional<int64_t> size() const override { return size_; }
  const csv::Names& classes() const { return data_.classes; }

 private:
  void rewind() {
    data_.table.rewind();
    if (labels_) labels_->table.rewind();
    has_skipped_lines_ = false;
    last_ = {.line = {.number = 0}, .file = -1};
  }

  // These two move the tables to the next row, and give its number among all rows.
  std::optional<int64_t> next_in_file() {
    if (!data_.table.next()) {
      // MXNet ignores extra labels, but here they may belong to the lines that were skipped.
      MOXIE_REQUIRE(!labels_ || !(is_table_ || has_skipped_lines_) || !labels_->table.next(),
                    "{}: expected {} labels, one for each row of {} that is not blank or a header, "
                    "found more",
                    quoted_path(labels_->table.path()), position_, quoted_path(data_.table.path()));
      size_ = position_;
      return std::nullopt;
    }
    if (labels_) {
      MOXIE_REQUIRE(labels_->table.next(), "{}: expected a label for each row of {}, found only {}",
                    quoted_path(labels_->table.path()), quoted_path(data_.table.path()), position_);
      const csv::RowPosition now = data_.table.position();
      has_skipped_lines_ |= now.line.number != (now.file == last_.file ? last_.line.number : 0) + 1;
      last_ = now;
    }
    return position_++;
  }

  std::optional<int64_t> next_in_index() {
    if (position_ == std::ssize(chosen_)) return std::nullopt;
    const int64_t row = chosen_[shuffle_ ? order_[position_] : position_];
    ++position_;
    data_.table.go_to(index_[row]);
    if (labels_) labels_->table.go_to(label_index_[row]);
    return row;
  }

  void build_index(const CsvOptions& options) {
    for (rewind(); next_in_file();) {
      index_.push_back(data_.table.position());
      if (labels_) label_index_.push_back(labels_->table.position());
    }
    const int64_t rows = std::ssize(index_);
    const int64_t held = std::llround(options.holdout * static_cast<double>(rows));
    const bool wants_held = options.subset == "validation";
    // A file may well be sorted by its label, so the rows at its end would not do.
    const std::vector<int64_t> draw = random_permutation(rows, {seed_, kHoldoutStream});
    for (int64_t row = 0; row < rows; ++row) {
      if ((draw[row] < held) == wants_held) chosen_.push_back(row);
    }
    const auto part_start = [&, count = std::ssize(chosen_)](int64_t part) {
      return chosen_.begin() + checked_multiply(count, part) / options.num_parts;
    };
    chosen_ = {part_start(options.part_index), part_start(options.part_index + 1)};
    MOXIE_REQUIRE(!chosen_.empty(),
                  "{}: expected a row in part {} of {} of the subset '{}' with holdout {}, found "
                  "none of {}",
                  quoted_path(options.data_csv), options.part_index, options.num_parts,
                  options.subset, options.holdout, rows);
    size_ = std::ssize(chosen_);
  }

  Source data_;
  csv::Backlog backlog_;
  std::optional<Source> labels_;
  bool has_label_column_;
  bool is_table_;
  bool shuffle_;
  uint64_t seed_;
  int64_t position_ = 0;
  std::optional<int64_t> size_;  // without an index, known once a pass has ended

  csv::RowPosition last_;
  bool has_skipped_lines_ = false;

  std::vector<csv::RowPosition> index_;
  std::vector<csv::RowPosition> label_index_;
  std::vector<int64_t> chosen_;  // the rows of this subset and part
  std::vector<int64_t> order_;   // of `chosen_`, in this pass
};

std::unique_ptr<Iterator> CsvOptions::open() const {
  MOXIE_REQUIRE(!has_label_file() || table.label_column.empty(),
                "expected label_csv or label_column, found both");
  MOXIE_REQUIRE(part_index < num_parts, "expected a part_index below num_parts, {}, found {}",
                num_parts, part_index);
  auto rows = std::make_unique<CsvRows>(*this);
  const auto notes = std::make_shared<DataNotes>();
  notes->class_names = rows->classes();
  // Parsing is quick beside a model's work, so batches are read on demand.
  return make_prefetcher(make_batcher(std::move(rows), batch_size,
                                      round_batch ? LastBatch::kRollOver : LastBatch::kPad),
                         0, notes);
}

const RegisterIterator<CsvOptions> csv_iterator(
    "CSVIter", "Streams examples from CSV files, one example in each row.");

}  // namespace
}  // namespace moxie

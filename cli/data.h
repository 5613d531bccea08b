// The rows of a data set, each exactly once and in the order of the file.
#pragma once

#include <cstdint>
#include <vector>

#include "api.h"
#include "files.h"

namespace moxie::cli {

// Far above any real use; it stops a column of prices or IDs from becoming a giant layer.
inline constexpr int64_t kMostClasses = 1'000'000;

struct Rows {
  int64_t count = 0;
  std::vector<float> values;
  std::vector<float> labels;  // empty if the data set has none
};

class RowReader {
 public:
  // Throws if there is no row.
  RowReader(const DataFlags& data, const CsvFlags& csv, Split split);

  const DataFiles& files() const { return files_; }
  bool has_labels() const { return !files_.labels.empty(); }
  const Shape& row_shape() const { return row_shape_; }

  // The next rows; fewer than `most` only at the end. Throws for a label that is not a whole number
  // from 0 to classes - 1.
  Rows read(int64_t most);
  // Holds for the labels that have been read, and for those to come.
  void require_classes(int64_t classes);
  // One more than the largest label so far.
  int64_t classes_seen() const { return largest_label_ + 1; }

 private:
  void advance();
  void read_values(std::span<float> values) const;
  float read_label();

  DataFiles files_;
  Iterator iterator_;
  Iterator csv_labels_;  // apart from the data's, which would overlook labels that are left over
  Array row_;            // null after the last
  Array label_;
  int64_t row_number_ = 0;
  Shape row_shape_;
  int64_t classes_ = kMostClasses;
  int64_t largest_label_ = 0;
  int64_t largest_label_row_ = 0;
};

}  // namespace moxie::cli

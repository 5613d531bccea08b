#include "dataset.h"

#include <moxie/images.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>

#include "files.h"
#include "image_list.h"
#include "text.h"

namespace moxie::cli {
namespace {

bool is_folder_of_tables(const std::string& folder) {
  bool has_table = false;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory() || is_image_file(entry.path())) return false;
    has_table = has_table || has_extension(entry.path(), {".csv", ".tsv"});
  }
  return has_table;
}

}  // namespace

Labels Labels::named(std::vector<std::string> names) {
  return {.kind = Kind::kClasses, .classes = std::ssize(names), .names = std::move(names)};
}

Labels Labels::numbered(std::span<const float> values, const std::string& path) {
  Labels labels{.kind = Kind::kClasses};
  for (size_t row = 0; row < values.size(); ++row) {
    const float label = values[row];
    if (!(label >= 0 && label < kMostClasses && label == std::floor(label))) {
      fail("'{}': expected a class from 0 to {} as the label of row {}, found {:g}", path,
           kMostClasses - 1, row + 1, label);
    }
    labels.classes = std::max(labels.classes, static_cast<int64_t>(label) + 1);
  }
  return labels;
}

Labels Labels::numbers(double mean, double deviation) {
  return {
      .kind = Kind::kNumbers,
      .scaling = {{static_cast<float>(mean)}, {deviation > 0 ? static_cast<float>(deviation) : 1}}};
}

std::unique_ptr<Dataset> open_dataset(const DataFlags& flags, const Request& request) {
  const std::string& path = flags.paths.front();
  std::unique_ptr<Dataset> data = flags.paths.size() == 1 ? open_mnist(flags, request) : nullptr;
  const bool has_images = flags.paths.size() > 1 || is_image_file(path) ||
                          has_extension(path, {".lst", ".rec"}) ||
                          (is_folder(path) && !is_folder_of_tables(path));
  if (!data && !has_images) return open_table(flags, request);

  const TableFlags& table = flags.table;
  if (!table.label.empty() || !table.columns.empty() || !table.ignored.empty() ||
      !table.fill.empty() || (!data && !flags.label_file.empty())) {
    fail("'{}' holds images, so it has no columns to choose or fill, and its own labels", path);
  }
  if (request.kind == Labels::Kind::kNumbers && request.needs_labels) {
    fail("'{}' holds images, and only a table's labels can be numbers to predict", path);
  }
  if (data) return data;
  const bool is_packed = flags.paths.size() == 1 && has_extension(path, {".rec"});
  return is_packed ? open_records(flags, request) : open_images(flags, request);
}

int64_t held_out_count(double share, int64_t rows) {
  const int64_t held = std::llround(share * static_cast<double>(rows));
  if (share > 0 && (held == 0 || held == rows)) {
    fail("--holdout {} of {} rows leaves none to {}", share, rows,
         held == 0 ? "validate on" : "train on");
  }
  return held;
}

std::vector<bool> draw_held_out(double share, int64_t rows, int seed) {
  std::mt19937_64 random(seed);
  std::vector<bool> is_held(rows);
  for (int64_t row = 0, wanted = held_out_count(share, rows); wanted > 0; ++row) {
    is_held[row] = static_cast<int64_t>(random() % (rows - row)) < wanted;
    wanted -= is_held[row] ? 1 : 0;
  }
  return is_held;
}

void report_skipped(const Iterator& iterator) {
  int64_t count = 0;
  int64_t message_count = 0;
  const char* const* messages = nullptr;
  check(MoxieDataIterGetSkipped(iterator, &count, &message_count, &messages));
  report_skipped(count, std::span(messages, message_count));
}

}  // namespace moxie::cli

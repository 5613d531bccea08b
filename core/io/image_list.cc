#include "io/image_list.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/function_ref.h"
#include "base/text.h"
#include "io/csv_cells.h"
#include "io/line_reader.h"

namespace moxie {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxLineBytes = 16 << 20;
// The format's own is the tab. Spreadsheets and scripts write the others.
constexpr std::string_view kSeparators = "\t;, ";

void split_row(std::string_view line, char separator, csv::Cells& cells) {
  csv::split(separator == ' ' ? trim(line) : line, separator, cells);
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

// Reads a table whose rows start with a key, passing over blank rows, and titles above the first.
// A key may be any text, so the first row is the first with a number in its second cell.
void for_each_row(const std::string& path, std::string_view description,
                  FunctionRef<void(const csv::Cells&)> use) {
  LineReader lines(path, description, kMaxLineBytes);
  std::optional<char> separator;
  csv::Cells cells;
  std::string title;
  while (const auto line = lines.next()) {
    for (size_t i = 0; !separator && i < kSeparators.size(); ++i) {
      split_row(*line, kSeparators[i], cells);
      // With spaces, a title such as "Images 2024" would pass for a row.
      const bool is_row = cells.size() > 1 &&
                          (kSeparators[i] == ' ' ? parse_real(cells[0]) && parse_real(cells[1])
                                                 : parse_real(cells[0]) || parse_real(cells[1]));
      if (is_row) separator = kSeparators[i];
    }
    if (!separator) {
      if (!trim(*line).empty()) title = *line;
      continue;
    }
    split_row(*line, *separator, cells);
    if (cells.empty()) continue;
    in_context([&] { return fmt::format("line {}", lines.number()); }, [&] { use(cells); });
  }
  MOXIE_REQUIRE(separator, "expected {}, found {}", description,
                title.empty() ? "nothing" : "only lines such as " + moxie::quoted(title));
}

float parse_label(std::string_view cell) {
  std::string text(cell);
  // A decimal comma, unless it may as well group thousands.
  const size_t comma = text.find(',');
  if (comma != std::string::npos && (text.size() - comma != 4 || text.starts_with("0,"))) {
    text[comma] = '.';
  }
  const std::optional<double> label = parse_real(text);
  MOXIE_REQUIRE(label && std::abs(*label) <= std::numeric_limits<float>::max(),
                "expected a number as a label, found {}", moxie::quoted(cell));
  return static_cast<float>(*label);
}

ImageEntry parse_entry(const csv::Cells& cells) {
  MOXIE_REQUIRE(cells.size() >= 3, "expected an id, labels and a path, found only {}",
                moxie::quoted(fmt::format("{}", fmt::join(cells, " "))));
  const std::optional<int64_t> id = parse_integer(cells[0]);
  MOXIE_REQUIRE(id && *id >= 0, "expected a whole number from 0 as the id, found {}",
                moxie::quoted(cells[0]));
  MOXIE_REQUIRE(!parse_real(cells.back()), "expected a path after the labels, found the number {}",
                moxie::quoted(cells.back()));
  ImageEntry entry{static_cast<uint64_t>(*id), {}, std::string(cells.back())};
  for (size_t i = 1; i + 1 < cells.size(); ++i) entry.labels.push_back(parse_label(cells[i]));
  return entry;
}

std::string classes_path_of(const std::string& data_path) {
  return fs::path(data_path).replace_extension(".classes");
}

}  // namespace

std::string ImageList::path_of(const ImageEntry& entry) const {
  return fs::path(root) / entry.path;
}

void ImageList::require_clear_labels() const {
  MOXIE_REQUIRE(stray_image.empty(),
                "{}: expected every image in the subfolder of its class, or no subfolders with "
                "images, but found {} beside them",
                quoted_path(root), quoted_path(stray_image));
}

std::unordered_map<uint64_t, size_t> ImageList::places_by_id() const {
  std::unordered_map<uint64_t, size_t> places;
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto [place, is_new] = places.emplace(entries[i].id, i);
    MOXIE_REQUIRE(is_new, "expected each id once, found {} for both {} and {}", entries[i].id,
                  quoted_path(entries[place->second].path), quoted_path(entries[i].path));
  }
  return places;
}

ImageList load_image_list(const std::string& path, const std::string& root) {
  ImageList list{.root = root.empty() ? fs::path(path).parent_path().string() : root,
                 .loaded_from = path};
  in_file(path, [&] {
    for_each_row(path, "a list of images, with an id, labels and a path on each line",
                 [&](const csv::Cells& cells) { list.entries.push_back(parse_entry(cells)); });
  });
  list.class_names = load_class_names(path);
  return list;
}

std::string format_list_line(const ImageEntry& entry) {
  const std::string_view path = entry.path;
  MOXIE_REQUIRE(path.find_first_of("\t\r\n") == std::string_view::npos && !path.ends_with(' '),
                "a list cannot hold the path {}, which has a tab or line break, or ends in a space",
                quoted_path(path));
  const bool needs_guard = path.starts_with(' ') || path.starts_with('"') || parse_real(path);
  return fmt::format("{}\t{}\t{}{}\n", entry.id, fmt::join(entry.labels, "\t"),
                     needs_guard ? "./" : "", path);
}

void save_image_list(const ImageList& list, const std::string& path) {
  PendingClassNames names(list, path);
  in_file(path, [&] {
    AtomicFile file(path);
    for (const ImageEntry& entry : list.entries) file.write(format_list_line(entry));
    file.commit();
  });
  names.commit();
}

std::vector<std::string> load_class_names(const std::string& data_path) {
  const std::string path = classes_path_of(data_path);
  std::vector<std::string> names;
  std::error_code absent;
  if (!fs::exists(path, absent)) return names;
  in_file(path, [&] {
    LineReader lines(path, "the names of classes", kMaxLineBytes);
    while (const auto line = lines.next()) names.emplace_back(*line);
  });
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

PendingClassNames::PendingClassNames(const ImageList& list, const std::string& data_path)
    : path_(classes_path_of(data_path)) {
  if (list.class_names.empty()) return;
  in_file(path_, [&] {
    file_.emplace(path_);
    for (const std::string& name : list.class_names) {
      MOXIE_REQUIRE(name.find_first_of("\r\n") == std::string::npos,
                    "expected the name of a class on one line, found {}", moxie::quoted(name));
      file_->write(name + '\n');
    }
    file_->finish();
  });
}

void PendingClassNames::commit() {
  in_file(path_, [&] { file_ ? file_->commit() : void(fs::remove(path_)); });
}

std::vector<int64_t> load_record_index(const std::string& path, int64_t file_size) {
  std::vector<int64_t> offsets;
  in_file(path, [&] {
    for_each_row(path, "an index, with a key and an offset on each line",
                 [&](const csv::Cells& cells) {
                   MOXIE_REQUIRE(cells.size() == 2, "expected a key and an offset, found {} cells",
                                 cells.size());
                   const std::optional<int64_t> offset = parse_integer(cells[1]);
                   MOXIE_REQUIRE(offset && *offset >= 0 && *offset < file_size,
                                 "expected an offset within the {} bytes of the records, found {}",
                                 file_size, moxie::quoted(cells[1]));
                   offsets.push_back(*offset);
                 });
  });
  std::ranges::sort(offsets);
  return offsets;
}

}  // namespace moxie

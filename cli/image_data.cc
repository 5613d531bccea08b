// Photos, as files or packed into records.

#include <algorithm>
#include <cstring>

#include "dataset.h"
#include "files.h"
#include "image_list.h"
#include "text.h"

namespace moxie::cli {
namespace {

// What both kinds have in common.
class Photos : public Dataset {
 protected:
  explicit Photos(const DataFlags& flags) : skips_damaged_(flags.images.skips_damaged) {
    path = flags.paths.front();
    default_network = "convnet";
    scaling = {.mean = {127.5}, .deviation = {64}};
  }

  Options options_for(const Reading& reading, int64_t batch_size) const {
    const int64_t side = std::max(reading.row_shape.at(1), reading.row_shape.at(2));
    // A size of 0 just covers the input; a little more leaves room to crop at random.
    const char* const augments = reading.augments ? "1" : "0";
    return {{"data_shape", to_text(reading.row_shape)},
            {"batch_size", std::to_string(batch_size)},
            {"last_batch_handle", "pad"},
            {"shuffle", reading.shuffles ? "1" : "0"},
            {"seed", std::to_string(reading.seed)},
            {"resize", std::to_string(reading.augments ? side + side / 8 : 0)},
            // The two iterators' defaults differ, and a model should see the same pixels from both.
            {"inter_method", "9"},
            {"scaled_decoding", "1"},
            {"rand_crop", augments},
            {"rand_mirror", augments},
            {"skip_damaged", skips_damaged_ ? "1" : "0"}};
  }

  // Of a list or of records, which may come with names.
  void take_labels(std::span<const float> values, std::vector<std::string> names,
                   const Request& request) {
    try {
      labels = Labels::numbered(values, path);
    } catch (const std::runtime_error&) {
      if (request.needs_labels) throw;
      return;
    }
    if (names.empty()) return;
    if (labels.classes > std::ssize(names)) {
      fail("'{}' has the label {}, but names for only {} classes", path, labels.classes - 1,
           names.size());
    }
    labels = Labels::named(std::move(names));
  }

 private:
  bool skips_damaged_;
};

class ImageFiles : public Photos {
 public:
  ImageFiles(const DataFlags& flags, const Request& request) : Photos(flags) {
    if (flags.paths.size() == 1 && !is_image_file(path)) {
      read_list(flags.images.root, request);
    } else {
      for (const std::string& source : flags.paths) add_unlabelled(source, flags.images.root);
    }
    rows = std::ssize(list_.entries);
    for (int64_t row = 0; row < rows; ++row) list_.entries[row].id = row;
    if (labels.kind == Labels::Kind::kNone) {
      if (request.needs_labels) {
        fail("'{}' needs a subfolder of images for each class, such as cats/ and dogs/", path);
      }
      for (ImageList::Entry& entry : list_.entries) entry.labels = {0};
    }
    default_holdout = 0.2;
  }

  Batches open(const Reading& reading) const override {
    const ImageList part =
        list_.select(draw_held_out(reading.holdout, rows, reading.seed), reading.takes_held_out);
    const int64_t count = std::ssize(part.entries);
    Batches batches{.rows = count, .batch_size = std::min(reading.batch_size, count)};
    Options options = options_for(reading, batches.batch_size);
    check(MoxieImageIteratorCreate(part.handle(), options.size(), options.keys(), options.values(),
                                   batches.iterator.out()));
    return batches;
  }

  std::string row_title() const override { return "file"; }
  std::string row_name(uint64_t index) const override {
    return list_.full_path(list_.entries.at(index));
  }

 private:
  void add_unlabelled(const std::string& source, const std::string& root) {
    if (!is_folder(source) && !has_extension(source, {".lst"})) {
      return list_.entries.push_back({.path = source});
    }
    const ImageList part = ImageList::read(source, root);
    for (const auto& entry : part.entries) list_.entries.push_back({.path = part.full_path(entry)});
  }

  void read_list(const std::string& root, const Request& request) {
    list_ = ImageList::read(path, root);
    if (is_folder(path)) {
      const auto unsorted =
          request.needs_labels ? list_.drop_unsorted() : std::vector<std::string>();
      if (!unsorted.empty())
        remarks.push_back("Leaving out " + some_of(unsorted) + ": in no class");
      if (list_.classes.empty()) return;
      if (request.is_for_training) refuse_split_folder();
    }
    std::vector<float> values;
    for (const ImageList::Entry& entry : list_.entries) {
      if (entry.labels.size() != 1 && !request.needs_labels) return;
      if (entry.labels.size() != 1) {
        fail("'{}': expected one label for '{}', found {}", path, entry.path, entry.labels.size());
      }
      values.push_back(entry.labels[0]);
    }
    take_labels(values, list_.classes, request);
    if (!request.classes.empty() && !labels.names.empty()) renumber(request.classes);
  }

  // Such a folder would make a model that tells training images from test images.
  void refuse_split_folder() const {
    const auto is_split = [](const std::string& folder) {
      const std::string name = to_lower(folder);
      return name.starts_with("train") || name.starts_with("val") || name.starts_with("test");
    };
    if (std::ranges::all_of(list_.classes, is_split)) {
      fail("'{}' has {} where classes should be; name one as --data, and another as --val-data",
           path, some_of(list_.classes));
    }
  }

  void renumber(const std::vector<std::string>& classes) {
    std::vector<float> numbers;
    for (const std::string& name : labels.names) {
      const auto found = std::ranges::find(classes, name);
      if (found == classes.end()) {
        fail("'{}' has the class '{}', which is none of {}", path, name, some_of(classes));
      }
      numbers.push_back(static_cast<float>(found - classes.begin()));
    }
    for (auto& entry : list_.entries)
      entry.labels[0] = numbers[static_cast<size_t>(entry.labels[0])];
    list_.classes = classes;
    labels = Labels::named(classes);
  }

  ImageList list_;
};

// The label of each image record. One that has several gives NaN.
std::vector<float> read_record_labels(const std::string& path) {
  constexpr size_t kHeaderBytes = 24;  // a count of labels, the label if that is 0, and two ids
  Owned<RecordIOHandle, MXRecordIOReaderFree> reader;
  check(MXRecordIOReaderCreate(path.c_str(), reader.out()));
  std::vector<float> labels;
  while (true) {
    const char* record = nullptr;
    size_t size = 0;
    check(MXRecordIOReaderReadRecord(reader, &record, &size));
    if (!record) return labels;
    if (size < kHeaderBytes + sizeof(float)) {
      fail("'{}': expected an image in record {}, found {} bytes", path, labels.size() + 1, size);
    }
    uint32_t count = 0;
    std::memcpy(&count, record, sizeof count);
    std::memcpy(&labels.emplace_back(), record + (count == 0 ? sizeof count : kHeaderBytes),
                sizeof(float));
    if (count > 1) labels.back() = std::numeric_limits<float>::quiet_NaN();
  }
}

class Records : public Photos {
 public:
  Records(const DataFlags& flags, const Request& request) : Photos(flags) {
    const std::vector<float> values = read_record_labels(path);
    rows = std::ssize(values);
    if (rows == 0) fail("'{}' has no records", path);
    const std::string stem = path.substr(0, path.rfind('.'));
    take_labels(
        values,
        is_file(stem + ".classes") ? read_lines(stem + ".classes") : std::vector<std::string>(),
        request);
    if (!request.classes.empty() && !labels.names.empty() && labels.names != request.classes) {
      fail("'{}' has the classes {}, but expected {}", path, some_of(labels.names),
           some_of(request.classes));
    }
    if (!request.needs_labels && is_file(stem + ".lst")) {
      for (auto& entry : ImageList::read(stem + ".lst", "").entries) files_[entry.id] = entry.path;
    }
  }

  Batches open(const Reading& reading) const override {
    if (reading.holdout > 0) {
      fail("records cannot be held out; 'moxie pack --holdout' makes a second file for --val-data");
    }
    Batches batches{.rows = rows, .batch_size = std::min(reading.batch_size, rows)};
    Options options = options_for(reading, batches.batch_size);
    options["path_imgrec"] = path;
    batches.iterator = make_iterator("ImageRecordIter", options);
    return batches;
  }

  std::string row_title() const override { return files_.empty() ? "id" : "file"; }
  std::string row_name(uint64_t index) const override {
    return files_.contains(index) ? files_.at(index) : std::to_string(index);
  }

 private:
  std::map<uint64_t, std::string> files_;  // by id
};

}  // namespace

std::unique_ptr<Dataset> open_images(const DataFlags& flags, const Request& request) {
  return std::make_unique<ImageFiles>(flags, request);
}

std::unique_ptr<Dataset> open_records(const DataFlags& flags, const Request& request) {
  return std::make_unique<Records>(flags, request);
}

}  // namespace moxie::cli

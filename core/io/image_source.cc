#include "io/image_source.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "formats/recordio.h"
#include "image/codec.h"

namespace moxie {
namespace {

std::vector<std::string> record_paths(const std::string& given) {
  const auto is_records = [](const std::string& path) { return path.ends_with(".rec"); };
  std::vector<std::string> paths;
  for (const auto part : std::views::split(given, ';')) {
    if (part.empty()) continue;
    std::vector<std::string> files = files_at({part.begin(), part.end()});
    // A folder often has the lists and indices too.
    if (std::ranges::any_of(files, is_records)) std::erase_if(files, std::not_fn(is_records));
    paths.insert(paths.end(), files.begin(), files.end());
  }
  return paths;
}

class Records : public ImageSource {
 public:
  explicit Records(const RecordFiles& given) : label_width_(given.label_width) {
    const std::vector<std::string> paths = record_paths(given.records);
    MOXIE_REQUIRE(!paths.empty(), "expected a record file as 'path_imgrec', found {}",
                  quoted_path(given.records));
    MOXIE_REQUIRE(given.index.empty() || paths.size() == 1,
                  "expected one record file for the index {}, found {}", quoted_path(given.index),
                  paths.size());
    for (const std::string& path : paths) {
      RecordReader reader = in_file(path, [&] { return RecordReader(path); });
      const std::vector<int64_t> offsets =
          given.index.empty() ? in_file(path, [&] { return reader.scan(given.skip_damaged); })
                              : load_record_index(given.index, reader.size());
      files_.push_back({path, std::move(reader), std::ssize(offsets_)});
      offsets_.insert(offsets_.end(), offsets.begin(), offsets.end());
    }
    MOXIE_REQUIRE(!offsets_.empty(), "{}: expected records, found none",
                  quoted_path(given.records));
    if (given.list.empty()) {
      class_names = load_class_names(paths[0]);
    } else {
      list_ = load_image_list(given.list, "");
      places_ = in_file(given.list, [&] { return list_->places_by_id(); });
      class_names = list_->class_names;
    }
  }

  int64_t size() const override { return std::ssize(offsets_); }

  ImageRecord read(int64_t index) const override {
    std::string bytes;
    file_of(index).reader.read(offsets_[index], bytes);
    ImageRecord record = parse_image_record(std::move(bytes));
    if (list_) {
      const auto place = places_.find(record.id);
      MOXIE_REQUIRE(place != places_.end(), ErrorKind::kValue,
                    "expected the record's id, {}, in {}, but it is not there", record.id,
                    quoted_path(list_->loaded_from));
      record.labels = list_->entries[place->second].labels;
      if (0 < label_width_ && label_width_ < std::ssize(record.labels)) {
        record.labels.resize(label_width_);
      }
    }
    return record;
  }

  std::string describe(int64_t index) const override {
    return fmt::format("{}: {}", quoted_path(file_of(index).path),
                       describe_record(offsets_[index]));
  }

 private:
  struct File {
    std::string path;
    RecordReader reader;
    int64_t first_index;
  };

  const File& file_of(int64_t index) const {
    return *std::prev(std::ranges::upper_bound(files_, index, {}, &File::first_index));
  }

  std::vector<File> files_;
  std::vector<int64_t> offsets_;
  int64_t label_width_;
  std::optional<ImageList> list_;
  std::unordered_map<uint64_t, size_t> places_;
};

class ImageFiles : public ImageSource {
 public:
  explicit ImageFiles(std::shared_ptr<const ImageList> list) : list_(std::move(list)) {
    class_names = list_->class_names;
  }

  int64_t size() const override { return std::ssize(list_->entries); }

  ImageRecord read(int64_t index) const override {
    const ImageEntry& entry = list_->entries[index];
    return {entry.id, entry.labels, read_image_file(list_->path_of(entry))};
  }

  std::string describe(int64_t index) const override {
    return quoted_path(list_->path_of(list_->entries[index]));
  }

 private:
  std::shared_ptr<const ImageList> list_;
};

}  // namespace

std::shared_ptr<const ImageSource> open_records(const RecordFiles& files) {
  return std::make_shared<Records>(files);
}

std::shared_ptr<const ImageSource> open_image_files(std::shared_ptr<const ImageList> list) {
  return std::make_shared<ImageFiles>(std::move(list));
}

}  // namespace moxie

#include "io/image_packer.h"

#include <filesystem>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"
#include "base/settings.h"
#include "formats/image_record.h"
#include "formats/recordio.h"

namespace moxie {
namespace {

// Between two reports of progress. Enough that threads seldom wait for the slowest image.
constexpr int64_t kImagesPerThread = 8;

std::string image_to_store(const std::string& path, const PackOptions& options) {
  std::string bytes = read_image_file(path);
  LazyImage image(bytes);
  image.channels = image.is_grey_file() ? 1 : 3;
  image.scaled_decoding = true;
  if (options.pass_through) {
    // The cheapest way through all of the file.
    image.resize({1, 1}, Interpolation::kNearest);
    image.pixels();
    return bytes;
  }
  const int64_t side = std::min(image.size().height, image.size().width);
  if (options.center_crop) image.crop(centered({side, side}, image.size()));
  if (0 < options.resize && options.resize < side) {
    image.resize(with_shorter_side(image.size(), options.resize), Interpolation::kArea);
  }
  return options.encoding.encode(image.pixels());
}

// An output, which names itself in errors.
template <class File>
class Output {
 public:
  explicit Output(std::string path) : path_(std::move(path)) {
    in_file(path_, [&] { file_.emplace(path_); });
  }

  const File& file() const { return *file_; }
  void write(std::string_view bytes) {
    in_file(path_, [&] { file_->write(bytes); });
  }
  void finish() {
    in_file(path_, [&] { file_->finish(); });
  }
  void commit() {
    in_file(path_, [&] { file_->commit(); });
  }

 private:
  std::string path_;
  std::optional<File> file_;
};

class PackedFiles {
 public:
  PackedFiles(const ImageList& list, const std::string& prefix)
      : records_(prefix + ".rec"), index_(prefix + ".idx"), names_(list, prefix + ".rec") {
    // The list that is being packed stays as its owner wrote it.
    std::error_code absent;
    if (!std::filesystem::equivalent(list.loaded_from, prefix + ".lst", absent)) {
      list_.emplace(prefix + ".lst");
    }
  }

  void add(const ImageEntry& entry, std::string image) {
    if (list_) list_->write(format_list_line(entry));
    index_.write(fmt::format("{}\t{}\n", entry.id, records_.file().position()));
    records_.write(format_image_record({entry.id, entry.labels, std::move(image)}));
  }

  // All are on the disk before any replaces an older one.
  void commit() {
    records_.finish();
    index_.finish();
    if (list_) list_->finish();
    records_.commit();
    index_.commit();
    if (list_) list_->commit();
    names_.commit();
  }

 private:
  Output<RecordWriter> records_;
  Output<AtomicFile> index_;
  std::optional<Output<AtomicFile>> list_;
  PendingClassNames names_;
};

}  // namespace

void PackOptions::declare(Schema& schema) {
  schema.attribute("resize", resize, "Scale down to this shorter side, unless it is 0.")
      .at_least(0);
  schema.attribute("center_crop", center_crop, "Keep the square in the middle.");
  encoding.declare(schema);
  schema.attribute("pass_through", pass_through, "Store each file as it is.");
  schema.attribute("shuffle", shuffle, "Store the images in a random order.");
  schema.attribute("seed", seed, "Decides that order.");
  schema.attribute("skip_damaged", skip_damaged, "Leave out the images that cannot be read.");
}

PackResult pack_images(const ImageList& list, const std::string& prefix, const PackOptions& options,
                       FunctionRef<bool(int64_t)> progress) {
  MOXIE_REQUIRE(!options.pass_through || (options.resize == 0 && !options.center_crop),
                "pass_through stores images as they are, so it cannot resize or crop them");
  list.require_clear_labels();
  list.places_by_id();  // The index needs each id once.
  const int64_t total = std::ssize(list.entries);
  std::vector<int64_t> order(total);
  std::iota(order.begin(), order.end(), 0);
  if (options.shuffle) order = random_permutation(total, {static_cast<uint64_t>(options.seed), 0});

  PackedFiles files(list, prefix);
  PackResult result;
  for (int64_t done = 0; done < total;) {
    const int64_t count = std::min(kImagesPerThread * thread_count(), total - done);
    std::vector<std::string> images(count);
    std::vector<std::string> failures(count);
    parallel_items(count, task_count(count, 1), [&](int64_t i, int) {
      const std::string path = list.path_of(list.entries[order[done + i]]);
      try {
        images[i] = in_file(path, [&] { return image_to_store(path, options); });
      } catch (const Error& error) {
        failures[i] = error.what();
      }
    });
    for (int64_t i = 0; i < count; ++i, ++done) {
      if (failures[i].empty()) {
        files.add(list.entries[order[done]], std::move(images[i]));
        ++result.packed;
      } else {
        MOXIE_REQUIRE(options.skip_damaged, "{}", failures[i]);
        result.skipped.push_back(std::move(failures[i]));
      }
    }
    if (!progress(done)) return {};
  }
  MOXIE_REQUIRE(result.packed > 0, "expected an image to pack, found none{}",
                total == 0 ? "" : " that can be read; the first is " + result.skipped[0]);
  files.commit();
  return result;
}

}  // namespace moxie

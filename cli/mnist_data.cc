// Images in MNIST's format, which are small enough to hold in memory.

#include <algorithm>
#include <filesystem>

#include "dataset.h"
#include "files.h"
#include "text.h"

namespace moxie::cli {
namespace {

constexpr int64_t kLoadedAtOnce = 256;

// The files go by two spellings, and may be compressed.
std::string find_idx_file(const std::filesystem::path& folder, std::string_view stem, int rank) {
  for (const char separator : {'-', '.'}) {
    for (const char* extension : {"", ".gz"}) {
      const auto path = folder / fmt::format("{}{}idx{}-ubyte{}", stem, separator, rank, extension);
      if (is_file(path)) return path;
    }
  }
  return "";
}

class MnistData : public Dataset {
 public:
  MnistData(const std::string& images, const std::string& label_file) {
    path = images;
    default_network = "lenet";
    const Iterator iterator =
        make_iterator("MNISTIter", {{"image", images},
                                    {"label", label_file.empty() ? "NULL" : label_file},
                                    {"batch_size", std::to_string(kLoadedAtOnce)},
                                    {"last_batch_handle", "pad"},
                                    {"shuffle", "0"}});
    for (Batch batch = next_batch(iterator); batch.data; batch = next_batch(iterator)) {
      row_shape = shape_of(batch.data);
      row_shape.erase(row_shape.begin());
      rows += kLoadedAtOnce - batch.padding;
      std::ranges::copy(values_of(batch.data), std::back_inserter(pixels_));
      std::ranges::copy(values_of(batch.labels), std::back_inserter(classes_));
    }
    classes_.resize(rows);
    if (!label_file.empty()) labels = Labels::numbered(classes_, label_file);
  }

  Batches open(const Reading& reading) const override {
    const std::vector<bool> is_held = draw_held_out(reading.holdout, rows, reading.seed);
    const int64_t width = element_count(row_shape);
    std::vector<float> pixels;
    std::vector<float> classes;
    pixels.reserve(width * std::count(is_held.begin(), is_held.end(), reading.takes_held_out));
    for (int64_t row = 0; row < rows; ++row) {
      if (is_held[row] != reading.takes_held_out) continue;
      pixels.insert(pixels.end(), pixels_.begin() + row * width,
                    pixels_.begin() + (row + 1) * width);
      classes.push_back(classes_[row]);
    }

    const int64_t count = std::ssize(classes);
    Batches batches{.rows = count, .batch_size = std::min(reading.batch_size, count)};
    const Array data = make_array(with_batch_axis(count, reading.row_shape), pixels);
    const Array targets = make_array({count}, classes);
    const NDArrayHandle handles[] = {data, targets};
    Options options{{"batch_size", std::to_string(batches.batch_size)},
                    {"shuffle", reading.shuffles ? "1" : "0"},
                    {"last_batch_handle", "pad"}};
    check(MoxieArrayIteratorCreate(1, &handles[0], 1, &handles[1], options.size(), options.keys(),
                                   options.values(), batches.iterator.out()));
    return batches;
  }

 private:
  std::vector<float> pixels_;
  std::vector<float> classes_;
};

}  // namespace

std::unique_ptr<Dataset> open_mnist(const DataFlags& flags, const Request& request) {
  const std::string& path = flags.paths.front();
  if (!is_folder(path)) {
    if (!path.ends_with("ubyte") && !path.ends_with("ubyte.gz")) return nullptr;
    return std::make_unique<MnistData>(path, flags.label_file);
  }
  const std::string stem = request.is_for_training ? "train" : "t10k";
  const std::string images = find_idx_file(path, stem + "-images", 3);
  if (images.empty()) {
    if (find_idx_file(path, request.is_for_training ? "t10k-images" : "train-images", 3).empty()) {
      return nullptr;
    }
    fail("the folder '{}' has no {}-images-idx3-ubyte, plain or .gz", path, stem);
  }
  return std::make_unique<MnistData>(images, flags.label_file.empty()
                                                 ? find_idx_file(path, stem + "-labels", 1)
                                                 : flags.label_file);
}

}  // namespace moxie::cli

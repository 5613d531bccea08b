#include "io/image_batches.h"

#include <cstring>
#include <filesystem>

#include "base/random.h"
#include "formats/params.h"
#include "io/batcher.h"
#include "io/prefetcher.h"

namespace moxie {
namespace {

constexpr const char* kIgnored = "Accepted for MXNet's sake, and ignored.";

class ImageRows : public RowSource {
 public:
  ImageRows(ImagePipeline pipeline, ImageBatchOptions options, std::shared_ptr<DataNotes> notes)
      : pipeline_(std::move(pipeline)), options_(std::move(options)), notes_(std::move(notes)) {
    const int64_t all = pipeline_.source->size();
    first_ = all * options_.part_index / options_.num_parts;
    size_ = all * (options_.part_index + 1) / options_.num_parts - first_;
    MOXIE_REQUIRE(size_ > 0, "expected images for part {} of {}, found only {} in all",
                  options_.part_index, options_.num_parts, all);
    seed = options_.seed;
    data_types = {pipeline_.data_type};
    label_types = {{pipeline_.label_width == 1 ? Shape{} : Shape{pipeline_.label_width}}};
  }

  void start(uint64_t pass) override {
    position_ = 0;
    pass_ = pass;
    if (options_.shuffle) order_ = random_permutation(size_, {seed, pass});
  }

  void fill(Batch& batch, int64_t batch_size) override {
    batch.data[0].write([&](std::span<std::byte> data) {
      batch.labels[0].write([&](std::span<std::byte> labels) {
        const Destination destination{data.data(), reinterpret_cast<float*>(labels.data())};
        while (std::ssize(batch.indices) < batch_size && position_ < size_) {
          const int64_t count = std::min(batch_size - std::ssize(batch.indices), size_ - position_);
          add_rows(count, destination, batch.indices);
        }
      });
    });
  }

  std::optional<int64_t> size() const override { return size_; }

  // Only decoding tells which examples are damaged, and so do not count.
  bool skip(int64_t rows) override {
    if (options_.skip_damaged || rows < 0 || rows > size_ - position_) return false;
    position_ += rows;
    return true;
  }

 private:
  struct Destination {
    std::byte* data;
    float* labels;
  };

  struct Outcome {
    uint64_t id = 0;
    std::optional<Error> failure;
  };

  int64_t example_at(int64_t position) const {
    return first_ + (options_.shuffle ? order_[position] : position);
  }

  Destination row_of(const Destination& batch, int64_t row) const {
    return {batch.data + row * pipeline_.data_type.bytes(),
            batch.labels + row * pipeline_.label_width};
  }

  // Reads the next `count` examples, and adds those that are whole.
  void add_rows(int64_t count, const Destination& batch, std::vector<uint64_t>& ids) {
    const int64_t first_row = std::ssize(ids);
    std::vector<Outcome> outcomes(count);
    for_each_row(count, [&](int64_t i) {
      try {
        outcomes[i].id = decode(example_at(position_ + i), row_of(batch, first_row + i));
      } catch (const Error& error) {
        outcomes[i].failure = error;
      }
    });
    for (int64_t i = 0; i < count; ++i) {
      if (outcomes[i].failure) {
        skip_or_throw(example_at(position_ + i), *outcomes[i].failure);
        continue;
      }
      const Destination from = row_of(batch, first_row + i);
      const Destination to = row_of(batch, std::ssize(ids));
      if (to.data != from.data) {
        std::memcpy(to.data, from.data, pipeline_.data_type.bytes());
        std::copy_n(from.labels, pipeline_.label_width, to.labels);
      }
      ids.push_back(outcomes[i].id);
    }
    position_ += count;
  }

  uint64_t decode(int64_t example, const Destination& row) const {
    ImageRecord record = pipeline_.source->read(example);
    Draws draws(options_.seed_aug.value_or(seed), pass_, example);
    LazyImage image(record.image);
    image.channels = pipeline_.data_type.shape[0];
    image.scaled_decoding = options_.scaled_decoding;
    pipeline_.prepare(image, record.labels, draws);
    pipeline_.normalizer.write(image.pixels(), draws, pipeline_.data_type.dtype, row.data);
    std::ranges::copy(record.labels, row.labels);
    return record.id;
  }

  void skip_or_throw(int64_t example, const Error& error) {
    std::string message = fmt::format("{}: {}", pipeline_.source->describe(example), error.what());
    if (!options_.skip_damaged || error.kind() == ErrorKind::kValue) fail("{}", message);
    notes_->note_skipped(example, std::move(message));
  }

  ImagePipeline pipeline_;
  ImageBatchOptions options_;
  std::shared_ptr<DataNotes> notes_;
  int64_t first_ = 0;
  int64_t size_ = 0;
  uint64_t pass_ = 0;
  std::vector<int64_t> order_;
  int64_t position_ = 0;
};

// Over all parts, so that every worker of a job gets the same one.
Array mean_image(ImagePipeline pipeline, ImageBatchOptions options) {
  constexpr int64_t kBatchSize = 64;
  const TensorType type{pipeline.data_type.shape};
  pipeline.normalizer = {};
  pipeline.data_type.dtype = DType::kUInt8;
  options.num_parts = 1;
  options.part_index = 0;
  options.shuffle = false;
  const auto batches = make_batcher(
      std::make_unique<ImageRows>(std::move(pipeline), options, std::make_shared<DataNotes>()),
      kBatchSize, LastBatch::kPad);

  std::vector<int64_t> sums(type.shape.count());
  int64_t count = 0;
  while (const std::optional<Batch> batch = batches->next()) {
    batch->data[0].read([&](std::span<const std::byte> pixels) {
      auto pixel = pixels.begin();
      for (int64_t row = batch->pad; row < kBatchSize; ++row, ++count) {
        for (int64_t& sum : sums) sum += std::to_integer<int>(*pixel++);
      }
    });
  }
  std::vector<float> means;
  for (const int64_t sum : sums) means.push_back(static_cast<double>(sum) / count);
  const Array result(type);
  result.copy_from_host(means.data(), std::ssize(means));
  return result;
}

std::vector<float> load_mean_image(const std::string& path, const Shape& shape) {
  const std::vector<Array> arrays = load_params(path).arrays;
  MOXIE_REQUIRE(arrays.size() == 1, "{}: expected one array, the mean image, found {}",
                quoted_path(path), arrays.size());
  MOXIE_REQUIRE(arrays[0].type() == TensorType{shape}, "{}: expected a mean image of {}, found {}",
                quoted_path(path), TensorType{shape}, arrays[0].type());
  std::vector<float> planes(shape.count());
  arrays[0].copy_to_host(planes.data(), std::ssize(planes));
  return planes;
}

}  // namespace

void ImageBatchOptions::declare_shape_and_parts(Schema& schema) {
  schema
      .attribute("data_shape", data_shape,
                 "(channels, height, width) of an example: 1 channel is grey, 3 RGB and 4 RGBA.")
      .required()
      .at_least(1);
  schema.attribute("preprocess_threads", preprocess_threads,
                   "Ignored: decoding shares the process's threads with the model.");
  schema.attribute("verbose", verbose, kIgnored);
  schema.attribute("num_parts", num_parts, "Divide the examples into this many even parts.")
      .range(1, 1 << 20);
  schema.attribute("part_index", part_index, "Which of the parts to read, from 0.").at_least(0);
}

void ImageBatchOptions::declare_chunks(Schema& schema) {
  schema.attribute("shuffle_chunk_size", shuffle_chunk_size,
                   "Ignored: shuffling is always over all examples.");
  schema.attribute("shuffle_chunk_seed", shuffle_chunk_seed, kIgnored);
}

void ImageBatchOptions::declare_batches(Schema& schema) {
  schema.attribute("shuffle", shuffle, "Draw a new order for each pass.");
  schema.attribute("seed", seed, "Decides the orders and the augmentation.");
  schema.attribute("batch_size", batch_size, "The examples in a batch.").required().at_least(1);
  schema.attribute("round_batch", round_batch,
                   "Fill the last batch from the next pass, which goes on from there. Otherwise "
                   "each pass has each example once, besides the padding.");
  schema.attribute("prefetch_buffer", prefetch_buffer, "How many batches to prepare ahead.")
      .at_least(0);
  schema.attribute("ctx", context, kIgnored).choices({"cpu", "gpu"});
  schema.attribute("dtype", dtype, "Type of the data. Labels are float32.")
      .choices({"None", "float32", "int8", "uint8"});
}

void ImageBatchOptions::declare_additions(Schema& schema) {
  schema
      .attribute("last_batch_handle", last_batch_handle,
                 "What becomes of examples that do not fill a batch. It overrides round_batch.")
      .choices({"None", "pad", "discard", "roll_over"});
  schema.attribute("skip_damaged", skip_damaged,
                   "Leave out and count the records and images that cannot be read.");
  schema.attribute(
      "scaled_decoding", scaled_decoding,
      "Decode JPEG images at a fraction of their size when they are to shrink anyway.");
}

ImageSize ImageBatchOptions::image_size() const {
  MOXIE_REQUIRE(
      data_shape.size() == 3 && data_shape[0] <= 4 && data_shape[0] != 2,
      "expected a data_shape of (channels, height, width) with 1, 3 or 4 channels, found {}",
      Shape(data_shape));
  const ImageSize size{data_shape[1], data_shape[2]};
  require_image_size(size);
  return size;
}

TensorType ImageBatchOptions::data_type() const {
  const ImageSize size = image_size();
  return {{data_shape[0], size.height, size.width},
          dtype == DType::kUnknown ? DType::kFloat32 : dtype};
}

std::unique_ptr<Iterator> ImageBatchOptions::open(ImagePipeline pipeline) const {
  MOXIE_REQUIRE(part_index < num_parts, "expected a part_index below num_parts, {}, found {}",
                num_parts, part_index);
  if (const std::string& path = pipeline.normalizer.mean_img; !path.empty()) {
    if (!std::filesystem::exists(path)) {
      save_params(path, {{mean_image(pipeline, *this)}, {"mean_img"}});
    }
    pipeline.normalizer.mean_planes = load_mean_image(path, pipeline.data_type.shape);
  }
  const auto notes = std::make_shared<DataNotes>();
  notes->class_names = pipeline.source->class_names;
  const LastBatch last_batch = last_batch_handle != "None" ? parse_last_batch(last_batch_handle)
                               : round_batch               ? LastBatch::kRollOver
                                                           : LastBatch::kPad;
  auto rows = std::make_unique<ImageRows>(std::move(pipeline), *this, notes);
  return make_prefetcher(make_batcher(std::move(rows), batch_size, last_batch), prefetch_buffer,
                         notes);
}

}  // namespace moxie

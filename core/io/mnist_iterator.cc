#include <zlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "formats/file_kind.h"
#include "io/batcher.h"
#include "io/registry.h"

namespace moxie {
namespace {

constexpr uint32_t kImagesMagic = 2051;
constexpr uint32_t kLabelsMagic = 2049;
constexpr int64_t kChunkBytes = 1 << 20;
// More than real data sets reach. It bounds what a damaged header can make us reserve.
constexpr int64_t kLikelyCompression = 8;

// A file that is unpacked on the way if it is gzip data.
class GzipFile {
 public:
  explicit GzipFile(const std::string& path)
      : packed_size_(InputFile(path).size()), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    MOXIE_REQUIRE(file_, "cannot open the file");
  }

  // The result is short only at the end of the file.
  std::string read(int64_t count) {
    std::string bytes;
    bytes.reserve(std::min(count, kLikelyCompression * packed_size_));
    while (std::ssize(bytes) < count) {
      const int64_t start = std::ssize(bytes);
      const int64_t wanted = std::min(kChunkBytes, count - start);
      bytes.resize(start + wanted);
      const int found = gzread(file_.get(), &bytes[start], wanted);
      int status = Z_OK;
      gzerror(file_.get(), &status);
      MOXIE_REQUIRE(status == Z_OK, "cannot read past byte offset {}: {}", gzoffset(file_.get()),
                    status == Z_ERRNO ? "input error" : "the gzip data is truncated or damaged");
      bytes.resize(start + found);
      if (found < wanted) break;
    }
    return bytes;
  }

 private:
  int64_t packed_size_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

uint32_t big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

std::string describe_magic(uint32_t magic) {
  if (magic == kImagesMagic) return "an idx file of images";
  if (magic == kLabelsMagic) return "an idx file of labels";
  return fmt::format("the magic number {:#010x}", magic);
}

// An idx file of bytes.
struct IdxFile {
  Shape shape;
  std::string values;

  IdxFile(const std::string& path, uint32_t magic) {
    in_file(path, [&] { read(path, magic); });
  }

  // Labels of 0.
  explicit IdxFile(int64_t count) : shape{count}, values(count, '\0') {}

  uint8_t operator[](int64_t i) const { return values[i]; }

 private:
  void read(const std::string& path, uint32_t magic) {
    GzipFile file(path);
    const auto take = [&](int64_t count, std::string_view what) {
      std::string bytes = file.read(count);
      MOXIE_REQUIRE(std::ssize(bytes) == count,
                    "the data is truncated: expected {} bytes for {}, found only {}", count, what,
                    bytes.size());
      return bytes;
    };
    const std::string start = take(4, "the magic number");
    const uint32_t found = big_endian(start);
    if (found != magic) {
      refuse_other_kinds(start + file.read(kSignatureBytes), FileKind::kOther,
                         describe_magic(magic));
    }
    MOXIE_REQUIRE(found == magic, "expected {}, found {}", describe_magic(magic),
                  describe_magic(found));
    // The magic number ends with the rank.
    for (uint32_t axis = 0; axis < (magic & 0xFF); ++axis) {
      shape.push_back(big_endian(take(4, "an extent")));
    }
    require_within(Limit::kFileBytes, shape.count());
    values = take(shape.count(), fmt::format("the values of shape {}", shape));
    // Reaching the end makes zlib verify the checksum.
    file.read(1);
  }
};

struct MnistOptions {
  std::string image = "./train-images-idx3-ubyte";
  std::string label = "./train-labels-idx1-ubyte";
  int batch_size = 128;
  bool shuffle = true;
  bool flat = false;
  int seed = 0;
  bool silent = false;
  int num_parts = 1;
  int part_index = 0;
  CommonIteratorOptions common;
  std::string last_batch = "discard";

  void declare(Schema& schema) {
    schema.attribute("image", image, "Path of the images' idx file, which may be gzipped.");
    schema.attribute("label", label,
                     "Path of the labels' idx file, which may be gzipped. With NULL, all are 0.");
    schema.attribute("batch_size", batch_size, "Images in each batch.").at_least(1);
    schema.attribute("shuffle", shuffle, "Shuffle the images, once for all passes.");
    schema.attribute("flat", flat, "Give each image as one row of pixels.");
    schema.attribute("seed", seed, "Seed of the shuffle.");
    schema.attribute("silent", silent, "Accepted for MXNet's sake; nothing is ever printed.");
    schema.attribute("num_parts", num_parts, "Parts to cut the data set into.").at_least(1);
    schema.attribute("part_index", part_index, "The part to read.").at_least(0);
    common.declare(schema, {"float32"});
    schema.attribute("last_batch_handle", last_batch, "What becomes of an incomplete last batch.")
        .choices({"discard", "pad", "roll_over"});
  }

  std::unique_ptr<Iterator> open() const;
};

class MnistRows : public StoredRows {
 public:
  explicit MnistRows(const MnistOptions& options)
      : images_(options.image, kImagesMagic), labels_(0) {
    const int64_t count = images_.shape[0];
    const Shape image{1, images_.shape[1], images_.shape[2]};
    pixels_ = image.count();
    MOXIE_REQUIRE(pixels_ > 0, "{}: expected images with pixels, found shape {}",
                  quoted_path(options.image), images_.shape);
    labels_ = options.label == "NULL" ? IdxFile(count) : IdxFile(options.label, kLabelsMagic);
    MOXIE_REQUIRE(labels_.shape[0] == count, "{}: expected {} labels for {}, found {}",
                  quoted_path(options.label), count, quoted_path(options.image), labels_.shape[0]);
    data_types = {{options.flat ? Shape{pixels_} : image}};
    label_types = {TensorType{}};
    const int64_t first = count * options.part_index / options.num_parts;
    const int64_t end = count * (options.part_index + 1) / options.num_parts;
    arrange(first, end - first, options.shuffle ? Shuffle::kOnce : Shuffle::kNever, options.seed);
  }

 private:
  void copy(std::span<const uint64_t> indices, const Batch& batch, int64_t at) const override {
    const auto convert = [&](const IdxFile& file, int64_t width, float scale, const Array& array) {
      array.write([&](std::span<std::byte> bytes) {
        float* out = reinterpret_cast<float*>(bytes.data()) + at * width;
        for (const uint64_t row : indices) {
          for (int64_t i = 0; i < width; ++i) *out++ = scale * file[row * width + i];
        }
      });
    };
    convert(images_, pixels_, 1.0f / 256, batch.data[0]);
    convert(labels_, 1, 1.0f, batch.labels[0]);
  }

  IdxFile images_;
  IdxFile labels_;
  int64_t pixels_ = 0;
};

std::unique_ptr<Iterator> MnistOptions::open() const {
  MOXIE_REQUIRE(part_index < num_parts, "expected a part_index below num_parts, {}, found {}",
                num_parts, part_index);
  return make_batcher(std::make_unique<MnistRows>(*this), batch_size, parse_last_batch(last_batch));
}

const RegisterIterator<MnistOptions> mnist(
    "MNISTIter",
    "Iterates over images and labels in MNIST's idx format. Pixels are divided by 256.");

}  // namespace
}  // namespace moxie

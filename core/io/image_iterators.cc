#include "io/image_iterators.h"

#include <atomic>

#include "io/detection_augmenter.h"
#include "io/image_batches.h"
#include "io/prefetcher.h"
#include "io/registry.h"

namespace moxie {
namespace {

constexpr int kMaxLabels = 1 << 24;
constexpr const char* kRecordsDoc = "A .rec file, a folder of them, or several with ; between.";
constexpr const char* kLabelListDoc = "A .lst file whose labels replace the records', by id.";
constexpr const char* kIndexDoc = "The .idx file, which saves scanning the records at the start.";

void require_label_count(const std::vector<float>& labels, int64_t label_width) {
  MOXIE_REQUIRE(std::ssize(labels) == label_width, ErrorKind::kValue,
                "expected as many labels as label_width, {}, found {}", label_width, labels.size());
}

// Everything but the source.
struct ClassificationOptions {
  std::string aug_seq = "aug_default";
  int label_width = 1;
  int device_id = 0;
  ImageBatchOptions batches;
  ImageAugmenter augmenter;
  ImageNormalizer normalizer;

  void declare(Schema& schema) {
    schema.attribute("aug_seq", aug_seq, "There is only this one.").choices({"aug_default"});
    schema.attribute("label_width", label_width, "The labels of each image.").range(1, kMaxLabels);
    batches.declare_shape_and_parts(schema);
    schema.attribute("device_id", device_id, "Ignored: batches are on the CPU.");
    batches.declare_chunks(schema);
    schema.attribute("seed_aug", batches.seed_aug, "Decides the augmentation in place of seed.");
    batches.declare_batches(schema);
    augmenter.declare(schema);
    normalizer.declare(schema);
    augmenter.declare_unlisted(schema);
    batches.declare_additions(schema);
  }

  // Attributes are checked before the source, which may take long, is opened.
  std::unique_ptr<Iterator> open_over(
      FunctionRef<std::shared_ptr<const ImageSource>()> source) const {
    ImageAugmenter configured = augmenter;
    configured.configure();
    const auto prepare = [configured, size = batches.image_size(), width = label_width](
                             LazyImage& image, std::vector<float>& labels, Draws& draws) {
      require_label_count(labels, width);
      configured.apply(image, size, draws);
    };
    return batches.open({source(), prepare, normalizer, batches.data_type(), label_width});
  }
};

template <DType kDType>
struct RecordOptions {
  RecordFiles files;
  ClassificationOptions common;

  void declare(Schema& schema) {
    schema.attribute("path_imglist", files.list, kLabelListDoc);
    schema.attribute("path_imgrec", files.records, kRecordsDoc);
    schema.attribute("path_imgidx", files.index, kIndexDoc);
    common.declare(schema);
  }

  std::unique_ptr<Iterator> open() {
    if (kDType != DType::kUnknown) common.batches.dtype = kDType;
    files.label_width = common.label_width;
    files.skip_damaged = common.batches.skip_damaged;
    return common.open_over([&] { return open_records(files); });
  }
};

// No old script depends on these defaults, so they suit photos as they come from a camera.
struct ListOptions : ClassificationOptions {
  ListOptions() {
    batches.round_batch = false;
    batches.scaled_decoding = true;
    augmenter.resize = 0;
    augmenter.interpolation.code = 9;
  }
};

struct FolderOptions {
  std::string path_root;
  std::string path_imglist;
  ListOptions common;

  void declare(Schema& schema) {
    schema.attribute("path_root", path_root,
                     "A folder of images, with a subfolder for each class if they have classes.");
    schema.attribute("path_imglist", path_imglist,
                     "A .lst file, whose paths start from path_root, or else from its own folder.");
    common.declare(schema);
  }

  std::unique_ptr<Iterator> open() const {
    MOXIE_REQUIRE(!path_root.empty() || !path_imglist.empty(),
                  "expected 'path_root' or 'path_imglist', found neither");
    return common.open_over([&] {
      const auto list = std::make_shared<ImageList>(path_imglist.empty()
                                                        ? list_image_folder(path_root)
                                                        : load_image_list(path_imglist, path_root));
      list->require_clear_labels();
      return open_image_files(list);
    });
  }
};

int64_t most_labels(const ImageSource& source) {
  std::atomic<int64_t> most = 0;
  for_each_row(source.size(), [&](int64_t index) {
    try {
      const int64_t count = std::ssize(source.read(index).labels);
      for (int64_t seen = most; seen < count && !most.compare_exchange_weak(seen, count);) {
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its batch reports or skips it.
    }
  });
  return most;
}

struct DetectionOptions {
  // A row of labels starts with the channels, height and width of the image, and their own count.
  static constexpr int64_t kPrefix = 4;

  RecordFiles files{.records = "./data/imgrec.rec"};
  std::string aug_seq = "det_aug_default";
  int label_width = -1;
  int label_pad_width = 0;
  double label_pad_value = -1;
  ImageBatchOptions batches;
  DetectionAugmenter augmenter;
  ImageNormalizer normalizer{.deviations = {}};

  void declare(Schema& schema) {
    schema.attribute("path_imglist", files.list, kLabelListDoc);
    schema.attribute("path_imgrec", files.records, kRecordsDoc);
    schema.attribute("aug_seq", aug_seq, "There is only this one.").choices({"det_aug_default"});
    schema.attribute("label_width", label_width, "The labels of each image, or -1 if that varies.")
        .range(-1, kMaxLabels);
    batches.declare_shape_and_parts(schema);
    batches.declare_chunks(schema);
    schema
        .attribute("label_pad_width", label_pad_width,
                   "If positive, the room for an image's labels; otherwise the most that any has.")
        .range(-1, kMaxLabels);
    schema.attribute("label_pad_value", label_pad_value, "Fills the rest of that room.");
    batches.declare_batches(schema);
    augmenter.declare(schema);
    normalizer.declare_statistics(schema);
    schema.attribute("path_imgidx", files.index, kIndexDoc);
    batches.declare_additions(schema);
  }

  std::unique_ptr<Iterator> open() {
    augmenter.configure();
    const TensorType type = batches.data_type();
    files.label_width = label_width;
    files.skip_damaged = batches.skip_damaged;
    const auto source = open_records(files);
    const int64_t needed = label_width > 0 ? label_width : most_labels(*source);
    MOXIE_REQUIRE(
        label_pad_width <= 0 || needed <= label_pad_width,
        "expected a label_pad_width of at least {}, the most labels of an image, found {}", needed,
        label_pad_width);
    const int64_t width = kPrefix + std::max<int64_t>(needed, label_pad_width);
    const auto prepare = [*this, width, size = batches.image_size()](
                             LazyImage& image, std::vector<float>& labels, Draws& draws) {
      if (label_width > 0) require_label_count(labels, label_width);
      MOXIE_REQUIRE(kPrefix + std::ssize(labels) <= width,
                    "the record has changed since the file was opened");
      augmenter.apply(image, labels, size, draws);
      const int64_t prefix[kPrefix] = {image.channels, image.size().height, image.size().width,
                                       std::ssize(labels)};
      labels.insert(labels.begin(), prefix, prefix + kPrefix);
      labels.resize(width, label_pad_value);
      if (image.size() != size) image.pixels() = padded(image.pixels(), 0, 0, size, 0);
    };
    return batches.open({source, prepare, normalizer, type, width});
  }
};

const RegisterIterator<RecordOptions<DType::kUnknown>> record_iterators[] = {
    {"ImageRecordIter", "Decodes, augments and normalizes the images in RecordIO files."},
    {"ImageRecordIter_v1", "Another name for ImageRecordIter."}};

const RegisterIterator<RecordOptions<DType::kUInt8>> uint8_iterators[] = {
    {"ImageRecordUInt8Iter", "ImageRecordIter with dtype uint8: pixels, not normalized."},
    {"ImageRecordUInt8Iter_v1", "Another name for ImageRecordUInt8Iter."}};

const RegisterIterator<RecordOptions<DType::kInt8>> int8_iterator(
    "ImageRecordInt8Iter", "ImageRecordIter with dtype int8: pixels less their mean, saturated.");

const RegisterIterator<DetectionOptions> detection_iterator(
    "ImageDetRecordIter",
    "Decodes and augments images in RecordIO files, and their objects' boxes.");

const RegisterIterator<FolderOptions> folder_iterator(
    "ImageFolderIter", "Decodes, augments and normalizes the image files in a folder or a list.");

}  // namespace

std::unique_ptr<Iterator> make_image_list_iterator(std::shared_ptr<const ImageList> list,
                                                   const AttributeMap& attributes) {
  return parse_attributes<ListOptions>(attributes).open_over([&] {
    return open_image_files(std::move(list));
  });
}

}  // namespace moxie

// What all image iterators share: from a source of encoded images to batches.
#pragma once

#include <functional>

#include "image/codec.h"
#include "io/image_normalizer.h"
#include "io/image_source.h"
#include "io/iterator.h"

namespace moxie {

struct ImagePipeline {
  std::shared_ptr<const ImageSource> source;
  // Makes the image fit the data's shape, and the labels exactly `label_width` many. An error of
  // the kind kValue is the settings' fault rather than damage, and is never skipped.
  std::function<void(LazyImage&, std::vector<float>& labels, Draws&)> prepare;
  ImageNormalizer normalizer;
  TensorType data_type;  // (channels, height, width)
  int64_t label_width = 1;
};

// Its attributes are declared in groups, since each iterator has them in another order.
struct ImageBatchOptions {
  Dims data_shape;
  int preprocess_threads = 4;
  bool verbose = true;
  int num_parts = 1;
  int part_index = 0;
  int64_t shuffle_chunk_size = 0;
  int shuffle_chunk_seed = 0;
  std::optional<int64_t> seed_aug;
  bool shuffle = false;
  int64_t seed = 0;
  int64_t batch_size = 0;
  bool round_batch = true;
  int64_t prefetch_buffer = 4;
  std::string context = "gpu";
  DType dtype = DType::kUnknown;
  std::string last_batch_handle = "None";
  bool skip_damaged = false;
  bool scaled_decoding = false;

  void declare_shape_and_parts(Schema& schema);
  void declare_chunks(Schema& schema);
  void declare_batches(Schema& schema);
  void declare_additions(Schema& schema);

  // Of one example. These two throw for attributes that do not fit together.
  TensorType data_type() const;
  ImageSize image_size() const;

  // Loads or makes the mean image first, if the normalizer names one.
  std::unique_ptr<Iterator> open(ImagePipeline pipeline) const;
};

}  // namespace moxie

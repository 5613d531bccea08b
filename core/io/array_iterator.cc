#include "array/sparse.h"
#include "base/error.h"
#include "base/random.h"
#include "io/batcher.h"

namespace moxie {
namespace {

uint64_t draw_seed() {
  const auto block = philox(reserve_random_streams(Device{}, 1), 0);
  return uint64_t{block[0]} << 32 | block[1];
}

std::vector<TensorType> row_types(const std::vector<Array>& arrays, std::string_view role,
                                  const Array& first) {
  std::vector<TensorType> types;
  for (const Array& array : arrays) {
    MOXIE_REQUIRE(array.shape().rank() > 0, "{} {}: expected an array with rows, found shape {}",
                  role, types.size(), array.shape());
    MOXIE_REQUIRE(array.shape()[0] == first.shape()[0],
                  "{} {}: expected {} rows, as the first data array has, found shape {}", role,
                  types.size(), first.shape()[0], array.shape());
    types.push_back({array.shape().from(1), array.dtype()});
  }
  return types;
}

class ArrayRows : public StoredRows {
 public:
  ArrayRows(std::vector<Array> data, std::vector<Array> labels, const ArrayIteratorOptions& options)
      : data_(std::move(data)), labels_(std::move(labels)) {
    MOXIE_REQUIRE(!data_.empty(), "expected at least one data array, found none");
    data_types = row_types(data_, "data", data_[0]);
    label_types = row_types(labels_, "label", data_[0]);
    makes_arrays = true;
    const uint64_t chosen =
        options.shuffle && !options.seed ? draw_seed() : options.seed.value_or(0);
    arrange(0, data_[0].shape()[0], options.shuffle ? Shuffle::kEachPass : Shuffle::kNever, chosen);
  }

 private:
  void finish(Batch& batch) override {
    const Indices rows(batch.indices.begin(), batch.indices.end());
    for (const Array& array : data_) batch.data.push_back(take_rows(array, rows));
    for (const Array& array : labels_) batch.labels.push_back(take_rows(array, rows));
  }

  std::vector<Array> data_;
  std::vector<Array> labels_;
};

}  // namespace

std::unique_ptr<Iterator> make_array_iterator(std::vector<Array> data, std::vector<Array> labels,
                                              const ArrayIteratorOptions& options) {
  const auto make = [&] {
    return make_batcher(std::make_unique<ArrayRows>(std::move(data), std::move(labels), options),
                        options.batch_size, options.last_batch);
  };
  return in_context([] { return "array iterator"; }, make);
}

}  // namespace moxie

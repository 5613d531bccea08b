#include "io/padding.h"

#include "array/sparse.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"

namespace moxie {
namespace {

void fill_last_rows(std::vector<Array>& arrays, int64_t count, double value) {
  for (Array& array : arrays) {
    const int64_t kept = array.shape()[0] - count;
    if (array.storage_type() == StorageType::kCsr && value == 0) {
      const TensorType type{{count, array.shape()[1]}, array.dtype()};
      const Array parts[] = {slice_rows(array, 0, kept), zeros_stored_as(StorageType::kCsr, type)};
      array = stack_csr(parts);
      continue;
    }
    array = stored_as(array, StorageType::kDense);
    const Array rows = array.slice(kept, kept + count);
    rows.copy_from(evaluate_eagerly(rows.device(), {}, [&](const Values& /*inputs*/) {
      return Values{full(rows.type(), value)};
    })[0]);
  }
}

class PaddingWithValues : public Iterator {
 public:
  PaddingWithValues(std::unique_ptr<Iterator> source, std::optional<double> data_value,
                    std::optional<double> label_value)
      : source_(std::move(source)), data_value_(data_value), label_value_(label_value) {}

  void reset() override { source_->reset(); }
  std::optional<Batch> next() override {
    std::optional<Batch> batch = source_->next();
    if (!batch || batch->pad == 0) return batch;
    if (data_value_) fill_last_rows(batch->data, batch->pad, *data_value_);
    if (label_value_) fill_last_rows(batch->labels, batch->pad, *label_value_);
    return batch;
  }

  std::vector<TensorType> data_types() const override { return source_->data_types(); }
  std::vector<TensorType> label_types() const override { return source_->label_types(); }
  std::optional<int64_t> batches_per_epoch() const override { return source_->batches_per_epoch(); }
  IteratorPosition position() const override { return source_->position(); }
  void seek(const IteratorPosition& position) override { source_->seek(position); }
  void shard(int64_t index, int64_t count) override { source_->shard(index, count); }

 private:
  std::unique_ptr<Iterator> source_;
  std::optional<double> data_value_;
  std::optional<double> label_value_;
};

}  // namespace

std::unique_ptr<Iterator> with_padding_values(std::unique_ptr<Iterator> source,
                                              std::optional<double> data_value,
                                              std::optional<double> label_value) {
  return std::make_unique<PaddingWithValues>(std::move(source), data_value, label_value);
}

}  // namespace moxie

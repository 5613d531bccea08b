// Batches of data.
#pragma once

#include <moxie/cpp/symbol.h>

#include <functional>
#include <optional>

namespace moxie::inline v1 {

struct Batch {
  Arrays data{};
  Arrays labels{};
  int64_t padding = 0;               ///< How many of the last rows only fill it up.
  int64_t bucket = MOXIE_NO_BUCKET;  ///< For `Module::bucketing`.
};

/// A source of batches, and an input range: each `for (const Batch& batch : iterator)` is a pass.
class DataIterator : public ownership::Handle<DataIterHandle, MXDataIterFree> {
 public:
  using Handle::Handle;

  /// One that reads files, such as "MNISTIter", "CSVIter" or "ImageRecordIter"; see docs/data.md.
  static DataIterator open(const std::string& kind, const Options& options) {
    return DataIterator(detail::ask_with<DataIterHandle>(options, MXDataIterCreateIter,
                                                         detail::iterator_named(kind)));
  }
  /// Rows of arrays. Options: batch_size, shuffle, seed and last_batch_handle.
  static DataIterator from_arrays(const Arrays& data, const Arrays& labels,
                                  const Options& options) {
    return DataIterator(detail::ask_with<DataIterHandle>(
        options, MoxieArrayIteratorCreate, std::ssize(data), detail::handles_of(data).data(),
        std::ssize(labels), detail::handles_of(labels).data()));
  }

  struct Source {
    int64_t data_count = 1;  ///< The arrays in each batch.
    int64_t label_count = 1;
    std::function<void(int64_t pass)> start;     ///< Goes to the first batch. Passes count from 0.
    std::function<std::optional<Batch>()> next;  ///< Gives nothing at the end of a pass.
  };
  /// Batches from your own code.
  static DataIterator custom(const Source& source) {
    return DataIterator(detail::ask<DataIterHandle>(
        MoxieCustomIteratorCreate, source.data_count, source.label_count, start_source,
        next_of_source, new Source(source), detail::release<Source>));
  }

  /// Starts a new pass.
  void reset() const { detail::check(MXDataIterBeforeFirst(handle())); }
  /// The next batch of the pass, whose arrays the one after it may overwrite.
  std::optional<Batch> next() const {
    int64_t data_count = 0;
    int64_t label_count = 0;
    const NDArrayHandle* arrays = nullptr;
    Batch batch;
    detail::check(MoxieDataIterNextBatch(handle(), &data_count, &label_count, &arrays,
                                         &batch.padding, &batch.bucket));
    if (data_count == 0) return std::nullopt;
    batch.data = detail::adopt<Array>(arrays, data_count);
    batch.labels = detail::adopt<Array>(arrays + data_count, label_count);
    return batch;
  }

  struct Position {
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    const Batch& operator*() const { return *batch; }
    Position& operator++() {
      batch = owner->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !batch; }

    const DataIterator* owner;
    std::optional<Batch> batch;
  };
  Position begin() const {
    reset();
    return {this, next()};
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  static int start_source(void* source, int64_t pass) {
    return detail::guarded([&] {
      static_cast<Source*>(source)->start(pass);
      return MOXIE_CONTINUE;
    });
  }
  static int next_of_source(void* user_data, NDArrayHandle* data, NDArrayHandle* labels,
                            int64_t* padding, int64_t* bucket) {
    return detail::guarded([&] {
      const Source& source = *static_cast<Source*>(user_data);
      const std::optional<Batch> batch = source.next();
      if (!batch) return MOXIE_STOP;
      hand_over(batch->data, source.data_count, data, "data");
      hand_over(batch->labels, source.label_count, labels, "labels");
      *padding = batch->padding;
      *bucket = batch->bucket;
      return MOXIE_CONTINUE;
    });
  }
  static void hand_over(const Arrays& arrays, int64_t count, NDArrayHandle* out, const char* kind) {
    if (std::ssize(arrays) != count) {
      detail::fail("expected a batch with ", count, " arrays of ", kind, ", found ", arrays.size());
    }
    for (const Array& array : arrays) detail::check(MXShallowCopyNDArray(array.handle(), out++));
  }
};

}  // namespace moxie::inline v1

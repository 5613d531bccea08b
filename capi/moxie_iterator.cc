#include "data_iter.h"
#include "io/padding.h"
#include "moxie_callbacks.h"
#include "train/custom_iterator.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr int64_t kMostArraysInBatch = 1 << 16;

struct Options {
  int64_t batch_size = 1;
  bool shuffle = false;
  std::optional<int64_t> seed;
  std::string last_batch_handle = "pad";
  std::optional<double> data_padding;
  std::optional<double> label_padding;

  void declare(Schema& schema) {
    schema.attribute("batch_size", batch_size, "The rows in a batch.").at_least(1);
    schema.attribute("shuffle", shuffle, "Draw a new order for each pass.");
    schema.attribute("seed", seed, "Of the orders; with None, it is drawn at random.");
    schema.attribute("last_batch_handle", last_batch_handle,
                     "What becomes of rows that do not fill a batch.");
    schema.attribute("data_padding", data_padding, "The value of the data's padding rows.");
    schema.attribute("label_padding", label_padding, "The value of the labels' padding rows.");
  }
};

std::optional<Batch> next_batch(MoxieIteratorNextCallback next, void* user_data, int64_t data_count,
                                int64_t label_count) {
  ScopedHandles data{std::vector<NDArrayHandle>(data_count)};
  ScopedHandles labels{std::vector<NDArrayHandle>(label_count)};
  Batch batch;
  int64_t bucket = MOXIE_NO_BUCKET;
  const int status = next(user_data, data.data(), labels.data(), &batch.pad, &bucket);
  if (status == MOXIE_STOP) return std::nullopt;
  require_success(status, "an iterator");
  in_context([] { return "the batch from an iterator's callback"; },
             [&] {
               batch.data = arrays_of(data.data(), data_count, "data");
               batch.labels = arrays_of(labels.data(), label_count, "labels");
             });
  if (bucket != MOXIE_NO_BUCKET) batch.bucket = bucket;
  return batch;
}

}  // namespace

int MoxieArrayIteratorCreate(int64_t data_count, const NDArrayHandle* data, int64_t label_count,
                             const NDArrayHandle* labels, int64_t option_count,
                             const char* const* keys, const char* const* values,
                             DataIterHandle* iterator) {
  return guard([&] {
    const auto given = parse_attributes<Options>(attributes_of(option_count, keys, values));
    ArrayIteratorOptions options;
    options.batch_size = given.batch_size;
    options.shuffle = given.shuffle;
    options.seed = given.seed;
    options.last_batch = parse_last_batch(given.last_batch_handle);
    if (options.last_batch == LastBatch::kRollOver && (given.data_padding || given.label_padding)) {
      refuse("expected no data_padding or label_padding with roll_over, whose padding is data");
    }
    auto batches = make_array_iterator(arrays_of(data, data_count, "data"),
                                       arrays_of(labels, label_count, "labels"), options);
    return_iterator(
        iterator, with_padding_values(std::move(batches), given.data_padding, given.label_padding));
  });
}

int MoxieCustomIteratorCreate(int64_t data_count, int64_t label_count,
                              MoxieIteratorStartCallback start, MoxieIteratorNextCallback next,
                              void* user_data, MoxieRelease release, DataIterHandle* iterator) {
  return guard([&] {
    const UserData data = own_user_data(user_data, release);
    required(start, "start");
    required(next, "next");
    if (data_count < 1 || label_count < 0 ||
        std::max(data_count, label_count) > kMostArraysInBatch) {
      refuse("expected 1 to {0} data arrays and 0 to {0} labels in a batch, found {1} and {2}",
             kMostArraysInBatch, data_count, label_count);
    }
    IteratorFunctions functions;
    functions.start = [=](uint64_t pass) {
      require_success(start(data.get(), static_cast<int64_t>(pass)), "an iterator");
    };
    functions.next = [=] { return next_batch(next, data.get(), data_count, label_count); };
    return_iterator(iterator, make_custom_iterator(std::move(functions)));
  });
}

int MoxieDataIterNextBatch(DataIterHandle iterator, int64_t* data_count, int64_t* label_count,
                           const NDArrayHandle** arrays, int64_t* padding, int64_t* bucket) {
  return guard([&] {
    const auto source = iterator_of(iterator);
    // All are checked before a batch is used up.
    required(data_count, "data_count");
    required(label_count, "label_count");
    required(arrays, "arrays");
    required(padding, "padding");
    required(bucket, "bucket");
    Batch batch = source->next().value_or(Batch{});
    *data_count = std::ssize(batch.data);
    *label_count = std::ssize(batch.labels);
    *padding = batch.pad;
    *bucket = batch.bucket.value_or(MOXIE_NO_BUCKET);
    std::ranges::copy(batch.labels, std::back_inserter(batch.data));
    int64_t count = 0;
    return_arrays(&count, arrays, batch.data);
  });
}

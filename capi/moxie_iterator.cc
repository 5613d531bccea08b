#include "data_iter.h"
#include "moxie_objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct Options {
  int64_t batch_size = 1;
  bool shuffle = false;
  std::string last_batch_handle = "pad";

  void declare(Schema& schema) {
    schema.attribute("batch_size", batch_size, "The rows in a batch.").at_least(1);
    schema.attribute("shuffle", shuffle, "Draw a new order for each pass.");
    schema.attribute("last_batch_handle", last_batch_handle,
                     "What becomes of rows that do not fill a batch.");
  }
};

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
    options.last_batch = parse_last_batch(given.last_batch_handle);
    return_iterator(iterator,
                    make_array_iterator(arrays_of(data, data_count, "data"),
                                        arrays_of(labels, label_count, "labels"), options));
  });
}

// Data iterators: passes over a data set, in batches of one size.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/array.h"
#include "base/attributes.h"

namespace moxie {

// Its arrays are on the CPU and are its own: a later batch does not overwrite them.
struct Batch {
  std::vector<Array> data;
  std::vector<Array> labels;
  int64_t pad = 0;                // how many rows at the end only fill the batch up
  std::vector<uint64_t> indices;  // each row's position in the data set
  std::optional<int64_t> bucket;  // which symbol of a bucketing module it is for
};

// A place between two batches, from which an iterator over the same data can go on, in this process
// or in another. Training state files hold these numbers.
struct IteratorPosition {
  enum class Phase { kUnused, kRunning, kOver, kRolledOver };

  uint64_t seed = 0;
  uint64_t pass = 0;
  Phase phase = Phase::kUnused;
  int64_t rows = 0;             // of the pass that have been read
  int64_t borrowed = 0;         // rows that went to the last batch of the pass before
  std::optional<int64_t> size;  // of the data set, by which another one is told apart
};

// For one thread at a time. A new iterator is at the start of its first pass.
class Iterator {
 public:
  virtual ~Iterator() = default;

  // Starts the next pass.
  virtual void reset() = 0;
  // Nothing once the pass is over, until `reset`.
  virtual std::optional<Batch> next() = 0;

  // Those of every batch, the batch axis included.
  virtual std::vector<TensorType> data_types() const = 0;
  virtual std::vector<TensorType> label_types() const = 0;
  // The number of batches in the current pass, if it is known before the pass ends.
  virtual std::optional<int64_t> batches_per_epoch() const = 0;

  // After the last batch that `next` returned. An iterator that reads ahead keeps its source's
  // position with each batch.
  virtual IteratorPosition position() const = 0;
  // From here on, `next` and `reset` do what they did where `position` was taken.
  virtual void seek(const IteratorPosition& position) = 0;

  // From here on, gives only part `index` of batches that are `count` times as large. Positions are
  // those of the large batches, so alike for all parts. Throws if the iterator cannot do that.
  virtual void shard(int64_t index, int64_t count);
};

// What becomes of the rows at the end of a pass that do not fill a batch.
enum class LastBatch {
  kPad,       // the pass's first rows fill the batch; each pass yields each row once, padding aside
  kDiscard,   // they are left out
  kRollOver,  // the next pass's first rows fill the batch as padding, and that pass goes on from
              // there
};

// "pad", "discard" or "roll_over". Throws for anything else.
LastBatch parse_last_batch(std::string_view name);

struct ArrayIteratorOptions {
  int64_t batch_size = 1;
  bool shuffle = false;  // anew for each pass
  LastBatch last_batch = LastBatch::kPad;
  std::optional<uint64_t> seed;  // without one, the order follows from `seed_random`
};

// Iterates over the first axis, which all the arrays must agree on. They are shared, not copied.
// They may be sparse, and `labels` may be empty.
std::unique_ptr<Iterator> make_array_iterator(std::vector<Array> data, std::vector<Array> labels,
                                              const ArrayIteratorOptions& options);

// An iterator that is made by name from attributes, such as MNISTIter. It lives as long as the
// process.
struct IteratorKind {
  std::string name;
  std::string doc;
  std::vector<Attribute> attributes;
  // Ignores unknown attributes, as MXNet does. Errors name the iterator.
  std::function<std::unique_ptr<Iterator>(const AttributeMap&)> create;
};

// Sorted by name.
const std::vector<IteratorKind>& all_iterator_kinds();
// Throws for an unknown name, with a suggestion.
const IteratorKind& iterator_kind_named(std::string_view name);

}  // namespace moxie

// Making an iterator's batches before they are asked for.
#pragma once

#include "base/function_ref.h"
#include "io/data_notes.h"
#include "io/iterator.h"

namespace moxie {

// Has the engine keep up to `depth` batches of the current pass ready. The result gives exactly
// the batches, errors and positions that `source` would; with a depth of 0 it reads on demand.
// `notes_of` finds the notes through it.
std::unique_ptr<Iterator> make_prefetcher(std::unique_ptr<Iterator> source, int64_t depth,
                                          std::shared_ptr<const DataNotes> notes = nullptr);

// Null for an iterator that has none.
std::shared_ptr<const DataNotes> notes_of(const Iterator& iterator);

// Calls work(0) to work(count - 1), for a source whose rows are costly. While reading ahead, it
// takes the team of threads only as long as somebody waits, and otherwise leaves it to the model.
void for_each_row(int64_t count, FunctionRef<void(int64_t row)> work);

}  // namespace moxie

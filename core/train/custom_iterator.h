// An iterator whose batches come from the user's code.
#pragma once

#include <functional>

#include "io/iterator.h"

namespace moxie {

struct IteratorFunctions {
  // Goes to the first batch of a pass. Passes count from 0.
  std::function<void(uint64_t pass)> start;
  // Nothing once the pass is over. The arrays are copied.
  std::function<std::optional<Batch>()> next;
};

// It seeks by starting a pass again and skipping batches. Its types are those of its latest batch.
std::unique_ptr<Iterator> make_custom_iterator(IteratorFunctions functions);

}  // namespace moxie

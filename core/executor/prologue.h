// Work that depends only on weights, such as folding and packing, done once for each version of
// those weights and shared by every Program and thread that needs the same result.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "executor/routine.h"

namespace moxie {

// How to make one buffer from weights.
struct Recipe {
  std::string key;  // recipes with the same key make the same bytes from the same weights
  std::vector<int>
      slots;  // the Program's slots that are the routine's; the result comes after them
  int64_t bytes;
  Routine routine;
};

// Takes the work on weights out of the schedule, whose calls then read prepared buffers.
std::vector<Recipe> extract_prologue(Schedule& schedule);

// The result of a recipe for particular arrays.
class Prepared {
 public:
  // The one that everybody shares. `slots` are all of the Program's. One that is made in any other
  // way does not trust versions, and is made again on every use.
  static std::shared_ptr<Prepared> shared(const Recipe& recipe, std::span<const Array> slots);
  ~Prepared();

  // Inside engine work that reads the weights: the result, made again if they have changed.
  // Whoever else is using it holds those weights too, and so has seen the same version.
  std::byte* refresh(const Recipe& recipe, std::span<const Array> slots);

 private:
  std::string key_;  // empty unless shared
  std::mutex mutex_;
  std::vector<uint64_t> versions_;
  Buffer buffer_;
};

}  // namespace moxie

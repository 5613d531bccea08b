// What an iterator knows about its data besides the batches.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/process.h"

namespace moxie {

struct SkippedRows {
  static constexpr size_t kMaxMessages = 100;

  int64_t count = 0;
  std::vector<std::string> messages;  // about the first of them
};

// For any number of threads, once the names are set.
class DataNotes {
 public:
  std::vector<std::string> class_names;

  // A row that is met again in a later pass counts once.
  void note_skipped(int64_t row, std::string message) {
    const std::lock_guard lock(immortal<Mutex>());
    if (!rows_.insert(row).second) return;
    ++skipped_.count;
    if (skipped_.messages.size() < SkippedRows::kMaxMessages) {
      skipped_.messages.push_back(std::move(message));
    }
  }

  SkippedRows skipped() const {
    const std::lock_guard lock(immortal<Mutex>());
    return skipped_;
  }

 private:
  struct Mutex : ProcessMutex {};

  std::set<int64_t> rows_;
  SkippedRows skipped_;
};

}  // namespace moxie

// What a profile adds up to, and its text.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>

namespace moxie::profiler {

struct Tally {
  int64_t count = 0;
  double total = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(double amount);
  double mean() const { return total / static_cast<double>(count); }
};

// By category, and then by name.
using Tallies = std::map<std::string, std::map<std::string, Tally>>;

struct Statistics {
  Tallies milliseconds;
  Tallies kilobytes;
  Tallies counters;
};

// The numbers are the ABI's.
enum class SortKey : int { kTotal = 0, kMean = 1, kLeast = 2, kMost = 3, kCount = 4 };

struct Ordering {
  SortKey key = SortKey::kTotal;
  bool is_ascending = false;
};

std::string as_tables(const Statistics& statistics, const Ordering& ordering);
std::string as_json(const Statistics& statistics, const Ordering& ordering);

}  // namespace moxie::profiler

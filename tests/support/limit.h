// Changing the library's limits, and capping a process's memory.
#pragma once

#include <moxie/moxie.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "support/abi.h"

namespace test {

// Sets a limit while it lives.
class Limit {
 public:
  Limit(const char* name, int64_t value) : name_(name) {
    ok(MoxieSetLimit(name, value, &previous_));
  }
  Limit(const Limit&) = delete;
  ~Limit() { MoxieSetLimit(name_, previous_, nullptr); }

 private:
  const char* name_;
  int64_t previous_ = 0;
};

// While it lives, the process can map at most 1 GB more than it had.
class MemoryCap {
 public:
  MemoryCap() {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &previous_);
    const rlimit capped{pages * getpagesize() + 1'000'000'000, previous_.rlim_max};
    setrlimit(RLIMIT_AS, &capped);
  }
  MemoryCap(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_AS, &previous_); }

 private:
  rlimit previous_{};
};

}  // namespace test

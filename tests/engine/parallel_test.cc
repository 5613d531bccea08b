#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/settings.h"

using namespace moxie;

namespace {

struct FourThreads {
  int previous = thread_count();
  FourThreads() { set_thread_count(4); }
  ~FourThreads() { set_thread_count(previous); }
};

bool visits_each_index_once(int64_t size, int tasks) {
  std::vector<int> visits(size);
  parallel_for(size, tasks, [&](int64_t first, int64_t last, int) {
    for (int64_t i = first; i < last; ++i) ++visits[i];
  });
  parallel_items(size, tasks, [&](int64_t item, int) { visits[item] += 10; });
  return std::ranges::count(visits, 11) == size;
}

}  // namespace

TEST_CASE_METHOD(FourThreads, "parallel loops visit each index once") {
  for (const int64_t size : {0, 1, 3, 4, 1001}) {
    for (const int tasks : {1, 2, 4, 9}) CHECK(visits_each_index_once(size, tasks));
  }
}

TEST_CASE_METHOD(FourThreads, "callers that compete for the team, or nest, all finish") {
  std::atomic<int> correct = 0;
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < 4; ++i) {
      callers.emplace_back([&] {
        for (int round = 0; round < 50; ++round) {
          parallel_tasks(3, [&](int) { correct += visits_each_index_once(50, 4); });
        }
      });
    }
  }
  CHECK(correct == 4 * 50 * 3);
}

TEST_CASE_METHOD(FourThreads, "an exception in a task reaches the caller") {
  CHECK_THROWS_WITH(parallel_tasks(4, [](int task) { MOXIE_REQUIRE(task != 3, "task 3"); }),
                    "task 3");
  CHECK(visits_each_index_once(100, 4));
}

#include "engine/engine.h"

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <future>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include "base/error.h"

using namespace moxie;

namespace {

struct Cell : engine::Variable {
  uint64_t value = 1;
};

// Owns the lists that an Access points to.
struct Uses {
  std::vector<engine::Variable*> reads;
  std::vector<engine::Variable*> writes;
  operator engine::Access() const { return {reads, writes}; }
};

uint64_t read(const std::shared_ptr<Cell>& cell) {
  uint64_t value = 0;
  engine::run_and_wait(Uses{{cell.get()}}, [&] { value = cell->value; });
  return value;
}

}  // namespace

TEST_CASE("ready work runs on the calling thread") {
  const auto cell = std::make_shared<Cell>();
  std::thread::id runner;
  engine::run(Uses{{}, {cell.get()}}, [&] { runner = std::this_thread::get_id(); });
  CHECK(runner == std::this_thread::get_id());
  CHECK(cell->version() == 1);
}

TEST_CASE("work waits for an unfinished write without blocking the caller") {
  const auto source = std::make_shared<Cell>();
  const auto target = std::make_shared<Cell>();
  std::promise<void> gate;
  engine::push(Uses{{}, {source.get()}}, [&] {
    gate.get_future().wait();
    source->value = 7;
  });
  engine::run(Uses{{source.get()}, {target.get()}}, [&] { target->value = source->value; });
  CHECK(target->version() == 0);
  gate.set_value();
  CHECK(read(target) == 7);
}

TEST_CASE("reads of one variable overlap") {
  const auto cell = std::make_shared<Cell>();
  std::latch both(2);
  std::atomic<int> met = 0;
  for (int i = 0; i < 2; ++i) {
    engine::push(Uses{{cell.get()}}, [&] {
      both.arrive_and_wait();
      ++met;
    });
  }
  engine::wait_for_all();
  CHECK(met == 2);
}

TEST_CASE("any mixture of queued and inline work gives the result of running it in order") {
  std::mt19937 random(1);
  std::vector<std::shared_ptr<Cell>> cells;
  for (int i = 0; i < 6; ++i) cells.push_back(std::make_shared<Cell>());
  std::vector<uint64_t> expected(cells.size(), 1);
  for (uint64_t step = 0; step < 3000; ++step) {
    const size_t a = random() % cells.size();
    const size_t b = random() % cells.size();
    const size_t out = random() % cells.size();
    expected[out] = expected[a] * 31 + expected[b] + step;
    const Uses uses{{cells[a].get(), cells[b].get()}, {cells[out].get()}};
    const auto work = [=, &cells] {
      cells[out]->value = cells[a]->value * 31 + cells[b]->value + step;
    };
    const auto way = random() % 8;
    way < 3   ? engine::push(uses, work)
    : way < 7 ? engine::run(uses, work)
              : engine::run_and_wait(uses, work);
  }
  for (size_t i = 0; i < cells.size(); ++i) CHECK(read(cells[i]) == expected[i]);
}

TEST_CASE("writes from many threads exclude each other") {
  const auto counter = std::make_shared<Cell>();
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back([counter] {
        for (int k = 0; k < 500; ++k)
          engine::run(Uses{{}, {counter.get()}}, [counter] { ++counter->value; });
      });
    }
  }
  CHECK(read(counter) == 4001);
  CHECK(counter->version() == 4000);
}

TEST_CASE("a failure passes to what depends on it, and is reported once") {
  const auto failed = std::make_shared<Cell>();
  const auto dependent = std::make_shared<Cell>();
  const auto unrelated = std::make_shared<Cell>();
  const auto fails = [] { fail("broken"); };
  SECTION("inline") { engine::run(Uses{{}, {failed.get()}}, fails); }
  SECTION("queued") { engine::push(Uses{{}, {failed.get()}}, fails); }
  engine::run(Uses{{failed.get()}, {dependent.get()}}, [&] { dependent->value = 2; });
  engine::run(Uses{{}, {unrelated.get()}}, [&] { unrelated->value = 3; });

  CHECK(read(unrelated) == 3);
  CHECK_THROWS_WITH(read(dependent), "broken");
  CHECK(read(dependent) == 1);
  CHECK_NOTHROW(engine::wait_for_all());
}

TEST_CASE("waiting for everything reports a failure whose output nobody reads") {
  auto cell = std::make_shared<Cell>();
  engine::push(Uses{{}, {cell.get()}}, [] { fail("unseen"); });
  cell.reset();
  CHECK_THROWS_WITH(engine::wait_for_all(), "unseen");
  CHECK_NOTHROW(engine::wait_for_all());
}

// ThreadSanitizer cannot start threads in the child of a threaded process.
TEST_CASE("a child process finds queued work done, and can queue more", "[fork]") {
  const auto cell = std::make_shared<Cell>();
  const auto increment = [&] {
    for (int i = 0; i < 100; ++i) engine::push(Uses{{}, {cell.get()}}, [cell] { ++cell->value; });
  };
  increment();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    increment();
    _exit(read(cell) == 201 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(read(cell) == 101);
}

// A thread gets a stack of its own only once it waits. Threads switch by _longjmp, which unlike
// swapcontext makes no system call, and which a fortified build would take for a fault.
#undef _FORTIFY_SOURCE
#include "blocks.h"

#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "emulator.h"

namespace emulator {
namespace {

constexpr unsigned kWarp = 32;
constexpr size_t kStackBytes = 128 << 10;

// Runs threads one after another, and stays with one that waits.
struct Fiber {
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  std::jmp_buf resume;
  bool is_started = false;
};

struct Barrier {
  unsigned expected = 0;
  std::vector<Fiber*> waiting;
};

struct Block {
  Machine machine;
  const std::function<void(Machine&)>* kernel;
  unsigned size;
  unsigned next_thread;
  Barrier whole;
  std::array<Barrier, 1024 / kWarp> warps;
  std::array<unsigned long long, 1024> offered;

  std::jmp_buf scheduler;
  Fiber* running;
  std::deque<Fiber*> ready;
  std::vector<Fiber*> idle;
};

Block& block = *new Block();

unsigned number_of(const Index& thread) {
  const Index& size = block.machine.block_size;
  return thread.x + size.x * (thread.y + size.y * thread.z);
}

void pause() {
  if (_setjmp(block.running->resume) == 0) _longjmp(block.scheduler, 1);
}

void open_if_full(Barrier& barrier) {
  if (barrier.waiting.size() < barrier.expected) return;
  block.ready.insert(block.ready.end(), barrier.waiting.begin(), barrier.waiting.end());
  barrier.waiting.clear();
}

void wait_at(Barrier& barrier) {
  const Index thread = block.machine.thread;
  barrier.waiting.push_back(block.running);
  open_if_full(barrier);
  pause();
  block.machine.thread = thread;
}

unsigned long long exchange(unsigned long long value, unsigned lane) {
  const unsigned own = number_of(block.machine.thread);
  Barrier& warp = block.warps[own / kWarp];
  if (warp.expected != kWarp) broken("a shuffle needs all the threads of its warp");
  block.offered[own] = value;
  wait_at(warp);
  value = block.offered[own / kWarp * kWarp + lane];
  wait_at(warp);
  return value;
}

void run_threads() {
  for (;;) {
    while (block.next_thread < block.size) {
      const unsigned own = block.next_thread++;
      const Index& size = block.machine.block_size;
      block.machine.thread = {own % size.x, own / size.x % size.y, own / size.x / size.y};
      (*block.kernel)(block.machine);
      --block.warps[own / kWarp].expected;
      if (--block.whole.expected > 0) open_if_full(block.whole);
      if (!block.warps[own / kWarp].waiting.empty()) broken("a thread left its warp in a shuffle");
    }
    block.idle.push_back(block.running);
    pause();
  }
}

[[gnu::noinline]] void resume(Fiber* fiber) {
  block.running = fiber;
  if (_setjmp(block.scheduler) != 0) return;
  if (std::exchange(block.running->is_started, true)) _longjmp(block.running->resume, 1);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {.ss_sp = block.running->stack.get(), .ss_size = kStackBytes};
  makecontext(&start, run_threads, 0);
  setcontext(&start);
}

void run_block() {
  block.next_thread = 0;
  block.whole.expected = block.size;
  for (unsigned first = 0; first < block.size; first += kWarp) {
    block.warps[first / kWarp].expected = std::min(kWarp, block.size - first);
  }
  while (block.whole.expected > 0) {
    if (block.ready.empty()) {
      if (block.next_thread == block.size) broken("the threads of a block wait for each other");
      if (block.idle.empty()) block.idle.push_back(new Fiber());
      block.ready.push_back(block.idle.back());
      block.idle.pop_back();
    }
    Fiber* const next = block.ready.front();
    block.ready.pop_front();
    resume(next);
  }
}

}  // namespace

void run_blocks(Index blocks, Index threads, unsigned shared_bytes,
                const std::function<void(Machine&)>& kernel) {
  std::vector<char> shared(shared_bytes, '\xFF');
  block.machine = {{}, {}, threads, blocks, shared.data(), [] { wait_at(block.whole); }, exchange};
  block.kernel = &kernel;
  block.size = threads.x * threads.y * threads.z;
  for (unsigned z = blocks.z; z-- > 0;) {
    for (unsigned y = blocks.y; y-- > 0;) {
      for (unsigned x = blocks.x; x-- > 0;) {
        block.machine.block = {x, y, z};
        run_block();
      }
    }
  }
}

}  // namespace emulator

#include "base/settings.h"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"

namespace moxie {
namespace {

std::atomic<int> chosen_threads{0};
std::atomic<bool> numpy_shapes_everywhere{false};
thread_local bool numpy_shapes_here = false;

int64_t usable_cores() {
  cpu_set_t affinity;
  int64_t cores = sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1;
  // The workers that mpiexec has started on one host share its cores.
  const char* local_workers = std::getenv("MPI_LOCALNRANKS");
  if (const int64_t count = local_workers ? parse_integer(local_workers).value_or(1) : 1;
      count > 1) {
    cores = std::clamp<int64_t>(sysconf(_SC_NPROCESSORS_ONLN) / count, 1, cores);
  }
  std::string quota;
  std::string period;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  const int64_t allowed = parse_integer(quota).value_or(0);
  const int64_t in_every = parse_integer(period).value_or(0);
  if (allowed > 0 && in_every > 0) cores = std::min(cores, ceil_div(allowed, in_every));
  return cores;
}

int default_thread_count() {
  for (const char* variable : {"MOXIE_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* text = std::getenv(variable);
    const int64_t count = text ? parse_integer(text).value_or(0) : 0;
    if (count > 0) return static_cast<int>(std::min<int64_t>(count, kMaxThreads));
  }
  return static_cast<int>(usable_cores());
}

}  // namespace

int thread_count() {
  int count = chosen_threads.load(std::memory_order_relaxed);
  if (count == 0) chosen_threads = count = default_thread_count();
  return count;
}

void set_thread_count(int count) {
  MOXIE_REQUIRE(count >= 1 && count <= kMaxThreads, "expected from 1 to {} threads, found {}",
                kMaxThreads, count);
  chosen_threads = count;
}

NumpyShapeMode numpy_shape_mode() {
  if (numpy_shapes_everywhere.load(std::memory_order_relaxed)) return NumpyShapeMode::kAllThreads;
  return numpy_shapes_here ? NumpyShapeMode::kThisThread : NumpyShapeMode::kOff;
}

NumpyShapeMode set_numpy_shape_mode(NumpyShapeMode mode) {
  const NumpyShapeMode previous = numpy_shape_mode();
  numpy_shapes_here = mode != NumpyShapeMode::kOff;
  if (mode != NumpyShapeMode::kThisThread) numpy_shapes_everywhere = numpy_shapes_here;
  return previous;
}

}  // namespace moxie

#include "kvstore/gpu_sums.h"

#include <cstdlib>
#include <map>
#include <set>

#include "backend/gpu_services.h"
#include "base/process.h"

namespace moxie::dist {
namespace {

struct Connection {
  std::unique_ptr<Communicator> communicator;
  std::vector<Array> under_way;  // kept, in case a failure drops them before the sum has ended

  void start(std::span<const Array> arrays) {
    std::vector<engine::Variable*> variables;
    for (const Array& array : arrays)
      variables.push_back(under_way.emplace_back(array).storage().get());
    engine::run_and_wait({.writes = variables}, [&] {
      std::vector<std::byte*> data;
      for (const Array& array : arrays) data.push_back(array.data());
      communicator->start_sum(data, arrays[0].type());
    });
  }

  void finish() {
    communicator->finish();
    under_way.clear();
  }
};

// Connecting takes about a second, so each group of GPUs stays connected.
struct Connections {
  std::mutex mutex;  // held while one is in use
  std::map<std::pair<Job*, std::vector<Accelerator*>>, Connection> all;
};

Peers peers_of(Job& job) {
  const auto broadcast = [&job](std::span<std::byte> id) {
    const auto bytes = std::make_shared<Bytes>(id.begin(), id.end());
    job.wait(job.meet({"the start of NCCL"}, [bytes](Group& group) { group.broadcast(*bytes); }));
    std::ranges::copy(*bytes, id.begin());
  };
  return {job.rank(), job.size(), broadcast};
}

// `job` is null for the GPUs of this process alone.
void with_connection(Job* job, const std::vector<Accelerator*>& gpus,
                     FunctionRef<void(Connection&)> use) {
  auto& connections = immortal<Connections>();
  const std::lock_guard lock(connections.mutex);
  Connection& known = connections.all[{job, gpus}];
  if (!known.communicator)
    known.communicator = gpu_services().connect(gpus, job ? peers_of(*job) : Peers{});
  use(known);
}

}  // namespace

bool is_reached_by_nccl(const Device& device) {
  const char* const setting = std::getenv("MOXIE_NCCL");
  return !device.is_host() && !(setting && std::string_view(setting) == "0");
}

Array sum_over_gpus(std::span<const Array> terms) {
  std::vector<Accelerator*> gpus;
  for (const Array& term : terms) {
    if (!is_reached_by_nccl(term.device()) || term.type() != terms[0].type()) return {};
    gpus.push_back(&accelerator_of(term.device()));
  }
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) return {};
  std::vector<Array> sums;
  for (const Array& term : terms) sums.push_back(term.clone(term.device()));
  with_connection(nullptr, gpus, [&](Connection& connection) {
    connection.start(sums);
    connection.finish();
  });
  return sums[0];
}

void start_sum(Job& job, const Array& numbers) {
  with_connection(&job, {&accelerator_of(numbers.device())},
                  [&](Connection& connection) { connection.start({&numbers, 1}); });
}

void finish_sums(Job& job, const Device& device) {
  with_connection(&job, {&accelerator_of(device)},
                  [](Connection& connection) { connection.finish(); });
}

}  // namespace moxie::dist

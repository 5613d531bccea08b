#include "kvstore/transport.h"

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/plugin.h"
#include "base/text.h"

namespace moxie::dist {
namespace {

// MPI's libraries take over signals, which belong to the host.
class KeepSignalHandlers {
 public:
  KeepSignalHandlers() {
    // Putting these back would be too late for the JVM and Julia, which fault on purpose.
    setenv("UCX_ERROR_SIGNALS", "", 0);
    setenv("UCX_DEBUG_SIGNO", "0", 0);
    for (int number = 1; number < kCount; ++number) sigaction(number, nullptr, &actions_[number]);
  }
  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  ~KeepSignalHandlers() {
    for (int number = 1; number < kCount; ++number) {
      struct sigaction now{};
      sigaction(number, nullptr, &now);
      if (now.sa_handler != actions_[number].sa_handler) {
        sigaction(number, &actions_[number], nullptr);
      }
    }
  }

 private:
  static constexpr int kCount = 32;
  std::array<struct sigaction, kCount> actions_{};
};

// Under a launcher that MPICH does not know, each process would train alone and say nothing.
void require_no_other_launcher() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "DMLC_NUM_WORKER"}) {
    const char* text = std::getenv(variable);
    MOXIE_REQUIRE(!text || parse_integer(text).value_or(1) <= 1,
                  "expected {} workers, as {} says, found only this one; start them with MPICH's "
                  "mpiexec, or with srun --mpi=pmi2",
                  text, variable);
  }
}

}  // namespace

Transport& open_transport() {
  const KeepSignalHandlers kept;
  auto& transport = *static_cast<Transport*>(open_plugin(
      "mpi",
      "distributed training needs libmoxie_mpi.so, which `make` builds, and MPICH 4 or later: "
      "install conda-forge's mpich, and put the folder of its libmpi.so.12 in LD_LIBRARY_PATH"));
  if (transport.size() == 1) require_no_other_launcher();
  return transport;
}

}  // namespace moxie::dist

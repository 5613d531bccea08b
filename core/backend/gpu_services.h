// What the CUDA plugin offers beside memory and the kernels of primitives.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/accelerator.h"
#include "base/dtype.h"

namespace moxie {

struct Grid {
  std::array<unsigned, 3> blocks{1, 1, 1};
  std::array<unsigned, 3> threads{1, 1, 1};
  unsigned shared_bytes = 0;
};

// A user's own CUDA source.
class UserModule {
 public:
  virtual ~UserModule() = default;
  // Queues a kernel. Throws unless it has parameters of just these sizes.
  virtual void launch(Accelerator& gpu, const std::string& name, const Grid& grid,
                      std::span<const std::span<const std::byte>> parameters) = 0;
};

// GPUs that sum their arrays without the host. Every process must start the same sums in the same
// order.
class Communicator {
 public:
  virtual ~Communicator() = default;
  // In place, with an address for each of this process's GPUs. It follows the work that they have
  // queued, and runs beside what they queue next, which must leave the data alone until `finish`.
  virtual void start_sum(std::span<std::byte* const> data, const TensorType& type) = 0;
  // Work that is queued from now on follows the sums.
  virtual void finish() = 0;
};

// The processes of a job. Each brings the same number of GPUs.
struct Peers {
  int rank = 0;
  int size = 1;
  std::function<void(std::span<std::byte>)> broadcast_from_first;
};

class GpuServices {
 public:
  virtual ~GpuServices() = default;
  // Throws the compiler's messages. `exports` names the kernels that are not extern "C".
  virtual std::shared_ptr<UserModule> compile(std::string source, std::vector<std::string> options,
                                              std::vector<std::string> exports) = 0;
  virtual std::unique_ptr<Communicator> connect(std::span<Accelerator* const> gpus,
                                                const Peers& peers) = 0;
};

}  // namespace moxie

// NCCL's sum of float32. A process's GPUs meet through events, and processes through files.
#include <nccl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "emulator.h"

using emulator::broken;

struct ncclComm {
  std::string id;
  int size;
  int rank;
  int device;
  int sums = 0;
};

namespace {

struct Part {
  ncclComm communicator;
  float* data;
  size_t count;
  CUstream stream;

  std::string file_of(int rank) const {
    return communicator.id + std::to_string(communicator.sums) + "-" + std::to_string(rank);
  }
};

thread_local std::vector<Part> group;

void order(CUstream earlier, CUstream later) {
  CUevent event = nullptr;
  cuEventCreate(&event, 0);
  cuEventRecord(event, earlier);
  cuStreamWaitEvent(later, event, 0);
  cuEventDestroy(event);
}

void sum(const std::vector<Part>& parts) {
  const Part& first = parts[0];
  const auto bytes = static_cast<std::streamsize>(first.count * sizeof(float));
  for (const Part& part : parts) {
    const std::string path = part.file_of(part.communicator.rank);
    std::ofstream(path + "~", std::ios::binary).write(reinterpret_cast<char*>(part.data), bytes);
    std::filesystem::rename(path + "~", path);
  }
  std::vector<float> total(first.count);
  std::vector<float> term(first.count);
  for (int rank = 0; rank < first.communicator.size; ++rank) {
    for (int waited = 0; !std::filesystem::exists(first.file_of(rank)); ++waited) {
      if (waited == 60'000) broken("a rank never joined a sum");
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    if (std::cmp_not_equal(std::filesystem::file_size(first.file_of(rank)), bytes))
      broken("ranks sum different counts");
    std::ifstream(first.file_of(rank), std::ios::binary)
        .read(reinterpret_cast<char*>(term.data()), bytes);
    for (size_t i = 0; i < total.size(); ++i) total[i] += term[i];
  }
  for (const Part& part : parts) std::memcpy(part.data, total.data(), bytes);
}

}  // namespace

EMULATED const char* ncclGetErrorString(ncclResult_t) { return "refused by the emulator"; }

EMULATED ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::string folder = std::filesystem::temp_directory_path() / "nccl-XXXXXX";
  if (!mkdtemp(folder.data())) return ncclSystemError;
  std::snprintf(id->internal, sizeof id->internal, "%s/", folder.c_str());
  return ncclSuccess;
}

EMULATED ncclResult_t ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank) {
  *made = new ncclComm{id.internal, size, rank, emulator::current_device()};
  return ncclSuccess;
}

EMULATED ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  delete communicator;
  return ncclSuccess;
}

EMULATED ncclResult_t ncclGroupStart() { return ncclSuccess; }

EMULATED ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                                    ncclRedOp_t operation, ncclComm_t communicator,
                                    CUstream stream) {
  if (from != to || type != ncclFloat32 || operation != ncclSum) return ncclInvalidUsage;
  if (communicator->device != emulator::device_of(stream)) return ncclInvalidArgument;
  auto* const data = reinterpret_cast<float*>(emulator::host_address(to, count * sizeof(float)));
  group.push_back({*communicator, data, count, stream});
  ++communicator->sums;
  return ncclSuccess;
}

EMULATED ncclResult_t ncclGroupEnd() {
  const std::vector<Part> parts = std::exchange(group, {});
  if (parts.empty()) return ncclSuccess;
  for (const Part& part : parts) order(part.stream, parts[0].stream);
  emulator::enqueue(parts[0].stream, [parts] { sum(parts); });
  for (const Part& part : parts) order(parts[0].stream, part.stream);
  return ncclSuccess;
}

#include <dlfcn.h>
#include <nccl.h>

#include "backend/cuda/gpu.h"
#include "backend/cuda/services.h"

namespace moxie::cuda {
namespace {

// Loaded on first use, so that one GPU needs no NCCL.
template <class Function>
Function* find(const char* name) {
  void* const library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  void* const function = library ? dlsym(library, name) : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  MOXIE_REQUIRE(function, "{}; install NCCL 2, or set MOXIE_NCCL=0 to sum through the host",
                dlerror());
  return reinterpret_cast<Function*>(function);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
#define MOXIE_NCCL_FUNCTION(name) \
  decltype(&nccl##name) name = find<decltype(nccl##name)>("nccl" #name)
// NOLINTEND(bugprone-macro-parentheses)

struct Nccl {
  MOXIE_NCCL_FUNCTION(GetErrorString);
  MOXIE_NCCL_FUNCTION(GetUniqueId);
  MOXIE_NCCL_FUNCTION(CommInitRank);
  MOXIE_NCCL_FUNCTION(CommAbort);
  MOXIE_NCCL_FUNCTION(GroupStart);
  MOXIE_NCCL_FUNCTION(GroupEnd);
  MOXIE_NCCL_FUNCTION(AllReduce);
};

const Nccl& nccl() {
  static const Nccl functions;
  return functions;
}

void check(ncclResult_t result) {
  MOXIE_REQUIRE(result == ncclSuccess, "NCCL failed: {}; NCCL_DEBUG=WARN says more",
                nccl().GetErrorString(result));
}

ncclDataType_t nccl_type(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
      return ncclFloat32;
    case DType::kFloat64:
      return ncclFloat64;
    case DType::kFloat16:
      return ncclFloat16;
    case DType::kBFloat16:
      return ncclBfloat16;
    case DType::kUInt8:
      return ncclUint8;
    case DType::kInt8:
      return ncclInt8;
    case DType::kInt32:
      return ncclInt32;
    case DType::kInt64:
      return ncclInt64;
    default:
      fail(ErrorKind::kType, "expected numbers to sum between GPUs, found {}", dtype);
  }
}

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(std::span<Accelerator* const> gpus, const Peers& peers) {
    ncclUniqueId id{};
    if (peers.rank == 0) check(nccl().GetUniqueId(&id));
    if (peers.size > 1) peers.broadcast_from_first(std::as_writable_bytes(std::span(&id, 1)));
    for (Accelerator* accelerator : gpus) {
      auto* const gpu = static_cast<Gpu*>(accelerator);
      const Gpu::Scope scope(*gpu);
      members_.push_back({gpu, make_stream()});
    }
    const auto count = static_cast<int>(gpus.size());
    std::vector<ncclComm_t> handles(count);
    in_group([&](int i) {
      return nccl().CommInitRank(&handles[i], peers.size * count, id, peers.rank * count + i);
    });
    for (int i = 0; i < count; ++i) members_[i].handle.reset(handles[i]);
  }

  void start_sum(std::span<std::byte* const> data, const TensorType& type) override {
    const ncclDataType_t element = nccl_type(type.dtype);
    for (const Member& member : members_)
      member.gpu->order(member.gpu->stream(), member.stream.get());
    in_group([&](int i) {
      return nccl().AllReduce(data[i], data[i], type.shape.count(), element, ncclSum,
                              members_[i].handle.get(), members_[i].stream.get());
    });
  }

  void finish() override {
    for (const Member& member : members_)
      member.gpu->order(member.stream.get(), member.gpu->stream());
  }

 private:
  struct Member {
    Gpu* gpu;
    Owned<CUstream> stream;
    // Unlike ncclCommDestroy, this does not wait for peers that may have died.
    std::unique_ptr<ncclComm, decltype(&ncclCommAbort)> handle{nullptr, nccl().CommAbort};
  };

  // One thread can act for several GPUs only within a group.
  void in_group(FunctionRef<ncclResult_t(int)> call) const {
    check(nccl().GroupStart());
    ncclResult_t result = ncclSuccess;
    for (size_t i = 0; i < members_.size() && result == ncclSuccess; ++i) {
      const Gpu::Scope scope(*members_[i].gpu);
      result = call(static_cast<int>(i));
    }
    const Gpu::Scope scope(*members_[0].gpu);
    const ncclResult_t ending = nccl().GroupEnd();
    check(result == ncclSuccess ? ending : result);
  }

  std::vector<Member> members_;
};

}  // namespace

std::unique_ptr<Communicator> Services::connect(std::span<Accelerator* const> gpus,
                                                const Peers& peers) {
  return std::make_unique<NcclCommunicator>(gpus, peers);
}

}  // namespace moxie::cuda

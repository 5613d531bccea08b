// The MPI plugin.
#include <mpi.h>

#include <array>
#include <list>

#include "base/error.h"
#include "base/plugin.h"
#include "kvstore/transport.h"

namespace moxie::dist {
namespace {

constexpr int kTag = 0;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail("MPI failed: {}", text.data());
}

bool has_finished(MPI_Request& request) {
  int is_finished = 0;
  check(MPI_Test(&request, &is_finished, MPI_STATUS_IGNORE));
  return is_finished != 0;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int is_in_use = 0;
    check(MPI_Initialized(&is_in_use));
    MOXIE_REQUIRE(!is_in_use, "expected to be the process's only user of MPI, found another");
    int threading = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading));
    for (const MPI_Comm group : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
      check(MPI_Comm_set_errhandler(group, MPI_ERRORS_RETURN));
    }
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    check(MPI_Comm_size(MPI_COMM_WORLD, &size_));
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void start_sum(std::span<std::byte> numbers, DType dtype) override {
    const MPI_Datatype type = dtype == DType::kFloat32   ? MPI_FLOAT
                              : dtype == DType::kFloat64 ? MPI_DOUBLE
                                                         : MPI_INT64_T;
    check(MPI_Iallreduce_c(MPI_IN_PLACE, numbers.data(), std::ssize(numbers) / size_of(dtype), type,
                           MPI_SUM, MPI_COMM_WORLD, &collective_));
  }

  void start_broadcast(std::span<std::byte> bytes) override {
    check(MPI_Ibcast_c(bytes.data(), std::ssize(bytes), MPI_BYTE, 0, MPI_COMM_WORLD, &collective_));
  }

  void start_gather(std::span<std::byte> parts) override {
    check(MPI_Iallgather_c(MPI_IN_PLACE, 0, MPI_BYTE, parts.data(), std::ssize(parts) / size_,
                           MPI_BYTE, MPI_COMM_WORLD, &collective_));
  }

  void start_transpose(std::span<const std::byte> parts, std::span<std::byte> received) override {
    const MPI_Count each = std::ssize(parts) / size_;
    check(MPI_Ialltoall_c(parts.data(), each, MPI_BYTE, received.data(), each, MPI_BYTE,
                          MPI_COMM_WORLD, &collective_));
  }

  bool is_done() override { return has_finished(collective_); }

  void send(Message message) override {
    auto& [request, bytes] = sending_.emplace_back(MPI_REQUEST_NULL, std::move(message.bytes));
    check(MPI_Isend_c(bytes.data(), std::ssize(bytes), MPI_BYTE, message.worker, kTag,
                      MPI_COMM_WORLD, &request));
  }

  std::optional<Message> receive() override {
    sending_.remove_if([](auto& sent) { return has_finished(sent.first); });
    int has_arrived = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &has_arrived, &status));
    if (!has_arrived) return std::nullopt;
    MPI_Count count = 0;
    check(MPI_Get_count_c(&status, MPI_BYTE, &count));
    Message message{status.MPI_SOURCE, Bytes(count)};
    check(MPI_Recv_c(message.bytes.data(), count, MPI_BYTE, message.worker, kTag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE));
    return message;
  }

  void close() override {
    for (auto& [request, bytes] : sending_) check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    check(MPI_Finalize());
  }

 private:
  int rank_ = 0;
  int size_ = 1;
  MPI_Request collective_ = MPI_REQUEST_NULL;
  std::list<std::pair<MPI_Request, Bytes>> sending_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace
}  // namespace moxie::dist

extern "C" [[gnu::visibility("default")]] moxie::PluginEntry moxie_plugin() {
  return {MOXIE_VERSION, []() -> void* {
            return static_cast<moxie::dist::Transport*>(new moxie::dist::MpiTransport());
          }};
}

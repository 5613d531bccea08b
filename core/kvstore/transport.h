// What carries bytes between the workers of a job. The MPI plugin implements it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/dtype.h"

namespace moxie::dist {

using Bytes = std::vector<std::byte>;

// Only the thread that opened it may use it, and it makes progress only during that thread's calls.
class Transport {
 public:
  struct Message {
    int worker;
    Bytes bytes;
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Every worker starts the same one of these, and no other until `is_done`. `parts` has one of
  // equal size for each worker.

  // The dtype is float32, float64 or int64.
  virtual void start_sum(std::span<std::byte> numbers, DType dtype) = 0;
  // From rank 0.
  virtual void start_broadcast(std::span<std::byte> bytes) = 0;
  // Each worker fills in its own part, and gets all the others.
  virtual void start_gather(std::span<std::byte> parts) = 0;
  // Each worker gets its part from every worker.
  virtual void start_transpose(std::span<const std::byte> parts, std::span<std::byte> received) = 0;
  virtual bool is_done() = 0;

  // Messages from one worker to another arrive in order.
  virtual void send(Message message) = 0;
  virtual std::optional<Message> receive() = 0;

  // Every worker calls this last, once all messages have been received.
  virtual void close() = 0;
};

// Loads the plugin and waits for the other workers. Call it once.
Transport& open_transport();

}  // namespace moxie::dist

#pragma once

#include "array/array.h"
#include "backend/backend.h"
#include "base/philox.h"
#include "ops/value.h"

namespace moxie {

struct HostCall;

// The tracer whose Values are arrays. It hands each primitive to the engine as soon as a body asks
// for it. Its Values stay valid after it is gone, for any other tracer of this kind.
class EagerTracer final : public Tracer {
 public:
  // Elements in storage. Unlike an Array's, they may lie in any order.
  struct Location {
    std::shared_ptr<Storage> storage;
    int64_t byte_offset = 0;
  };

  // The kernels that ran, while they are few and small.
  struct Transcript {
    struct Launch {
      KernelPtr kernel;
      std::vector<Location> operands;
      size_t input_count;
    };
    std::vector<Launch> launches;
    bool is_whole = true;  // none is missing, and the host has seen no element
  };

  EagerTracer(const Device& device, bool is_training, std::vector<Derivation>* tape = nullptr)
      : Tracer(is_training), device_(device), backend_(backend_for(device)), tape_(tape) {}

  static Value wrap(const Array& array);
  // As `wrap`, for an array that nobody else holds, which `release` then need not copy.
  Value adopt(const Array& array);
  // The value in an array, which may be one that was wrapped.
  Array peek(const Value& value);
  // The value in an array that shares its storage with nothing that was given or returned before.
  Array release(const Value& value);

  // From now on, gives the random numbers of a Program that ran the same bodies with this key.
  void replay(const RandomKey& key) { replayed_key_ = key; }
  void write_to(Transcript& transcript) { transcript_ = &transcript; }

  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override;
  RandomStream random_stream() override;
  Device device() const override { return device_; }
  std::vector<Derivation>* tape() override { return tape_; }

 private:
  Values call_host(const HostCall& call, std::span<const Value> inputs,
                   std::span<const TensorType> outputs);
  Location allocate(int64_t bytes);
  void launch(KernelPtr kernel, std::vector<Location> operands, size_t input_count);
  void give_up_transcript();
  Location convert(const Conversion& conversion, const Location& source);
  Value to_row_major(const Value& value, const TensorType& type);
  Value look(const prim::View& view, const Value& input, const TensorType& output);

  Device device_;
  const Backend& backend_;
  std::vector<Derivation>* tape_;
  Transcript* transcript_ = nullptr;
  std::optional<RandomKey> replayed_key_;
  int64_t replayed_streams_ = 0;
  std::vector<uint64_t> fresh_;  // the storages made here that nobody else has seen
};

}  // namespace moxie

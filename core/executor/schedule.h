// A Trace turned into kernel calls on buffers, with layouts chosen and conversions inserted.
#pragma once

#include <string>
#include <vector>

#include "backend/backend.h"
#include "graph/trace.h"
#include "ops/host_call.h"

namespace moxie {

// How often a buffer's contents change. A call's outputs change as often as its inputs do.
enum class Variability { kConstant, kWithWeights, kEveryRun };

struct Schedule {
  enum class Home { kFrame, kSlot, kPrepared, kRandomKey };

  // Each is written by one call, or comes from outside.
  struct Buffer {
    int64_t bytes = 0;
    Variability variability = Variability::kEveryRun;
    Home home = Home::kFrame;
    int index = 0;   // of its slot or recipe
    int maker = -1;  // the call that writes it
  };
  struct Operand {
    int buffer = -1;
    int64_t offset = 0;  // in bytes
  };
  // A host call, all of whose operands are in slots.
  struct Callback {
    struct View {
      int slot;  // -1 if the type is empty
      int64_t offset;
      TensorType type;
    };
    std::shared_ptr<const HostCall> call;
    std::vector<View> inputs;
    std::vector<View> outputs;
  };
  struct Call {
    KernelPtr kernel;  // null if this is a callback
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    std::vector<std::pair<int, int>> in_place;
    Phase phase = Phase::kForward;
    std::string label;
    double flops = 0;
    std::string key;  // says what is computed; empty for calls that vary with every run
    std::shared_ptr<const Callback> callback;
  };

  std::vector<Buffer> buffers;
  std::vector<Call> calls;
  // Further slots, after the trace's, for what callbacks are shown and what they write.
  std::vector<TensorType> host_slots;

  // Whether the call may write its output over the buffer, as far as its own reads go.
  static bool may_overwrite(const Call& call, int output, int buffer);
};

Schedule make_schedule(const Trace& trace, const Backend& backend);

}  // namespace moxie

// The tape: recorded calls, linked through the arrays that passed between them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "array/array.h"
#include "executor/executor.h"

namespace moxie::autograd {

// What the calling thread does with the operators that it runs.
struct Mode {
  bool is_recording = false;
  bool is_training = false;
};
Mode& mode();

class ModeScope {
 public:
  explicit ModeScope(Mode wanted) : previous_(std::exchange(mode(), wanted)) {}
  ModeScope(const ModeScope&) = delete;
  ~ModeScope() { mode() = previous_; }

 private:
  Mode previous_;
};

class Node;

// A place on the tape. It belongs to a handle, not to storage: a detached view has none.
struct Origin {
  std::shared_ptr<Node> node;
  size_t output = 0;

  // False for a constant, and for the result of a call whose backward pass has freed it.
  bool is_live() const;
};

struct Tracked {
  Array array;
  Origin origin;
};

struct BackwardOptions {
  bool retain_graph = false;
  bool create_graph = false;  // record the gradients, so that they can be differentiated in turn
  bool is_training = true;
};

// A recorded call.
class Call {
 public:
  virtual ~Call() = default;
  // Takes a gradient for each output, none where nothing arrived, and returns one for each input
  // that is needed. The results are the caller's to keep or overwrite, unless they have an origin.
  virtual std::vector<Tracked> backward(std::span<const Tracked> gradients,
                                        const std::vector<bool>& needed,
                                        const BackwardOptions& options) = 0;
  // Otherwise `backward` is given only dense gradients.
  virtual bool takes_sparse_gradients() const { return false; }
  // The same call on symbols. Throws unless it consists of operators.
  virtual Symbol express(const std::string& name, std::span<const Symbol> operands) const;

  std::vector<Origin> inputs;
  size_t output_count = 0;
};

// An array that was marked as a variable.
struct Leaf {
  Array gradient;
  GradientRequest request = GradientRequest::kNone;
  std::atomic<bool> has_fresh_gradient{false};
};

class Node {
 public:
  explicit Node(std::shared_ptr<Call> call);
  explicit Node(std::unique_ptr<Leaf> leaf);
  // Not recursive, so that a long tape cannot overflow the stack.
  ~Node();

  // Later nodes have higher numbers.
  uint64_t number() const { return number_; }
  Leaf* leaf() const { return leaf_.get(); }
  // Null for a leaf, and after `release`.
  std::shared_ptr<Call> call() const;
  void release();

 private:
  uint64_t number_;
  std::unique_ptr<Leaf> leaf_;
  mutable std::mutex mutex_;
  std::shared_ptr<Call> call_;
};

Origin mark_variable(const Array& array, const Array& gradient, GradientRequest request);

// Whether a call on these arrays belongs on the tape. Throws if this thread is recording and one of
// the destinations is on the tape already.
bool should_record(std::span<const Tracked> inputs, std::span<const Tracked> destinations = {});

// Puts the call on the tape, as the origin of its outputs.
void record(std::shared_ptr<Call> call, std::span<const Tracked> inputs,
            std::span<Tracked> outputs);

// The calls that led to a place on the tape. Their other inputs are variables var0, var1, ...
Symbol symbol_of(const Origin& head);

void make_dense(std::span<Tracked> tracked);
std::vector<Array> arrays_in(std::span<const Tracked> tracked);
std::vector<Tracked> untracked(std::span<const Array> arrays);

}  // namespace moxie::autograd

// A computation as a flat list of primitives on complete shapes: what passes work on.
#pragma once

#include <string>
#include <vector>

#include "ops/shortcut.h"

namespace moxie {

// A Program has an entry point for each phase. Most have only the first.
enum class Phase { kForward, kBackward };

// Values are numbered; each is made once, by a step, or is the initial content of a slot.
struct Trace {
  // An array that the caller supplies.
  struct Slot {
    int value;
    bool is_stable;  // expected to change rarely, so what depends on it alone is worth keeping
  };
  struct Step {
    PrimitivePtr primitive;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::string label;  // the node that it came from
  };
  // Takes effect as if at the end of its phase.
  struct Write {
    int slot;
    int value;
    Phase phase;
  };

  std::vector<TensorType> types;
  std::vector<Slot> slots;
  std::vector<Step> steps;  // every value is made before it is used
  std::vector<Write> writes;
  int random_key = -1;  // the value that each run gets afresh, if there is one
  int64_t random_streams = 0;
  DType precision = DType::kFloat32;  // in which products of float32, and activations, may be kept

  // For each value, how many steps and writes use it.
  std::vector<int> use_counts() const;
};

// The tracer that builds a Trace.
class Recorder final : public CompilingTracer {
 public:
  using CompilingTracer::CompilingTracer;

  // Slots are numbered in the order that they are added.
  Value add_slot(const TensorType& type, bool is_stable = false);
  void write(int slot, const Value& value, Phase phase);
  // Names the steps that follow.
  void set_label(std::string label) { label_ = std::move(label); }
  const std::string& label_of(const Value& value) const;
  // What computed the value, or the one that it is a view of; null for a slot.
  const Primitive* origin_of(const Value& value) const;
  // Whether the value depends on nothing but stable slots.
  static bool is_stable(const Value& value);

  // Derivations are collected between these two calls.
  void start_tape() { is_taping_ = true; }
  std::vector<Derivation> take_tape();

  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override;
  RandomStream random_stream() override;
  std::vector<Derivation>* tape() override { return is_taping_ ? &tape_ : nullptr; }

  Trace finish() && {
    trace_.precision = precision();
    return std::move(trace_);
  }

 private:
  Value add_value(const TensorType& type, bool is_stable, int step);

  Trace trace_;
  std::vector<const Primitive*> origins_;  // of each value
  std::string label_;
  Value random_key_;
  bool is_taping_ = false;
  std::vector<Derivation> tape_;
};

}  // namespace moxie

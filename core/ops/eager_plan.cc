#include "ops/eager_plan.h"

#include "base/process.h"
#include "base/settings.h"
#include "ops/registry.h"

namespace moxie {
namespace {

// Inputs, results and temporaries together; and the operands of one kernel.
constexpr size_t kMostOperands = 16;

bool have_types(std::span<const Array> arrays, const std::vector<TensorType>& types) {
  return std::ranges::equal(arrays, types, {}, &Array::type);
}

std::vector<TensorType> types_of(std::span<const Array> arrays) {
  std::vector<TensorType> types;
  for (const Array& array : arrays) types.push_back(array.type());
  return types;
}

}  // namespace

class EagerPlan {
 public:
  // Bases are the inputs, the results and the work space, in that order.
  struct Operand {
    size_t base;
    int64_t offset;
  };
  struct Launch {
    KernelPtr kernel;
    std::vector<Operand> operands;
    size_t input_count;
  };

  void run(std::span<const Array> inputs, std::span<const Array> results) const {
    const Device& device = inputs[0].device();
    alignas(kBufferAlignment) std::byte small[4096];
    const bool is_small = device == Device{} && space_bytes <= std::ssize(small);
    const Buffer large = is_small || space_bytes == 0 ? Buffer() : Buffer(device, space_bytes);
    std::byte* const space = is_small ? small : large.data();
    std::byte* bases[kMostOperands + 1];
    std::byte** base = bases;
    for (const Array& input : inputs) *base++ = input.data();
    for (const Array& result : results) *base++ = result.data();
    *base = space;
    for (const Launch& launch : launches) {
      std::byte* pointers[kMostOperands];
      std::byte** pointer = pointers;
      for (const Operand& operand : launch.operands)
        *pointer++ = bases[operand.base] + operand.offset;
      launch.kernel->run({pointers, pointers + launch.input_count, space});
    }
  }

  const Operator* op;
  AttributeMap attributes;
  int64_t modes;
  Device device;
  std::vector<TensorType> input_types;
  std::vector<TensorType> destination_types;

  std::vector<TensorType> result_types;
  std::vector<Launch> launches;
  int64_t space_bytes = 0;  // scratch space, and then the temporaries
};

namespace {

// Each call has one place, which it takes from whatever was there.
struct PlanTable {
  struct Entry {
    uint64_t hash = 0;
    std::shared_ptr<const EagerPlan> plan;
  };

  Entry& entry(uint64_t hash) { return entries[(hash >> 32) % entries.size()]; }

  ProcessMutex mutex;
  std::array<Entry, 1021> entries;
};

}  // namespace

PlanLookup::PlanLookup(const Operation& operation, std::span<const Array> inputs,
                       std::span<const Array> destinations, bool is_training)
    : operation_(operation),
      inputs_(inputs),
      destinations_(destinations),
      modes_(4 * int64_t{thread_count()} + (numpy_shapes() ? 2 : 0) + (is_training ? 1 : 0)) {
  const Operator& op = operation.op();
  if (inputs.empty() || inputs[0].is_none() || op.reads_elements() || op.reads_destinations())
    return;
  const auto mix = [this](uint64_t value) { hash_ = (hash_ + value + 1) * 0x9E3779B97F4A7C15; };
  mix(reinterpret_cast<uintptr_t>(&op));
  mix(modes_);
  for (const auto& [key, value] : operation.attributes()) mix(std::hash<std::string>()(value));
  for (const auto arrays : {inputs, destinations}) {
    for (const Array& array : arrays) {
      mix(static_cast<uint64_t>(array.dtype()));
      for (const int64_t extent : array.shape()) mix(extent);
    }
  }
  auto& table = immortal<PlanTable>();
  const std::lock_guard lock(table.mutex);
  PlanTable::Entry& entry = table.entry(hash_);
  is_repeated_ = std::exchange(entry.hash, hash_) == hash_;
  const EagerPlan* const plan = entry.plan.get();
  if (plan && plan->op == &op && plan->modes == modes_ && have_types(inputs, plan->input_types) &&
      have_types(destinations, plan->destination_types) && plan->device == inputs[0].device() &&
      plan->attributes == operation.attributes()) {
    plan_ = entry.plan;
  }
}

std::vector<Array> PlanLookup::replay() const {
  std::vector<Array> results;
  if (!plan_) return results;
  engine::Variable* variables[kMostOperands];
  size_t count = 0;
  for (const Array& input : inputs_) {
    if (!input.device().shares_memory_with(plan_->device)) return results;
    variables[count++] = input.storage().get();
  }
  for (const TensorType& type : plan_->result_types) {
    variables[count++] = results.emplace_back(type, plan_->device).storage().get();
  }
  const std::span all(variables, count);
  if (!engine::try_run({all.first(inputs_.size()), all.subspan(inputs_.size())},
                       [&] { plan_->run(inputs_, results); })) {
    results.clear();
  }
  return results;
}

void PlanLookup::keep(const EagerTracer::Transcript& transcript,
                      std::span<const Array> results) const {
  if (!transcript.is_whole || inputs_.size() + results.size() > kMostOperands) return;
  auto plan = std::make_shared<EagerPlan>(EagerPlan{&operation_.op(), operation_.attributes(),
                                                    modes_, inputs_[0].device(), types_of(inputs_),
                                                    types_of(destinations_), types_of(results)});
  for (const auto& launch : transcript.launches) {
    plan->space_bytes = std::max(plan->space_bytes, launch.kernel->scratch_bytes());
  }

  std::map<const Storage*, EagerPlan::Operand> places;
  for (const auto arrays : {inputs_, results}) {
    for (const Array& array : arrays) {
      // Of two inputs in one storage, there is no telling which one a kernel was meant to read.
      const EagerPlan::Operand place{places.size(), -array.byte_offset()};
      if (!places.emplace(array.storage().get(), place).second) return;
    }
  }
  const size_t space = places.size();
  size_t results_made = 0;
  for (const auto& [kernel, locations, input_count] : transcript.launches) {
    if (locations.size() > kMostOperands) return;
    std::vector<EagerPlan::Operand> operands;
    for (const auto& [storage, offset] : locations) {
      const bool is_written = operands.size() >= input_count;
      if (places.contains(storage.get())) {
        results_made += is_written ? 1 : 0;
      } else if (is_written) {
        const int64_t start = round_up(plan->space_bytes, kBufferAlignment);
        places[storage.get()] = {space, start};
        plan->space_bytes = start + storage->size();
      } else {
        return;  // such as a random key
      }
      const EagerPlan::Operand& place = places[storage.get()];
      operands.push_back({place.base, place.offset + offset});
    }
    plan->launches.push_back({kernel, std::move(operands), input_count});
  }
  if (results_made != results.size()) return;

  std::shared_ptr<const EagerPlan> other = std::move(plan);
  auto& table = immortal<PlanTable>();
  const std::lock_guard lock(table.mutex);
  table.entry(hash_).plan.swap(other);
}

}  // namespace moxie

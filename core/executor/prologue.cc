#include "executor/prologue.h"

#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/process.h"

namespace moxie {
namespace {

using Home = Schedule::Home;

constexpr int64_t kLargeWeightBytes = 1 << 20;

struct SharedResults {
  ProcessMutex mutex;
  std::unordered_map<std::string, std::weak_ptr<Prepared>> by_key;
};

// The calls that a buffer depends on, in order.
std::set<int> calls_behind(const Schedule& schedule, int buffer) {
  std::set<int> calls;
  for (std::vector<int> open = {buffer}; !open.empty();) {
    const int maker = schedule.buffers[open.back()].maker;
    open.pop_back();
    if (maker < 0 || !calls.insert(maker).second) continue;
    for (const auto& input : schedule.calls[maker].inputs) open.push_back(input.buffer);
  }
  return calls;
}

Recipe make_recipe(const Schedule& whole, int result) {
  Schedule part;
  std::string key;
  std::vector<int> slots;
  std::map<int, int> renumbered;
  const auto adopt = [&](Schedule::Operand& operand) {
    const auto [entry, is_new] = renumbered.try_emplace(operand.buffer, part.buffers.size());
    if (is_new) {
      Schedule::Buffer& buffer = part.buffers.emplace_back(whole.buffers[operand.buffer]);
      buffer.home = buffer.maker < 0 ? Home::kSlot : Home::kFrame;
      if (buffer.maker < 0) slots.push_back(std::exchange(buffer.index, slots.size()));
    }
    operand.buffer = entry->second;
    key += fmt::format(" {}+{}", operand.buffer, operand.offset);
  };
  for (const int number : calls_behind(whole, result)) {
    Schedule::Call& call = part.calls.emplace_back(whole.calls[number]);
    call.phase = Phase::kForward;
    key += "\n" + call.key;
    std::ranges::for_each(call.inputs, adopt);
    std::ranges::for_each(call.outputs, adopt);
  }
  const auto slot_count = static_cast<int>(slots.size());
  Schedule::Buffer& made = part.buffers[renumbered[result]];
  made.home = Home::kSlot;
  made.index = slot_count;
  const int64_t bytes = made.bytes;
  key += fmt::format("\ngives {}", renumbered[result]);
  return {std::move(key), std::move(slots), bytes, Routine(std::move(part), slot_count + 1)};
}

}  // namespace

std::vector<Recipe> extract_prologue(Schedule& schedule) {
  std::vector<Recipe> recipes;
  std::vector<bool> is_needed(schedule.buffers.size());
  const auto is_wanted = [&](const Schedule::Operand& output) {
    return is_needed[output.buffer] || schedule.buffers[output.buffer].home == Home::kSlot;
  };
  std::vector<Schedule::Call> kept;
  for (const Schedule::Call& call : std::views::reverse(schedule.calls)) {
    if (!call.callback && std::ranges::none_of(call.outputs, is_wanted)) continue;
    kept.push_back(call);
    for (const auto& [input, offset] : call.inputs) {
      Schedule::Buffer& buffer = schedule.buffers[input];
      if (buffer.home != Home::kFrame) continue;
      if (buffer.variability == Variability::kWithWeights) {
        recipes.push_back(make_recipe(schedule, input));
        buffer.home = Home::kPrepared;
        buffer.index = static_cast<int>(recipes.size()) - 1;
      } else {
        is_needed[input] = true;
      }
    }
  }
  std::ranges::reverse(kept);
  schedule.calls = std::move(kept);
  return recipes;
}

std::shared_ptr<Prepared> Prepared::shared(const Recipe& recipe, std::span<const Array> slots) {
  std::string key = recipe.key;
  for (const int slot : recipe.slots) {
    key += fmt::format("\nof {}+{}", slots[slot].storage()->id(), slots[slot].byte_offset());
  }
  auto created = std::make_shared<Prepared>();
  auto& results = immortal<SharedResults>();
  const std::lock_guard lock(results.mutex);
  std::weak_ptr<Prepared>& entry = results.by_key[key];
  if (auto known = entry.lock()) return known;
  created->key_ = std::move(key);
  entry = created;
  return created;
}

Prepared::~Prepared() {
  if (key_.empty()) return;
  auto& results = immortal<SharedResults>();
  const std::lock_guard lock(results.mutex);
  const auto entry = results.by_key.find(key_);
  if (entry != results.by_key.end() && entry->second.expired()) results.by_key.erase(entry);
}

std::byte* Prepared::refresh(const Recipe& recipe, std::span<const Array> slots) {
  const std::lock_guard lock(mutex_);
  const auto version_of = [&](int slot) { return slots[slot].storage()->version(); };
  const bool is_shared = !key_.empty();
  if (is_shared && std::ranges::equal(versions_, recipe.slots, {}, {}, version_of)) {
    return buffer_.data();
  }
  const Device& device = slots[recipe.slots[0]].device();
  if (!buffer_.data()) {
    // While a model loads, what the pool holds is mostly the work space of the weights before.
    if (is_shared && device.is_host() && recipe.bytes >= kLargeWeightBytes)
      release_cached_memory(device);
    buffer_ = Buffer(device, recipe.bytes);
  }
  const Buffer frame(device, recipe.routine.frame_bytes());
  std::vector<std::byte*> bases(Routine::kFirstSlotBase);
  bases[Routine::kFrameBase] = frame.data();
  for (const int slot : recipe.slots) bases.push_back(slots[slot].data());
  bases.push_back(buffer_.data());
  std::vector<std::byte*> operands(recipe.routine.max_operands());
  versions_.clear();
  recipe.routine.run(device, Phase::kForward, 0, bases, operands);
  for (const int slot : recipe.slots) versions_.push_back(version_of(slot));
  return buffer_.data();
}

}  // namespace moxie

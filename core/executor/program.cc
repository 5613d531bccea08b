#include "executor/program.h"

#include <set>

#include "base/accelerator.h"
#include "base/error.h"
#include "base/random.h"
#include "graph/passes/passes.h"

namespace moxie {

Program::Program(Trace trace, const Device& device)
    : device_(device), random_streams_(trace.random_streams) {
  for (const Trace::Step& step : trace.steps) {
    const auto* call = step.primitive->as<HostCall>();
    if (call) host_sites_.emplace(call->site.get(), host_sites_.size());
    calls_host_ = calls_host_ || call;
  }
  optimize(trace);
  Schedule schedule = make_schedule(trace, backend_for(device));
  recipes_ = extract_prologue(schedule);

  for (const Phase phase : {Phase::kForward, Phase::kBackward}) {
    std::set<int> read;
    std::set<int> written;
    const auto note = [&](const std::vector<Schedule::Operand>& operands, bool are_inputs) {
      for (const auto& operand : operands) {
        const Schedule::Buffer& buffer = schedule.buffers[operand.buffer];
        if (buffer.home == Schedule::Home::kPrepared) {
          read.insert(recipes_[buffer.index].slots.begin(), recipes_[buffer.index].slots.end());
        } else if (buffer.home == Schedule::Home::kSlot) {
          // Reading back a result of the same phase does not inherit an old failure.
          if (!are_inputs || !written.contains(buffer.index)) {
            (are_inputs ? read : written).insert(buffer.index);
          }
        }
      }
    };
    for (const Schedule::Call& call : schedule.calls) {
      if (call.phase != phase) continue;
      note(call.inputs, true);
      note(call.outputs, false);
    }
    // The prologue runs with the forward phase, whichever phase reads its results.
    if (phase == Phase::kForward) {
      for (const Recipe& recipe : recipes_) read.insert(recipe.slots.begin(), recipe.slots.end());
    }
    uses_[static_cast<int>(phase)] = {{read.begin(), read.end()}, {written.begin(), written.end()}};
  }
  host_slots_ = schedule.host_slots;
  routine_.emplace(std::move(schedule), trace.slots.size() + host_slots_.size());
}

bool Program::reads(int slot, Phase phase) const {
  return std::ranges::binary_search(uses_[static_cast<int>(phase)].read, slot);
}

RandomKey Program::draw_random_key() const {
  return random_streams_ > 0 ? reserve_random_streams(device_, random_streams_) : RandomKey{};
}

std::string Program::describe() const {
  int64_t prepared_bytes = 0;
  for (const Recipe& recipe : recipes_) prepared_bytes += recipe.bytes;
  // MXNet's Module reads the second word of the last line but one.
  return fmt::format(
      "{}Total {} MB allocated\n"
      "{} bytes of activations and scratch space, {} bytes of prepared weights\n",
      routine_->describe(), (routine_->frame_bytes() + prepared_bytes) >> 20,
      routine_->frame_bytes(), prepared_bytes);
}

Frame::Frame(std::shared_ptr<const Program> program, std::vector<Array> slots, HostSites& sites)
    : program_(std::move(program)),
      slots_(std::move(slots)),
      sites_(sites),
      unshared_(program_->recipes_.size()),
      operands_(program_->routine_->max_operands()) {
  for (const Array& array : slots_) {
    if (!array.is_none()) require_reachable(array.device(), program_->device_);
  }
  for (const TensorType& type : program_->host_slots_) {
    slots_.push_back(Array::zeros(type, program_->device_));
  }
  bases_.resize(Routine::kFirstSlotBase + slots_.size() + program_->recipes_.size());
  for (const Recipe& recipe : program_->recipes_)
    prepared_.push_back(Prepared::shared(recipe, slots_));
  for (size_t phase = 0; phase < variables_.size(); ++phase) {
    auto& [reads, writes] = variables_[phase];
    for (const int slot : program_->uses_[phase].read)
      reads.push_back(slots_[slot].storage().get());
    for (const int slot : program_->uses_[phase].written)
      writes.push_back(slots_[slot].storage().get());
    writes.push_back(this);
  }
  // So that a backward pass is skipped if its forward pass failed.
  variables_[static_cast<int>(Phase::kBackward)].reads.push_back(this);
}

template <class Start>
void Frame::submit(Phase phase, bool keep_memory, const Start& start) {
  const auto& [reads, writes] = variables_[static_cast<int>(phase)];
  const auto run_stage = [this, phase, keep_memory, start](size_t stage) {
    if (stage == 0) start();
    execute(phase, stage);
    if (!keep_memory && !program_->routine_->callback_after(phase, stage)) memory_ = {};
  };
  if (!program_->calls_host_) {
    return engine::run({reads, writes}, [owner = shared_from_this(), run_stage] { run_stage(0); });
  }
  // No work is ever left queued, so the host's objects are also released on one of its threads.
  try {
    for (size_t stage = 0;; ++stage) {
      engine::run_and_wait({reads, writes}, [&] { run_stage(stage); });
      const Schedule::Callback* callback = program_->routine_->callback_after(phase, stage);
      if (!callback) break;
      call_host(*callback);
    }
  } catch (...) {
    memory_ = {};
    throw;
  }
}

void Frame::call_host(const Schedule::Callback& callback) {
  const auto arrays_of = [this](const std::vector<Schedule::Callback::View>& views) {
    std::vector<Array> arrays;
    for (const auto& [slot, offset, type] : views) {
      arrays.push_back(
          slot < 0 ? Array(type, program_->device_)
                   : Array(slots_[slot].storage(), slots_[slot].byte_offset() + offset, type));
    }
    return arrays;
  };
  const HostCall& call = *callback.call;
  call.run(sites_[program_->host_sites_.at(call.site.get())], program_->device_,
           arrays_of(callback.inputs), arrays_of(callback.outputs));
}

void Frame::forward(RandomKey key, bool keep_activations) {
  submit(Phase::kForward, keep_activations, [this, key] {
    // The key follows the activations, so that a replay reads the one of its own run.
    const Device& device = program_->device_;
    const int64_t key_offset = round_up(program_->routine_->frame_bytes(), kBufferAlignment);
    if (!memory_.data()) memory_ = Buffer(device, key_offset + sizeof key);
    bases_[Routine::kFrameBase] = memory_.data();
    bases_[Routine::kRandomKeyBase] = memory_.data() + key_offset;
    if (program_->random_streams_ > 0) {
      copy_bytes(memory_.data() + key_offset, device, reinterpret_cast<const std::byte*>(&key), {},
                 sizeof key);
    }
    for (size_t i = 0; i < prepared_.size(); ++i) {
      const Recipe& recipe = program_->recipes_[i];
      const auto has_escaped = [this](int slot) { return slots_[slot].storage()->has_escaped(); };
      if (!unshared_[i] && std::ranges::any_of(recipe.slots, has_escaped)) {
        unshared_[i] = std::make_unique<Prepared>();
      }
      Prepared& prepared = unshared_[i] ? *unshared_[i] : *prepared_[i];
      bases_[Routine::kFirstSlotBase + slots_.size() + i] = prepared.refresh(recipe, slots_);
    }
  });
}

void Frame::backward() {
  submit(Phase::kBackward, false, [this] {
    MOXIE_REQUIRE(memory_.data(), "the backward pass cannot run, because its forward pass failed");
  });
}

void Frame::execute(Phase phase, size_t stage) {
  const Program::SlotUse& use = program_->uses_[static_cast<int>(phase)];
  for (const auto* list : {&use.read, &use.written}) {
    for (const int slot : *list) bases_[Routine::kFirstSlotBase + slot] = slots_[slot].data();
  }
  program_->routine_->run(program_->device_, phase, stage, bases_, operands_);
}

}  // namespace moxie

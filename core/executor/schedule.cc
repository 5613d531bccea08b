#include "executor/schedule.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/text.h"

namespace moxie {
namespace {

using Home = Schedule::Home;
using Operand = Schedule::Operand;

// Such as a recurrent layer's weights, which are converted once for all of its steps.
constexpr int kUsesThatRepayConverting = 4;

// A step runs in the first phase that needs it.
std::vector<Phase> assign_phases(const Trace& trace) {
  std::vector<bool> is_early(trace.types.size());
  for (const Trace::Write& write : trace.writes) {
    if (write.phase == Phase::kForward) is_early[write.value] = true;
  }
  std::vector<Phase> phases(trace.steps.size(), Phase::kBackward);
  for (size_t i = trace.steps.size(); i-- > 0;) {
    const Trace::Step& step = trace.steps[i];
    const auto is_needed = [&](int value) { return bool{is_early[value]}; };
    if (std::ranges::none_of(step.outputs, is_needed) && !must_run(*step.primitive)) continue;
    phases[i] = Phase::kForward;
    for (const int input : step.inputs) is_early[input] = true;
  }
  return phases;
}

class Scheduler {
 public:
  Scheduler(const Trace& trace, const Backend& backend)
      : trace_(trace),
        backend_(backend),
        uses_(trace.use_counts()),
        places_(trace.types.size()),
        is_written_(trace.types.size()) {
    // So buffer i is the initial content of slot i.
    for (const auto& [value, is_stable] : trace.slots) {
      const auto variability = is_stable ? Variability::kWithWeights : Variability::kEveryRun;
      add_source(value, {0, variability, Home::kSlot, static_cast<int>(schedule_.buffers.size())});
    }
    if (trace.random_key >= 0) {
      add_source(trace.random_key, {0, Variability::kEveryRun, Home::kRandomKey});
    }
    for (const Trace::Write& write : trace.writes) is_written_[write.value] = true;
    last_reader_.assign(trace.slots.size(), -1);
  }

  Schedule run() && {
    const std::vector<Phase> phases = assign_phases(trace_);
    for (const Phase phase : {Phase::kForward, Phase::kBackward}) {
      phase_ = phase;
      for (size_t i = 0; i < phases.size(); ++i) {
        if (phases[i] != phase) continue;
        label_ = trace_.steps[i].label;
        in_context([&] { return "node " + quoted(label_); }, [&] { add_step(trace_.steps[i]); });
      }
      add_writes();
    }
    return std::move(schedule_);
  }

 private:
  struct Place {
    Layout layout;
    Operand operand;
  };

  int add_buffer(const Schedule::Buffer& buffer) {
    schedule_.buffers.push_back(buffer);
    return static_cast<int>(schedule_.buffers.size()) - 1;
  }

  void add_source(int value, const Schedule::Buffer& buffer) {
    places_[value] = {Layout::row_major(trace_.types[value]), {add_buffer(buffer)}};
  }

  // Gives the call an output buffer of each size. `describe` says what the call computes.
  const Schedule::Call& add_call(Schedule::Call call, std::span<const int64_t> output_bytes,
                                 FunctionRef<std::string()> describe) {
    const auto number = static_cast<int>(schedule_.calls.size());
    Variability variability = call.callback ? Variability::kEveryRun : Variability::kConstant;
    for (const Operand& input : call.inputs) {
      variability = std::max(variability, schedule_.buffers[input.buffer].variability);
      if (input.buffer < std::ssize(last_reader_)) last_reader_[input.buffer] = number;
    }
    for (const int64_t bytes : output_bytes) {
      call.outputs.push_back({add_buffer({bytes, variability, Home::kFrame, 0, number})});
    }
    if (variability != Variability::kEveryRun) call.key = describe();
    call.phase = phase_;
    call.label = label_;
    return schedule_.calls.emplace_back(std::move(call));
  }

  Operand convert(const Conversion& conversion, const Layout& from, const Operand& source) {
    return add_call({conversion.kernel, {source}}, {{conversion.bytes}},
                    [&] { return fmt::format("{} to {}", from, conversion.format); })
        .outputs[0];
  }

  Place copy(const Place& source, const Layout& layout) {
    return {layout,
            convert(backend_.conversion(source.layout, layout), source.layout, source.operand)};
  }

  Place copy_to_row_major(const Place& source) {
    return copy(source, Layout::row_major(source.layout));
  }

  void add_view(const prim::View& view, int input, int output) {
    const TensorType& type = trace_.types[output];
    Place place = places_[input];
    auto seen = view.of(place.layout, type.shape);
    if (!seen) {
      place = copy_to_row_major(place);
      seen = view.of(place.layout, type.shape);
    }
    place.operand.offset += seen->offset * size_of(type.dtype);
    places_[output] = {seen->layout, place.operand};
  }

  // Converts a value for a kernel, unless an earlier kernel had it converted in the same way.
  Operand prepare_input(const KernelPlan& plan, int position, int value) {
    const Place& given = places_[value];
    Operand operand = given.operand;
    for (const Conversion& conversion : backend_.conversions(plan, position, given.layout)) {
      Operand& known = converted_[{value, conversion.format}];
      if (known.buffer < 0) known = convert(conversion, given.layout, operand);
      operand = known;
    }
    return operand;
  }

  void make_host_slot(int buffer, const TensorType& type) {
    schedule_.buffers[buffer].home = Home::kSlot;
    schedule_.buffers[buffer].index = trace_.slots.size() + schedule_.host_slots.size();
    schedule_.host_slots.push_back(type);
  }

  // Where the host can see the value: row-major, in a slot.
  Operand expose(int value) {
    Operand& known = converted_[{value, "host"}];
    if (known.buffer >= 0) return known;
    Place place = places_[value];
    if (schedule_.buffers[place.operand.buffer].home != Home::kSlot ||
        !place.layout.is_row_major()) {
      if (!is_movable(place)) place = copy_to_row_major(place);
      make_host_slot(place.operand.buffer, place.layout);
    }
    return known = place.operand;
  }

  void add_callback(const Trace::Step& step) {
    const auto callback = std::make_shared<Schedule::Callback>();
    callback->call = std::static_pointer_cast<const HostCall>(step.primitive);
    const auto view = [this](const Operand& operand, const TensorType& type) {
      return Schedule::Callback::View{schedule_.buffers[operand.buffer].index, operand.offset,
                                      type};
    };
    Schedule::Call call{.callback = callback};
    for (const int input : step.inputs) {
      const TensorType& type = trace_.types[input];
      callback->inputs.push_back({-1, 0, type});
      if (type.shape.contains(0)) continue;
      callback->inputs.back() = view(call.inputs.emplace_back(expose(input)), type);
    }
    std::vector<int64_t> bytes;
    for (const int output : step.outputs) bytes.push_back(trace_.types[output].bytes());
    const std::vector<Operand> outputs =
        add_call(std::move(call), bytes, [] { return ""; }).outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorType& type = trace_.types[step.outputs[i]];
      make_host_slot(outputs[i].buffer, type);
      callback->outputs.push_back(view(outputs[i], type));
      places_[step.outputs[i]] = {Layout::row_major(type), outputs[i]};
    }
  }

  void add_step(const Trace::Step& step) {
    if (step.primitive->as<HostCall>()) return add_callback(step);
    if (const auto* view = step.primitive->as<prim::View>()) {
      return add_view(*view, step.inputs[0], step.outputs[0]);
    }
    if (trace_.types[step.outputs[0]].shape.contains(0)) return;

    KernelPlan plan;
    std::vector<TensorType> input_types;
    std::vector<TensorType> output_types;
    for (const int input : step.inputs) {
      const Place& place = places_[input];
      input_types.push_back(place.layout);
      plan.inputs.push_back(place.layout);
      plan.is_stable.push_back(uses_[input] >= kUsesThatRepayConverting ||
                               schedule_.buffers[place.operand.buffer].variability ==
                                   Variability::kWithWeights);
    }
    for (const int output : step.outputs) {
      output_types.push_back(trace_.types[output]);
      plan.outputs.push_back(Layout::row_major(trace_.types[output]));
      plan.prefer_row_major = plan.prefer_row_major || is_written_[output];
    }
    backend_.plan(*step.primitive, plan);

    Schedule::Call call{plan.kernel, {}, {}, plan.in_place};
    call.flops = step.primitive->flops(input_types, output_types);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      call.inputs.push_back(prepare_input(plan, i, step.inputs[i]));
    }
    std::vector<int64_t> bytes;
    for (const Layout& layout : plan.outputs) bytes.push_back(layout.bytes());
    const auto describe = [&] {
      return fmt::format("{} on {} to {}", step.primitive->describe(), fmt::join(plan.inputs, ", "),
                         fmt::join(plan.outputs, ", "));
    };
    const std::vector<Operand> outputs = add_call(std::move(call), bytes, describe).outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      Place& place = places_[step.outputs[i]] = {plan.outputs[i], outputs[i]};
      if (place.layout.dtype != output_types[i].dtype) {
        place = copy(place, Layout::dense(output_types[i], place.layout.order()));
      }
    }
  }

  // Whether the value's buffer could just as well be an array.
  bool is_movable(const Place& place) const {
    const Schedule::Buffer& buffer = schedule_.buffers[place.operand.buffer];
    return buffer.home == Home::kFrame && buffer.variability != Variability::kWithWeights &&
           buffer.bytes == place.layout.bytes() && place.layout.is_row_major();
  }

  // Whether the call that makes a value can write it straight into the slot.
  bool can_be_made_in(const Place& place, int slot) const {
    if (!is_movable(place)) return false;
    const Schedule::Buffer& buffer = schedule_.buffers[place.operand.buffer];
    const Schedule::Call& maker = schedule_.calls[buffer.maker];
    if (maker.phase != phase_ || last_reader_[slot] > buffer.maker) return false;
    const auto output = std::ranges::find(maker.outputs, place.operand.buffer, &Operand::buffer);
    return Schedule::may_overwrite(maker, output - maker.outputs.begin(), slot);
  }

  void add_writes() {
    std::vector<bool> is_target(trace_.slots.size());
    std::vector<std::pair<int, Place>> writes;
    for (const auto& [slot, value, phase] : trace_.writes) {
      if (phase != phase_ || trace_.types[value].shape.contains(0)) continue;
      is_target[slot] = true;
      writes.emplace_back(slot, places_[value]);
    }
    label_ = "results";
    // What is about to be overwritten is saved first, if another write still needs it.
    for (Place& place : std::views::values(writes)) {
      const int source = place.operand.buffer;
      if (source < std::ssize(is_target) && is_target[source]) place = copy_to_row_major(place);
    }
    for (auto& [slot, place] : writes) {
      if (!can_be_made_in(place, slot)) place = copy_to_row_major(place);
      Schedule::Buffer& buffer = schedule_.buffers[place.operand.buffer];
      buffer.home = Home::kSlot;
      buffer.index = slot;
    }
  }

  const Trace& trace_;
  const Backend& backend_;
  Schedule schedule_;
  std::vector<int> uses_;         // of each value
  std::vector<Place> places_;     // of each value
  std::vector<bool> is_written_;  // of each value: whether it goes to a slot
  std::vector<int> last_reader_;  // of each slot's initial content
  std::map<std::pair<int, std::string>, Operand> converted_;
  Phase phase_ = Phase::kForward;
  std::string label_;
};

}  // namespace

bool Schedule::may_overwrite(const Call& call, int output, int buffer) {
  for (int i = 0; i < std::ssize(call.inputs); ++i) {
    if (call.inputs[i].buffer != buffer) continue;
    const bool allowed =
        std::ranges::find(call.in_place, std::pair(i, output)) != call.in_place.end();
    if (!allowed || call.inputs[i].offset != 0) return false;
  }
  return true;
}

Schedule make_schedule(const Trace& trace, const Backend& backend) {
  return Scheduler(trace, backend).run();
}

}  // namespace moxie

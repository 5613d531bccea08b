#include "profiler/session.h"

#include <unistd.h>

#include <deque>
#include <utility>

#include "base/file.h"
#include "base/process.h"
#include "base/profile.h"
#include "engine/engine.h"
#include "profiler/json.h"
#include "storage/buffer.h"

namespace moxie::profiler {
namespace {

// Past this, events count in the statistics but not in the trace, which is then about 150 MB.
constexpr size_t kMostEvents = 1'000'000;

struct Options {
  bool profile_all = false;
  bool profile_symbolic = true;
  bool profile_imperative = true;
  bool profile_memory = true;
  bool profile_api = true;
  std::string filename = "profile.json";
  bool continuous_dump = true;
  double dump_period = 1;
  bool aggregate_stats = false;
  std::string profile_process = "worker";

  void declare(Schema& schema) const {
    schema.attribute("profile_all", profile_all, "Record everything.");
    schema.attribute("profile_symbolic", profile_symbolic, "Record the kernels of graphs.");
    schema.attribute("profile_imperative", profile_imperative, "Record eager calls.");
    schema.attribute("profile_memory", profile_memory, "Record the memory in use after each.");
    schema.attribute("profile_api", profile_api, "Has no effect.");
    schema.attribute("filename", filename, "Where the trace goes.");
    schema.attribute("continuous_dump", continuous_dump, "Write the trace on stopping too.");
    schema.attribute("dump_period", dump_period, "Has no effect.");
    schema.attribute("aggregate_stats", aggregate_stats, "Has no effect: they are always kept.");
    schema.attribute("profile_process", profile_process, "There are no servers.")
        .choices({"worker"});
  }
};

// One of Chrome's trace format, which Perfetto opens.
struct Event {
  char phase;  // 'X' for a span, 'C' for a count and 'i' for a marker
  std::string category;
  std::string name;
  Clock::time_point start;
  double amount = 0;   // a span's microseconds, or a count
  std::string detail;  // a kernel's implementation, or a marker's scope
  int thread = gettid();

  Json json() const {
    const std::chrono::duration<double, std::micro> time = start.time_since_epoch();
    Json json = {{"name", name},       {"cat", category}, {"ph", std::string(1, phase)},
                 {"ts", time.count()}, {"pid", getpid()}, {"tid", thread}};
    if (phase == 'C') json["args"] = {{"value", amount}};
    if (phase == 'i') json["s"] = detail;
    if (phase == 'X') json["dur"] = amount;
    if (phase == 'X' && !detail.empty()) json["args"] = {{"kernel", detail}};
    return json;
  }
};

Event span(std::string_view category, std::string_view name, Clock::time_point start) {
  const std::chrono::duration<double, std::micro> elapsed = Clock::now() - start;
  return {'X', std::string(category), std::string(name), start, elapsed.count()};
}

class Session final : public ProfileSink {
 public:
  void record(const KernelEvent& event) override {
    add_work("kernel", event.node, event.kernel, event.seconds, &Options::profile_symbolic);
  }

  void record_call(std::string_view name, double seconds) override {
    add_work("operator", name, "", seconds, &Options::profile_imperative);
  }

  void add(Event event, Tallies Statistics::* tallies = nullptr, double scale = 1) {
    const std::lock_guard lock(mutex);
    if (is_running && !is_paused) keep(std::move(event), tallies, scale);
  }

  ProcessMutex mutex;
  Options options;
  bool is_running = false;
  bool is_paused = false;
  bool is_finished = false;
  std::deque<Event> events;
  int64_t dropped_events = 0;
  Statistics statistics;

 private:
  void add_work(std::string_view category, std::string_view name, std::string_view detail,
                double seconds, bool Options::* wanted) {
    const auto now = Clock::now();
    const auto start =
        now - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
    const auto bytes = static_cast<double>(memory_use({}).live_bytes);
    const std::lock_guard lock(mutex);
    if (!is_running || is_paused) return;
    if (options.profile_all || options.*wanted) {
      keep({'X', std::string(category), std::string(name), start, seconds * 1e6,
            std::string(detail)},
           &Statistics::milliseconds, 1e-3);
    }
    if (!options.profile_all && !options.profile_memory) return;
    keep({'C', "Device Storage", "Memory: cpu/0", now, bytes}, &Statistics::kilobytes, 1e-3);
    statistics.kilobytes[fmt::format("After each {}", category)][std::string(name)].add(bytes *
                                                                                        1e-3);
  }

  void keep(Event event, Tallies Statistics::* tallies, double scale) {
    if (tallies) (statistics.*tallies)[event.category][event.name].add(event.amount * scale);
    if (events.size() == kMostEvents) return void(++dropped_events);
    events.push_back(std::move(event));
  }
};

// Says whether the trace is to be written on stopping.
bool switch_to(bool is_running) {
  Session& session = immortal<Session>();
  const std::lock_guard lock(session.mutex);
  if (is_running && std::exchange(session.is_finished, false)) {
    session.events.clear();
    session.dropped_events = 0;
  }
  if (is_running || profile_sink() == &session) set_profile_sink(is_running ? &session : nullptr);
  session.is_paused = false;
  return std::exchange(session.is_running, is_running) && session.options.continuous_dump;
}

}  // namespace

void configure(const AttributeMap& options) {
  auto parsed =
      in_context([] { return "profiler"; }, [&] { return parse_attributes<Options>(options); });
  Session& session = immortal<Session>();
  const std::lock_guard lock(session.mutex);
  session.options = std::move(parsed);
}

void set_running(bool is_running) {
  if (!is_running) engine::wait_for_all();
  if (switch_to(is_running) && !is_running) write_trace(false);
}

void set_paused(bool is_paused) {
  Session& session = immortal<Session>();
  const std::lock_guard lock(session.mutex);
  session.is_paused = is_paused;
}

void write_trace(bool is_final) {
  if (is_final) {
    engine::wait_for_all();
    switch_to(false);
  }
  Session& session = immortal<Session>();
  std::unique_lock lock(session.mutex);
  const std::deque<Event> events = session.events;
  const std::string path = session.options.filename;
  const int64_t dropped = session.dropped_events;
  session.is_finished = is_final;
  lock.unlock();
  in_file(path, [&] {
    AtomicFile file(path);
    file.write(R"({"traceEvents": [)");
    std::string_view separator = "\n";
    for (const Event& event : events) {
      file.write(std::exchange(separator, ",\n"));
      file.write(to_text(event.json()));
    }
    file.write(fmt::format("\n], \"otherData\": {{\"droppedEvents\": {}}}}}\n", dropped));
    file.commit();
  });
}

Statistics statistics(bool resets) {
  Session& session = immortal<Session>();
  const std::lock_guard lock(session.mutex);
  return resets ? std::exchange(session.statistics, {}) : session.statistics;
}

void add_span(std::string_view category, std::string_view name, Clock::time_point start) {
  immortal<Session>().add(span(category, name, start), &Statistics::milliseconds, 1e-3);
}

void add_count(std::string_view category, std::string_view name, int64_t value) {
  immortal<Session>().add(
      {'C', std::string(category), std::string(name), Clock::now(), static_cast<double>(value)},
      &Statistics::counters);
}

void add_marker(std::string_view category, std::string_view name, char scope) {
  immortal<Session>().add(
      {'i', std::string(category), std::string(name), Clock::now(), 0, {scope}});
}

}  // namespace moxie::profiler

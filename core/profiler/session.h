// MXNet's profiler: one recording for the process, of operators, kernels, memory and the host's own
// events. Nothing is kept unless it is running and not paused.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/attributes.h"
#include "profiler/statistics.h"

namespace moxie::profiler {

using Clock = std::chrono::steady_clock;

// Options that are not given go back to their defaults.
void configure(const AttributeMap& options);
// Stopping first waits for queued work.
void set_running(bool is_running);
void set_paused(bool is_paused);

// Writes all events so far as a trace. After a final one, the next start begins a new trace.
void write_trace(bool is_final);
Statistics statistics(bool resets);

// The span ends now.
void add_span(std::string_view category, std::string_view name, Clock::time_point start);
void add_count(std::string_view category, std::string_view name, int64_t value);
// `scope` is 'g' for everything, 'p' for the process or 't' for the thread.
void add_marker(std::string_view category, std::string_view name, char scope);

}  // namespace moxie::profiler

// What a long job needs: a clock, a progress bar, and a clean way to be stopped.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace moxie::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// "0:07" or "1:02:03"
std::string as_duration(double seconds);

// One line on stderr, if that is a terminal. It goes away with the object.
class ProgressBar {
 public:
  explicit ProgressBar(std::string title);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Whether it is time to draw again.
  bool is_due() const;
  void draw(double fraction, std::string_view status);

 private:
  std::string title_;
  bool is_visible_;
  Stopwatch clock_;
  double next_draw_ = 0;
};

// From now on, SIGINT and SIGTERM only make `stop_requested` true.
void defer_stop_signals();
bool stop_requested();
// Ends the process by the signal that was deferred, so that a calling shell stops too.
[[noreturn]] void stop();

}  // namespace moxie::cli

#include "progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdlib>

namespace moxie::cli {
namespace {

constexpr double kSecondsBetweenDraws = 0.1;
constexpr int kWidestBar = 30;

std::atomic<int> deferred_signal{0};

bool stderr_is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
}

int terminal_width() {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string as_duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

ProgressBar::ProgressBar(std::string title)
    : title_(std::move(title)), is_visible_(stderr_is_terminal()) {}

ProgressBar::~ProgressBar() {
  if (is_visible_) std::fputs("\r\x1b[K", stderr);
}

bool ProgressBar::is_due() const { return is_visible_ && clock_.seconds() >= next_draw_; }

void ProgressBar::draw(double fraction, std::string_view status) {
  next_draw_ = clock_.seconds() + kSecondsBetweenDraws;
  // A line that wraps can no longer be drawn over, so leave room even for an echoed "^C".
  const int width = std::max(terminal_width() - 3, 0);
  const std::string text = fmt::format("{:3.0f}%  {}", std::floor(100 * fraction), status);
  const int room = width - static_cast<int>(title_.size() + text.size()) - 3;
  const int length = std::clamp(room, 0, kWidestBar);
  const int done = std::clamp(static_cast<int>(fraction * length), 0, length);
  const std::string line =
      fmt::format("{}  {:█<{}}{:░<{}} {}", title_, "", done, "", length - done, text);
  std::fputs(fmt::format("\r{:.{}}\x1b[K", line, width).c_str(), stderr);
}

void defer_stop_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int received) { deferred_signal = received; });
  }
}

bool stop_requested() { return deferred_signal != 0; }

void stop() {
  std::fflush(stdout);
  std::signal(deferred_signal, SIG_DFL);
  std::raise(deferred_signal);
  std::_Exit(128 + deferred_signal);  // the first process of a container outlives its signals
}

}  // namespace moxie::cli

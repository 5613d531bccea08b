#include <algorithm>
#include <cmath>

#include "history.h"
#include "text.h"

namespace moxie::cli {
namespace {

constexpr int kPanelWidth = 440;
constexpr int kHeight = 360;
// The edges of the plot within a panel.
constexpr double kLeft = 70;
constexpr double kRight = 420;
constexpr double kTop = 80;
constexpr double kBottom = 310;
constexpr const char* kTrainingColour = "#0072b2";
constexpr const char* kValidationColour = "#d55e00";

struct Point {
  double epoch;
  double value;
};

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return escaped;
}

std::string label(double x, double y, const char* anchor, std::string_view text,
                  std::string_view style = R"(fill="#444")") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" {}>{}</text>\n", x, y,
                     anchor, style, xml_text(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format("<line x1=\"{:.1f}\" y1=\"{:.1f}\" x2=\"{:.1f}\" y2=\"{:.1f}\" {}/>\n", x1, y1,
                     x2, y2, style);
}

// A range from one round number to another, in about five steps.
struct Axis {
  double first;
  double step;
  int steps;

  Axis(double least, double most, double least_step) {
    const double rough = std::max((most - least) / 5, least_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double digit = rough / power;
    step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    first = std::floor(least / step) * step;
    steps = std::max(static_cast<int>(std::ceil((most - first) / step - 1e-9)), 1);
  }

  double tick(int index) const { return first + index * step; }
  double place(double value, double from, double to) const {
    return std::lerp(from, to, (value - first) / (steps * step));
  }
};

std::string curve(const std::vector<Point>& points, const Axis& x, const Axis& y,
                  const char* colour) {
  constexpr size_t kMostDots = 40;
  std::string path;
  std::string dots;
  for (const auto& [epoch, value] : points) {
    const double left = x.place(epoch, kLeft, kRight);
    const double top = y.place(value, kBottom, kTop);
    path += fmt::format("{:.1f},{:.1f} ", left, top);
    if (points.size() > kMostDots) continue;
    dots += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"{}\"/>\n", left, top,
                        colour);
  }
  if (points.empty()) return "";
  return fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\"/>\n{}",
                     path, colour, dots);
}

std::string panel(const History& history, size_t score, int64_t saved) {
  std::vector<Point> training;
  std::vector<Point> validation;
  double most = 0;
  double last = 1;
  for (const History::Epoch& epoch : history.epochs) {
    const auto add = [&](std::vector<Point>& points, double value) {
      if (!std::isfinite(value)) return;
      points.push_back({static_cast<double>(epoch.number), value});
      most = std::max(most, value);
    };
    add(training, epoch.training[score]);
    if (epoch.validation) add(validation, (*epoch.validation)[score]);
    last = std::max(last, static_cast<double>(epoch.number));
  }
  const Axis x(0, last, 1);
  const Axis y(0, most > 0 ? most : 1, 0);

  std::string svg = label(kLeft, kTop - 14, "start", history.names[score], R"(font-weight="bold")");
  for (int i = 0; i <= y.steps; ++i) {
    const double top = y.place(y.tick(i), kBottom, kTop);
    svg += line(kLeft, top, kRight, top, i == 0 ? R"(stroke="#444")" : R"(stroke="#e0e0e0")");
    svg += label(kLeft - 8, top + 4, "end", fmt::format("{:g}", y.tick(i)));
  }
  for (int i = 0; i <= x.steps; ++i) {
    svg += label(x.place(x.tick(i), kLeft, kRight), kBottom + 18, "middle",
                 fmt::format("{:g}", x.tick(i)));
  }
  svg += label((kLeft + kRight) / 2, kBottom + 38, "middle", "epoch");
  if (static_cast<double>(saved) < last) {
    const double left = x.place(static_cast<double>(saved), kLeft, kRight);
    svg += line(left, kTop, left, kBottom, R"(stroke="#888" stroke-dasharray="4 3")");
    svg += label(left, kTop - 3, "middle", "saved");
  }
  return svg + curve(training, x, y, kTrainingColour) + curve(validation, x, y, kValidationColour);
}

std::string legend(double left, const char* name, const char* colour) {
  return line(left, 26, left + 20, 26, fmt::format(R"(stroke="{}" stroke-width="3")", colour)) +
         label(left + 26, 30, "start", name);
}

}  // namespace

std::string draw_learning_curve(const History& history, const std::string& title, int64_t saved) {
  constexpr int kWidth = 2 * kPanelWidth;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
      kWidth, kHeight);
  svg += label(kLeft, 31, "start", fmt::format("{:.60}", printable(title)), R"(font-size="16")");
  svg += legend(kWidth - 200, "training", kTrainingColour);
  if (!history.epochs.empty() && history.epochs.back().validation) {
    svg += legend(kWidth - 110, "validation", kValidationColour);
  }
  for (size_t score = 0; score < history.names.size(); ++score) {
    svg += fmt::format("<g transform=\"translate({} 0)\">\n{}</g>\n", score * kPanelWidth,
                       panel(history, score, saved));
  }
  return svg + "</svg>\n";
}

}  // namespace moxie::cli

#include "history.h"

#include <algorithm>
#include <sstream>

#include "files.h"
#include "text.h"

namespace moxie::cli {
namespace {

std::string header_of(const History& history) {
  return fmt::format("epoch,{0},{1},val_{0},val_{1}", history.names[0], history.names[1]);
}

}  // namespace

std::string History::to_csv() const {
  std::string text = header_of(*this) + "\n";
  for (const auto& [number, training, validation] : epochs) {
    text += fmt::format("{},{},{},", number, training[0], training[1]);
    text += validation ? fmt::format("{},{}\n", (*validation)[0], (*validation)[1]) : ",\n";
  }
  return text;
}

void History::load(const std::string& path, int64_t last) {
  if (!is_file(path)) return;
  std::vector<std::string> lines = read_lines(path);
  if (lines.empty() || lines.front() != header_of(*this)) return;
  for (std::string& line : lines) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    Epoch epoch;
    if (!(cells >> epoch.number >> epoch.training[0] >> epoch.training[1])) continue;
    if (Scores scores{}; cells >> scores[0] >> scores[1]) epoch.validation = scores;
    if (epoch.number > 0 && epoch.number <= last) epochs.push_back(epoch);
  }
}

}  // namespace moxie::cli

// What each epoch of training measured, as a CSV file and as a chart.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace moxie::cli {

// The first is the one to make small.
using Scores = std::array<double, 2>;

struct History {
  struct Epoch {
    int64_t number = 0;
    Scores training{};
    std::optional<Scores> validation;
  };

  std::array<std::string, 2> names;  // of the scores
  std::vector<Epoch> epochs;

  std::string to_csv() const;
  // Takes the epochs up to `last` from a file that `to_csv` wrote with the same names, if there is
  // one.
  void load(const std::string& path, int64_t last);
};

// SVG with a chart for each score. `saved` is the epoch of the latest checkpoint.
std::string draw_learning_curve(const History& history, const std::string& title, int64_t saved);

}  // namespace moxie::cli

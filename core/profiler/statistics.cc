#include "profiler/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "profiler/json.h"

namespace moxie::profiler {
namespace {

using Row = std::pair<std::string, Tally>;

std::vector<Row> sorted(const std::map<std::string, Tally>& tallies, const Ordering& ordering) {
  std::vector<Row> rows(tallies.begin(), tallies.end());
  std::ranges::sort(rows, {}, [&](const Row& row) {
    const auto& [name, x] = row;
    const double keys[] = {x.total, x.mean(), x.least, x.most, static_cast<double>(x.count)};
    const double key = keys[static_cast<int>(ordering.key)];
    return std::pair(ordering.is_ascending ? key : -key, std::string_view(name));
  });
  return rows;
}

// A sum of levels, unlike one of times, means nothing.
std::string tables_of(const Tallies& tallies, const Ordering& ordering, std::string_view unit,
                      bool has_total) {
  std::string text;
  for (const auto& [category, named] : tallies) {
    size_t width = 24;
    for (const auto& [name, tally] : named) width = std::max(width, name.size());
    text += fmt::format("\n{}\n=================\n{:<{}}{:>14}", category, "Name", width, "Count");
    for (const char* title : {"Total", "Min", "Max", "Avg"}) {
      if (has_total || title != std::string_view("Total")) {
        text += fmt::format("{:>16}", fmt::format("{}{}", title, unit));
      }
    }
    for (const auto& [name, x] : sorted(named, ordering)) {
      text += fmt::format("\n{:<{}}{:>14}", name, width, x.count);
      if (has_total) text += fmt::format("{:>16.4f}", x.total);
      text += fmt::format("{:>16.4f}{:>16.4f}{:>16.4f}", x.least, x.most, x.mean());
    }
    text += '\n';
  }
  return text;
}

Json json_of(const Tallies& tallies, const Ordering& ordering, bool has_total) {
  Json json = Json::object();
  for (const auto& [category, named] : tallies) {
    for (const auto& [name, x] : sorted(named, ordering)) {
      Json& row = json[category][name];
      row = {{"Count", x.count}, {"Min", x.least}, {"Max", x.most}, {"Avg", x.mean()}};
      if (has_total) row["Total"] = x.total;
    }
  }
  return json;
}

}  // namespace

void Tally::add(double amount) {
  ++count;
  total += amount;
  least = std::min(least, amount);
  most = std::max(most, amount);
}

std::string as_tables(const Statistics& statistics, const Ordering& ordering) {
  return "Profile Statistics:\n" + tables_of(statistics.kilobytes, ordering, " (kB)", false) +
         tables_of(statistics.milliseconds, ordering, " (ms)", true) +
         tables_of(statistics.counters, ordering, "", false);
}

std::string as_json(const Statistics& statistics, const Ordering& ordering) {
  return to_text({{"Time", json_of(statistics.milliseconds, ordering, true)},
                  {"Memory", json_of(statistics.kilobytes, ordering, false)},
                  {"Counters", json_of(statistics.counters, ordering, false)},
                  {"Unit", {{"Time", "ms"}, {"Memory", "kB"}}}});
}

}  // namespace moxie::profiler

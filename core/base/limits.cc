#include "base/limits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace moxie {
namespace {

struct Row {
  std::string_view name;
  const char* variable;
  std::string_view unit;
  int64_t initial;
  int64_t greatest = int64_t{1} << 48;
};

// In the order of Limit. Subgraphs are read by recursion, which bounds the nesting.
constexpr auto kRows = std::to_array<Row>({
    {"file_bytes", "MOXIE_MAX_FILE_BYTES", "bytes to read into memory", int64_t{1} << 40},
    {"json_bytes", "MOXIE_MAX_JSON_BYTES", "bytes of JSON", 1 << 28},
    {"json_values", "MOXIE_MAX_JSON_VALUES", "values in JSON", 1 << 24},
    {"json_nesting", "MOXIE_MAX_JSON_NESTING", "levels of nesting in JSON", 64, 256},
    {"graph_nodes", "MOXIE_MAX_GRAPH_NODES", "nodes and outputs in a graph", 1 << 20},
    {"steps", "MOXIE_MAX_STEPS", "steps in one call or compiled graph", 1 << 25},
    {"array_bytes", "MOXIE_MAX_ARRAY_BYTES", "bytes for an array or work space", int64_t{1} << 40},
});

// 0 until first used.
std::array<std::atomic<int64_t>, kRows.size()> values{};

size_t index_of(Limit limit) { return static_cast<size_t>(limit); }

int64_t initial_value(const Row& row) {
  const char* const text = std::getenv(row.variable);
  if (!text || !*text) return row.initial;
  const int64_t value = parse_integer(text).value_or(0);
  MOXIE_REQUIRE(value >= 1 && value <= row.greatest, "{}: expected a number from 1 to {}, found {}",
                row.variable, row.greatest, quoted(text));
  return value;
}

[[noreturn]] void refuse(Limit limit, std::string_view found) {
  const Row& row = kRows[index_of(limit)];
  fail("expected at most {} {}, found {}; {} sets this limit", limit_value(limit), row.unit, found,
       row.variable);
}

}  // namespace

Limit limit_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Row& row : kRows) {
    if (row.name == name) return static_cast<Limit>(names.size());
    names.push_back(row.name);
  }
  fail(ErrorKind::kValue, "expected one of the limits {}, found {}", fmt::join(names, ", "),
       quoted(name));
}

int64_t limit_value(Limit limit) {
  std::atomic<int64_t>& value = values[index_of(limit)];
  if (int64_t unset = 0; value.load(std::memory_order_relaxed) == unset) {
    value.compare_exchange_strong(unset, initial_value(kRows[index_of(limit)]));
  }
  return value.load(std::memory_order_relaxed);
}

void set_limit(Limit limit, int64_t value) {
  const Row& row = kRows[index_of(limit)];
  MOXIE_REQUIRE(value >= 1 && value <= row.greatest, ErrorKind::kValue,
                "expected the limit {} to be from 1 to {}, found {}", row.name, row.greatest,
                value);
  values[index_of(limit)] = value;
}

void require_within(Limit limit, int64_t amount) {
  if (amount > limit_value(limit)) refuse(limit, std::to_string(amount));
}

int64_t require_json_within_limits(std::string_view text) {
  require_within(Limit::kJsonBytes, std::ssize(text));
  const int64_t most_values = limit_value(Limit::kJsonValues);
  const int64_t most_depth = limit_value(Limit::kJsonNesting);
  int64_t value_count = 1;
  int64_t depth = 0;
  int64_t listed_objects = 0;
  char last_mark = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char mark = text[i];
    if (mark == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\';
    } else if (mark == ']' || mark == '}') {
      --depth;
    } else if (mark == ':') {
      last_mark = mark;
    } else if (mark == '[' || mark == '{' || mark == ',') {
      depth += mark != ',';
      listed_objects += mark == '{' && (last_mark == '[' || last_mark == ',');
      last_mark = mark;
      if (depth > most_depth || ++value_count > most_values) {
        refuse(depth > most_depth ? Limit::kJsonNesting : Limit::kJsonValues,
               fmt::format("more by byte offset {}", i));
      }
    }
  }
  return listed_objects;
}

}  // namespace moxie

// The limits on size that a host can set. docs/formats.md has their table.
#pragma once

#include <cstdint>
#include <string_view>

namespace moxie {

enum class Limit {
  kFileBytes,
  kJsonBytes,
  kJsonValues,
  kJsonNesting,
  kGraphNodes,
  kSteps,
  kArrayBytes
};

// From a name such as "file_bytes".
Limit limit_named(std::string_view name);

// It starts as a variable such as MOXIE_MAX_FILE_BYTES says, or else at its default.
int64_t limit_value(Limit limit);
void set_limit(Limit limit, int64_t value);

// Throws an error that says how to raise the limit if `amount` is past it.
void require_within(Limit limit, int64_t amount);

// Checks the size, nesting and number of values of any text before a parser builds a tree of it,
// which takes many times the memory. Returns the number of objects that are items of lists.
int64_t require_json_within_limits(std::string_view text);

}  // namespace moxie

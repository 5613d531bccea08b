#include "io/registry.h"

#include "base/process.h"
#include "base/text.h"

namespace moxie {

void CommonIteratorOptions::declare(Schema& schema, std::vector<std::string> dtypes) {
  schema.attribute("prefetch_buffer", prefetch_buffer, "Accepted for MXNet's sake, and ignored.");
  schema.attribute("ctx", context, "Accepted for MXNet's sake; batches are on the CPU.")
      .choices({"cpu", "gpu"});
  dtypes.emplace_back("None");
  schema.attribute("dtype", dtype, "Type of the data and labels; None means float32.")
      .choices(std::move(dtypes));
}

void add_iterator_kind(IteratorKind kind) {
  auto& kinds = immortal<std::vector<IteratorKind>>();
  kinds.push_back(std::move(kind));
  std::ranges::sort(kinds, {}, &IteratorKind::name);
}

const std::vector<IteratorKind>& all_iterator_kinds() {
  return immortal<std::vector<IteratorKind>>();
}

const IteratorKind& iterator_kind_named(std::string_view name) {
  std::vector<std::string> names;
  for (const IteratorKind& kind : all_iterator_kinds()) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  fail("unknown iterator {}{}", quoted(name), suggest(name, names));
}

LastBatch parse_last_batch(std::string_view name) {
  if (name == "pad") return LastBatch::kPad;
  if (name == "discard") return LastBatch::kDiscard;
  MOXIE_REQUIRE(name == "roll_over", "expected pad, discard or roll_over, found {}", quoted(name));
  return LastBatch::kRollOver;
}

}  // namespace moxie

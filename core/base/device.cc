#include "base/device.h"

#include <algorithm>
#include <utility>

#include "base/accelerator.h"
#include "base/error.h"
#include "base/text.h"

namespace moxie {
namespace {

constexpr std::pair<DeviceKind, std::string_view> kKinds[] = {
    {DeviceKind::kCpu, "cpu"},
    {DeviceKind::kGpu, "gpu"},
    {DeviceKind::kCpuPinned, "cpu_pinned"},
    {DeviceKind::kCpuShared, "cpu_shared"},
};

}  // namespace

Device Device::from_codes(int kind, int id) {
  for (const auto& entry : kKinds) {
    if (static_cast<int>(entry.first) == kind) return {entry.first, id};
  }
  fail("expected device type 1 (cpu), 2 (gpu), 3 (cpu_pinned) or 5 (cpu_shared), found {}", kind);
}

Device Device::parse(std::string_view text) {
  const size_t open = text.find('(');
  if (open != std::string_view::npos && text.ends_with(')')) {
    const auto id = parse_integer(text.substr(open + 1, text.size() - open - 2));
    for (const auto& [kind, name] : kKinds) {
      if (id && std::in_range<int>(*id) && name == text.substr(0, open)) {
        return {kind, static_cast<int>(*id)};
      }
    }
  }
  fail("expected a device such as cpu(0), found {}", quoted(text));
}

std::string format_as(const Device& device) {
  const auto* entry = std::ranges::find(kKinds, device.kind, [](const auto& e) { return e.first; });
  return fmt::format("{}({})", entry->second, device.id);
}

void require_available(const Device& device) {
  if (!device.is_host()) accelerator_of(device);
}

void require_reachable(const Device& place, const Device& device) {
  MOXIE_REQUIRE(place.shares_memory_with(device),
                "expected every array on {}, found one on {}; copy it first", device, place);
}

}  // namespace moxie

#include "backend/backend.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/offload.h"

namespace moxie {

Conversion Backend::conversion(const Layout& from, const Layout& to) const {
  return {copy(from, to), to.bytes(), format_as(to)};
}

std::vector<Conversion> Backend::conversions(const KernelPlan& plan, int i,
                                             const Layout& given) const {
  std::vector<Conversion> needed;
  if (plan.inputs[i] != given) needed.push_back(conversion(given, plan.inputs[i]));
  for (const auto& [input, packing] : plan.packings) {
    if (input == i) needed.push_back(packing);
  }
  return needed;
}

const Backend& backend_for(const Device& device) {
  return device.is_host() ? cpu::backend() : offloading_backend(device);
}

}  // namespace moxie

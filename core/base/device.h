#pragma once

#include <string>
#include <string_view>

namespace moxie {

// The numbers are MXNet's: they appear in files and in the ABI.
enum class DeviceKind : int { kCpu = 1, kGpu = 2, kCpuPinned = 3, kCpuShared = 5 };

struct Device {
  DeviceKind kind = DeviceKind::kCpu;
  int id = 0;

  // These two throw for anything that does not name a device. The device need not be present.
  static Device from_codes(int kind, int id);
  static Device parse(std::string_view text);

  bool is_host() const { return kind != DeviceKind::kGpu; }
  // Whether kernels of one can use the other's arrays.
  bool shares_memory_with(const Device& other) const {
    return is_host() ? other.is_host() : *this == other;
  }
  bool operator==(const Device&) const = default;
};

// "cpu(0)", which Device::parse reads.
std::string format_as(const Device& device);

// Throws unless arrays can live and work can run on the device.
void require_available(const Device& device);
// Throws unless work on `device` can use an array that is on `place`.
void require_reachable(const Device& place, const Device& device);

}  // namespace moxie

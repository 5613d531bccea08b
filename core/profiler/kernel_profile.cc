#include "profiler/kernel_profile.h"

#include <map>
#include <vector>

#include "base/process.h"
#include "base/profile.h"
#include "engine/engine.h"
#include "profiler/json.h"

namespace moxie {
namespace {

struct Row {
  std::string node;
  std::string kernel;
  int64_t calls = 0;
  double seconds = 0;
  double flops = 0;
};

class KernelProfile final : public ProfileSink {
 public:
  void record(const KernelEvent& event) override {
    const std::lock_guard lock(mutex_);
    const auto [found, is_new] =
        positions_.try_emplace({std::string(event.node), std::string(event.kernel)}, rows_.size());
    if (is_new) rows_.push_back({found->first.first, found->first.second});
    Row& row = rows_[found->second];
    ++row.calls;
    row.seconds += event.seconds;
    row.flops += event.flops;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    positions_.clear();
    rows_.clear();
  }

  std::vector<Row> rows() {
    const std::lock_guard lock(mutex_);
    return rows_;
  }

 private:
  ProcessMutex mutex_;
  std::map<std::pair<std::string, std::string>, size_t> positions_;
  std::vector<Row> rows_;
};

}  // namespace

void start_kernel_profile() {
  engine::wait_for_all();
  immortal<KernelProfile>().clear();
  set_profile_sink(&immortal<KernelProfile>());
}

void stop_kernel_profile() {
  try {
    engine::wait_for_all();
  } catch (...) {
    set_profile_sink(nullptr);
    throw;
  }
  set_profile_sink(nullptr);
}

std::string kernel_profile_json() {
  Json json = Json::array();
  for (const Row& row : immortal<KernelProfile>().rows()) {
    json.push_back({{"node", row.node},
                    {"kernel", row.kernel},
                    {"calls", row.calls},
                    {"seconds", row.seconds},
                    {"flops", row.flops}});
  }
  return to_text(json);
}

}  // namespace moxie

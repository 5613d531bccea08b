#include "workers.h"

#include <cstdio>
#include <cstdlib>

#include "text.h"

namespace moxie::cli {

Workers::Workers(const JobFlags& flags) {
  if (!flags.kvstore.starts_with("dist")) {
    if (flags.compression != "none") fail("--compression needs a --kvstore such as dist_sync");
    const char* launched = std::getenv("PMI_SIZE");
    if (launched && std::string_view(launched) != "1") {
      fail("each of mpiexec's processes would train alone; add --kvstore dist_sync");
    }
  }
  check(MXKVStoreCreate(flags.kvstore.c_str(), store_.out()));
  Options options{{"type", flags.compression}, {"threshold", fmt::to_string(flags.threshold)}};
  check(MXKVStoreSetGradientCompression(store_, options.size(), options.keys(), options.values()));
  check(MXKVStoreGetRank(store_, &rank_));
  check(MXKVStoreGetGroupSize(store_, &count_));
  if (!leads() && !std::freopen("/dev/null", "w", stdout)) fail("cannot open /dev/null");
}

std::string Workers::own_file(const std::string& path) const {
  return leads() ? path : fmt::format("{}.{}", path, rank_);
}

void Workers::meet() const { check(MXKVStoreBarrier(store_)); }

void Workers::shard(Batches& batches) const {
  if (count_ == 1) return;
  check(MoxieDataIterShard(batches.iterator, rank_, count_));
  batches.batch_size *= count_;
}

}  // namespace moxie::cli

// Sums and copies of arrays over all workers.
#pragma once

#include "kvstore/compression.h"
#include "kvstore/job.h"

namespace moxie::dist {

struct Named {
  std::string name;
  Array array;
};

// The array itself if it has that dtype, and otherwise a converted copy.
Array converted(const Array& array, DType dtype);
// A float32 copy on the CPU, after `Compression::round`.
Array rounded(const Named& named, const Compression& compression, Residuals& residuals);

// Overwrites the arrays with rank 0's.
void broadcast(Job& job, std::span<const Named> arrays);

// Divides arrays into the runs that are summed together, and returns where each ends. Larger ones
// cost less latency, and smaller ones can start sooner.
std::vector<size_t> plan_buckets(std::span<const TensorType> types);

// The sum of one bucket over all workers, which goes on in the background.
class BucketSum {
 public:
  // Takes a copy of the terms.
  BucketSum(Job& job, std::span<const Named> terms, const Compression& compression,
            Residuals& residuals);

  // Waits, and writes each sum to an array like its term. All workers get the same bits.
  void finish(std::span<const Array> sums) const;

 private:
  void start_on_gpu(std::span<const Named> terms, int64_t count);

  Job* job_;
  DType carrier_;  // what the numbers are added in
  std::shared_ptr<Buffer> numbers_;
  Job::Pending pending_;
  Array on_gpu_;  // in place of those two, for NCCL
};

// Replaces each array by its sum.
void sum_in_place(Job& job, std::span<const Named> terms, const Compression& compression,
                  Residuals& residuals);

}  // namespace moxie::dist

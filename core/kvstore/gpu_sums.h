// Sums by NCCL, which go from GPU to GPU.
#pragma once

#include "array/array.h"
#include "kvstore/job.h"

namespace moxie::dist {

// Whether arrays there are summed in this way. MOXIE_NCCL=0 sends them through the host.
bool is_reached_by_nccl(const Device& device);

// The sum on the first term's device. None unless the terms are alike, and each on its own GPU.
Array sum_over_gpus(std::span<const Array> terms);

// Sums an array in place over all workers, beside the work that is queued next. Nobody may use it
// until `finish_sums`. The workers must have met, since NCCL would wait for ever for one that
// differs.
void start_sum(Job& job, const Array& numbers);
void finish_sums(Job& job, const Device& device);

}  // namespace moxie::dist

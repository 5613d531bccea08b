#include "kvstore/collectives.h"

#include <cstring>

#include "kvstore/gpu_sums.h"
#include "ops/eager.h"

namespace moxie::dist {
namespace {

constexpr int64_t kLeastBucketBytes = 256 << 10;
constexpr int64_t kMostBucketBytes = 16 << 20;
constexpr int64_t kBucketsInModel = 4;

DType carrier_of(DType dtype) {
  if (!is_floating(dtype)) return DType::kInt64;
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}

Subject subject_of(std::string_view action, std::span<const Named> arrays) {
  const auto& [name, first] = arrays.front();
  Subject subject{fmt::format("the {} of {}, {}", action, name, first.type())};
  if (arrays.size() > 1) subject.place += fmt::format(", and {} more", arrays.size() - 1);
  for (const Named& each : arrays) {
    subject.details += fmt::format("{} {}\n", each.name, each.array.type());
  }
  return subject;
}

// These two move `place` past the array.
void pack(const Array& array, std::byte*& place) {
  array.read([&](std::span<const std::byte> from) { place = std::ranges::copy(from, place).out; });
}

void unpack(const std::byte*& place, const Array& array) {
  array.write([&](std::span<std::byte> to) { std::copy_n(place, to.size(), to.data()); });
  place += array.type().bytes();
}

// The elements of `whole` that stand for `array`. Moves `first` past them.
Array part_of(const Array& whole, int64_t& first, const Array& array) {
  const int64_t begin = std::exchange(first, first + array.shape().count());
  return whole.slice(begin, first).reshaped(array.shape());
}

// Each worker adds up one part of everybody's numbers, so both halves of the trip are compressed.
void sum_compressed(Group& group, const Job& job, const Compression& compression,
                    std::span<float> numbers) {
  const int workers = job.size();
  const int64_t each = ceil_div(std::ssize(numbers), workers);
  const auto part = [&](int64_t worker) {
    const int64_t first = std::min(worker * each, std::ssize(numbers));
    return numbers.subspan(first, std::min(each, std::ssize(numbers) - first));
  };
  const int64_t term_bytes = compression.encoded_bytes(each, 1);
  const int64_t sum_bytes = compression.encoded_bytes(each, workers);
  // If the transport fails, it may still write to these.
  thread_local Bytes sent;
  thread_local Bytes received;
  sent.resize(term_bytes * workers);
  received.resize(sent.size());
  for (int i = 0; i < workers; ++i) compression.encode(part(i), 1, &sent[i * term_bytes]);
  group.transpose(sent, received);

  std::ranges::fill(numbers, 0);
  const std::span<float> own = part(job.rank());
  for (int i = 0; i < workers; ++i) compression.add_decoded(&received[i * term_bytes], 1, own);
  sent.resize(sum_bytes * workers);
  compression.encode(own, workers, &sent[job.rank() * sum_bytes]);
  group.gather(sent);

  std::ranges::fill(own, 0);
  for (int i = 0; i < workers; ++i) compression.add_decoded(&sent[i * sum_bytes], workers, part(i));
}

}  // namespace

Array converted(const Array& array, DType dtype) {
  if (array.dtype() == dtype) return array;
  return invoke("_copyto", {array}, {}, {Array({array.shape(), dtype}, array.device())})[0];
}

Array rounded(const Named& named, const Compression& compression, Residuals& residuals) {
  Array copy = converted(named.array, DType::kFloat32).clone(Device{});
  copy.write([&](std::span<std::byte> bytes) {
    compression.round({reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)},
                      named.name, residuals);
  });
  return copy;
}

void broadcast(Job& job, std::span<const Named> arrays) {
  if (arrays.empty()) return;
  int64_t size = 0;
  for (const Named& each : arrays) size += each.array.type().bytes();
  const auto bytes = std::make_shared<Bytes>(size);
  if (std::byte* place = bytes->data(); job.rank() == 0) {
    for (const Named& each : arrays) pack(each.array, place);
  }
  job.wait(job.meet(subject_of("first value", arrays),
                    [bytes](Group& group) { group.broadcast(*bytes); }));
  if (const std::byte* place = bytes->data(); job.rank() != 0) {
    for (const Named& each : arrays) unpack(place, each.array);
  }
}

std::vector<size_t> plan_buckets(std::span<const TensorType> types) {
  int64_t total = 0;
  for (const TensorType& type : types) total += type.bytes();
  const int64_t enough = std::clamp(total / kBucketsInModel, kLeastBucketBytes, kMostBucketBytes);
  std::vector<size_t> ends;
  int64_t bytes = 0;
  for (size_t i = 0; i < types.size(); ++i) {
    bytes += types[i].bytes();
    if (bytes < enough && i + 1 < types.size() &&
        carrier_of(types[i + 1].dtype) == carrier_of(types[i].dtype)) {
      continue;
    }
    ends.push_back(i + 1);
    bytes = 0;
  }
  return ends;
}

BucketSum::BucketSum(Job& job, std::span<const Named> terms, const Compression& compression,
                     Residuals& residuals)
    : job_(&job), carrier_(carrier_of(terms.front().array.dtype())) {
  int64_t count = 0;
  for (const Named& term : terms) count += term.array.shape().count();
  const bool compresses = count > 0 && compression.applies_to(carrier_);
  if (count > 0 && !compresses && is_reached_by_nccl(terms.front().array.device())) {
    start_on_gpu(terms, count);
    return;
  }
  numbers_ = std::make_shared<Buffer>(Device{}, count * size_of(carrier_));
  std::byte* place = numbers_->data();
  for (const auto& [name, array] : terms) {
    auto* const first = reinterpret_cast<float*>(place);
    pack(converted(array, carrier_), place);
    if (compresses) compression.round({first, reinterpret_cast<float*>(place)}, name, residuals);
  }
  Subject subject = subject_of("sum", terms);
  subject.details += compression.describe();
  pending_ =
      job.meet(std::move(subject), [=, &job, numbers = numbers_, carrier = carrier_](Group& group) {
        if (!compresses) return group.sum({numbers->data(), place}, carrier);
        sum_compressed(group, job, compression,
                       std::span(reinterpret_cast<float*>(numbers->data()), count));
      });
}

void BucketSum::start_on_gpu(std::span<const Named> terms, int64_t count) {
  on_gpu_ = Array({{count}, carrier_}, terms.front().array.device());
  int64_t first = 0;
  for (const Named& term : terms) {
    part_of(on_gpu_, first, term.array).copy_from(converted(term.array, carrier_));
  }
  job_->wait(job_->meet(subject_of("sum between GPUs", terms), nullptr));
  start_sum(*job_, on_gpu_);
}

void BucketSum::finish(std::span<const Array> sums) const {
  if (!on_gpu_.is_none()) {
    finish_sums(*job_, on_gpu_.device());
    int64_t first = 0;
    for (const Array& sum : sums)
      sum.copy_from(converted(part_of(on_gpu_, first, sum), sum.dtype()));
    return;
  }
  job_->wait(pending_);
  const std::byte* place = numbers_->data();
  for (const Array& sum : sums) {
    const bool converts = sum.dtype() != carrier_;
    const Array carried = converts ? Array({sum.shape(), carrier_}, sum.device()) : sum;
    unpack(place, carried);
    if (converts) invoke("_copyto", {carried}, {}, {sum});
  }
}

void sum_in_place(Job& job, std::span<const Named> terms, const Compression& compression,
                  Residuals& residuals) {
  std::vector<Array> arrays;
  std::vector<TensorType> types;
  for (const Named& term : terms) types.push_back(arrays.emplace_back(term.array).type());
  std::vector<std::pair<BucketSum, std::span<const Array>>> buckets;
  size_t first = 0;
  for (const size_t end : plan_buckets(types)) {
    buckets.emplace_back(BucketSum(job, terms.subspan(first, end - first), compression, residuals),
                         std::span(arrays).subspan(first, end - first));
    first = end;
  }
  for (const auto& [bucket, sums] : buckets) bucket.finish(sums);
}

}  // namespace moxie::dist

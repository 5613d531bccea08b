#include "kvstore/shards.h"

#include <cstring>

#include "base/error.h"
#include "ops/eager.h"

namespace moxie::dist {
namespace {

// In a push, the gradient follows.
struct Request {
  int number = 0;
  bool is_push = false;
  int64_t examples = 0;
  Compression compression;
};
static_assert(std::is_trivially_copyable_v<Request>);

Bytes bytes_of(const Request& request) {
  const auto bytes = std::as_bytes(std::span(&request, 1));
  return {bytes.begin(), bytes.end()};
}

void append(Bytes& bytes, const Array& array) {
  array.read(
      [&](std::span<const std::byte> own) { bytes.insert(bytes.end(), own.begin(), own.end()); });
}

void append_encoded(Bytes& bytes, const Array& numbers, const Compression& compression) {
  const int64_t count = numbers.shape().count();
  const size_t start = bytes.size();
  bytes.resize(start + compression.encoded_bytes(count, 1));
  numbers.read([&](std::span<const std::byte> own) {
    compression.encode(std::span(reinterpret_cast<const float*>(own.data()), count), 1,
                       bytes.data() + start);
  });
}

Array decode(const std::byte* code, const TensorType& type, const Compression& compression) {
  const int64_t count = type.shape.count();
  if (!compression.applies_to(type.dtype)) {
    Array array(type);
    if (count > 0) array.copy_from_host(code, count);
    return array;
  }
  const Array numbers = Array::zeros({type.shape});
  numbers.write([&](std::span<std::byte> own) {
    compression.add_decoded(code, 1, std::span(reinterpret_cast<float*>(own.data()), count));
  });
  return converted(numbers, type.dtype);
}

}  // namespace

class Shards::Server : public Service {
 public:
  Bytes answer(std::span<const std::byte> bytes) override {
    Request request;
    std::memcpy(static_cast<void*>(&request), bytes.data(), sizeof request);
    const std::lock_guard lock(mutex);
    const Array& value = values.at(request.number);
    Bytes reply;
    if (request.is_push) {
      const Array gradient =
          decode(bytes.subspan(sizeof request).data(), value.type(), request.compression);
      rule({request.number, value, gradient, request.examples});
      value.wait_to_read();
    } else {
      append(reply, value);
    }
    return reply;
  }

  std::mutex mutex;
  std::map<int, Array> values;
  Rule rule;
};

Shards::Shards(Job& job)
    : job_(job),
      server_(std::make_shared<Server>()),
      service_(job.add_service(server_)),
      loads_(job.size()) {
  job.wait(job.meet({"the making of an asynchronous store", std::to_string(service_)}, nullptr));
}

Shards::~Shards() {
  if (Job::joined()) job_.release_service(service_);
}

void Shards::assign(std::span<const Named> values) {
  broadcast(job_, values);
  for (const auto& [name, array] : values) {
    const auto lightest = static_cast<int>(std::ranges::min_element(loads_) - loads_.begin());
    const auto [entry, is_new] =
        places_.try_emplace(name, Place{static_cast<int>(places_.size()), lightest});
    Place& place = entry->second;
    place.type = array.type();
    if (is_new) loads_[lightest] += place.type.bytes();
    if (place.owner != job_.rank()) continue;
    const std::lock_guard lock(server_->mutex);
    server_->values[place.number] = array.clone(Device{});
  }
  job_.barrier("the sharing of parameters");
}

void Shards::set_rule(Rule rule) {
  {
    const std::lock_guard lock(server_->mutex);
    server_->rule = std::move(rule);
  }
  job_.barrier("the setting of a store's optimizer");
  has_rule_ = true;
}

const Shards::Place& Shards::place_of(const std::string& name) const {
  const auto found = places_.find(name);
  MOXIE_REQUIRE(found != places_.end(), "{} is not in the store; initialize it first", name);
  return found->second;
}

void Shards::push(std::span<const Named> gradients, int64_t examples,
                  const Compression& compression, Residuals& residuals) {
  MOXIE_REQUIRE(has_rule_,
                "expected an asynchronous store with one of Moxie's optimizers, found none; "
                "MXNet's Python package cannot give it one, and needs 'dist_sync'");
  for (const auto& [name, array] : gradients) {
    MOXIE_REQUIRE(array.type() == place_of(name).type, ErrorKind::kValue,
                  "{}: expected a gradient of {}, found {}", name, place_of(name).type,
                  array.type());
  }
  std::vector<Job::Pending> pushes;
  for (const Named& gradient : gradients) {
    const Place& place = place_of(gradient.name);
    Bytes request = bytes_of({place.number, true, examples, compression});
    if (compression.applies_to(place.type.dtype)) {
      append_encoded(request, rounded(gradient, compression, residuals), compression);
    } else {
      append(request, gradient.array);
    }
    pushes.push_back(job_.ask(place.owner, service_, std::move(request)));
  }
  for (const Job::Pending& push : pushes) job_.wait(push);
}

void Shards::pull(std::span<const Named> values) {
  std::vector<Job::Pending> pulls;
  for (const Named& value : values) {
    const Place& place = place_of(value.name);
    pulls.push_back(job_.ask(place.owner, service_, bytes_of({place.number})));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Array value = decode(job_.wait(pulls[i]).data(), place_of(values[i].name).type, {});
    values[i].array.copy_from(converted(value, values[i].array.dtype()));
  }
}

}  // namespace moxie::dist

#include "kvstore/job.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <thread>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/process.h"
#include "base/text.h"

namespace moxie::dist {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kDefaultTimeout = 10min;
constexpr Seconds kLongestTimeout = 24h * 365;
// The transport must be polled. These keep that from taking a core that has other work.
constexpr Clock::duration kLongestSpin = 1ms;
constexpr Clock::duration kShortestNap = 100us;
constexpr Clock::duration kLongestNap = 2ms;
constexpr int kNapsInQuietTime = 16;

constexpr std::string_view kEnd = "the end of its program";
constexpr size_t kLongestPlace = 160;
constexpr size_t kMostWorkersInMessage = 8;

Seconds read_timeout() {
  const char* text = std::getenv("MOXIE_DIST_TIMEOUT");
  if (!text) return kDefaultTimeout;
  const double seconds = parse_real(text).value_or(0);
  MOXIE_REQUIRE(seconds > 0, ErrorKind::kValue,
                "expected a number of seconds above 0 in MOXIE_DIST_TIMEOUT, found {}",
                quoted(text));
  return std::min(Seconds(seconds), kLongestTimeout);
}

// "worker 0 is at X, but workers 1, 2 are at Y".
std::string describe_places(std::span<const std::array<char, kLongestPlace>> places) {
  std::map<std::string_view, std::vector<size_t>> workers;
  for (size_t i = 0; i < places.size(); ++i) workers[places[i].data()].push_back(i);
  if (workers.size() == 1) {
    return fmt::format("all are at {}, but with other names, types or settings", places[0].data());
  }
  std::map<size_t, std::string> by_first;
  for (const auto& [place, all] : workers) {
    const auto shown = std::span(all).first(std::min(all.size(), kMostWorkersInMessage));
    by_first[all[0]] = all.size() == 1
                           ? fmt::format("worker {} is at {}", all[0], place)
                           : fmt::format("workers {}{} are at {}", fmt::join(shown, ", "),
                                         shown.size() < all.size() ? " and more" : "", place);
  }
  std::string text;
  for (const auto& [first, clause] : by_first) text += (first == 0 ? "" : ", but ") + clause;
  return text;
}

// Ends each message.
struct Trailer {
  enum class Kind : int32_t { kRequest, kRelease, kReply, kFailure };
  Kind kind;
  int32_t service;
  int64_t number;  // of the request, among its sender's
};

Transport::Message seal(int worker, Bytes bytes, const Trailer& trailer) {
  const auto added = std::as_bytes(std::span(&trailer, 1));
  bytes.insert(bytes.end(), added.begin(), added.end());
  return {worker, std::move(bytes)};
}

Trailer unseal(Bytes& bytes) {
  Trailer trailer{};
  const size_t size = bytes.size() - sizeof trailer;
  std::memcpy(&trailer, &bytes[size], sizeof trailer);
  bytes.resize(size);
  return trailer;
}

class ProcessJob;
std::atomic<ProcessJob*> opened_job;

class ProcessJob final : public Job, Group {
 public:
  ProcessJob() : opening_{"the start of the job", opened_.get_future()} {
    start_background_thread([this] { run(); });
  }

  bool is_in_this_process() const { return getpid() == process_; }
  void wait_until_open() { wait(opening_); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  Pending meet(Subject subject, std::function<void(Group&)> work) override {
    const auto held = lock();
    Meeting& meeting = meetings_.emplace_back(std::move(subject), std::move(work));
    wake_.notify_one();
    return {meeting.subject.place, meeting.over.get_future()};
  }

  int add_service(std::shared_ptr<Service> service) override {
    const auto held = lock();
    services_[service_count_] = {std::move(service), size_};
    wake_.notify_one();
    return service_count_++;
  }

  void release_service(int service) override {
    for (int worker = 0; worker < size_; ++worker) {
      post(worker, Trailer::Kind::kRelease, service, {});
    }
  }

  Pending ask(int worker, int service, Bytes request) override {
    return post(worker, Trailer::Kind::kRequest, service, std::move(request));
  }

  const Bytes& wait(const Pending& pending) override {
    auto held = lock();
    ++waiting_callers_;
    wake_.notify_one();
    settled_.wait_for(held, timeout_, [&] { return !failure_.empty() || is_ready(pending.reply); });
    --waiting_callers_;
    if (is_ready(pending.reply)) return pending.reply.get();
    if (failure_.empty()) {
      failure_ = fmt::format(
          "gave up after {} seconds (MOXIE_DIST_TIMEOUT) at {}: another worker has died, is stuck "
          "or is very slow",
          timeout_.count(), pending.place);
      settled_.notify_all();
    }
    fail("{}", failure_);
  }

 private:
  struct Meeting {
    Subject subject;
    std::function<void(Group&)> work;
    std::promise<Bytes> over;
  };

  struct Offer {
    std::shared_ptr<Service> service;
    int users = 0;
  };

  static bool is_ready(const std::shared_future<Bytes>& reply) {
    return reply.wait_for(0s) == std::future_status::ready;
  }

  std::unique_lock<std::mutex> lock() {
    MOXIE_REQUIRE(is_in_this_process(),
                  "expected a worker of the job, found a process that was forked from one");
    return std::unique_lock(mutex_);
  }

  Pending post(int worker, Trailer::Kind kind, int service, Bytes bytes) {
    const auto held = lock();
    const int64_t number = request_count_++;
    outbox_.push_back(seal(worker, std::move(bytes), {kind, service, number}));
    wake_.notify_one();
    return {fmt::format("a request to worker {}", worker), requests_[number].get_future()};
  }

  static void at_exit(int status, void* self) {
    auto& job = *static_cast<ProcessJob*>(self);
    if (!job.is_in_this_process() || (status & 0xff) != 0) return;
    std::unique_lock held(job.mutex_);
    job.is_leaving_ = job.failure_.empty();
    job.wake_.notify_one();
    job.settled_.wait(held, [&] { return !job.failure_.empty(); });
  }

  // The rest runs on the job's thread.

  void run() {
    settle(opened_, [this] {
      transport_ = &open_transport();
      rank_ = transport_->rank();
      size_ = transport_->size();
      on_exit(at_exit, this);
      opened_job = this;
    });
    if (!opened_job) return;
    std::string ending = "the job has ended";
    try {
      for (; (current_ = next_meeting()); current_.reset()) hold(*current_);
      while (!all_agree({std::string(kEnd)})) tell_places(kEnd);
      transport_->close();
    } catch (const std::exception& error) {
      ending = error.what();
    }
    const std::lock_guard held(mutex_);
    failure_ = ending;
    settled_.notify_all();
  }

  void settle(std::promise<Bytes>& promise, FunctionRef<void()> work) {
    try {
      work();
      promise.set_value({});
    } catch (...) {
      promise.set_exception(std::current_exception());
    }
    announce();
  }

  void announce() {
    const std::lock_guard held(mutex_);
    settled_.notify_all();
  }

  // Nothing once the process is exiting, and has had an answer to everything.
  std::optional<Meeting> next_meeting() {
    const auto is_due = [this] { return !meetings_.empty() || (is_leaving_ && requests_.empty()); };
    std::unique_lock held(mutex_);
    for (auto quiet_since = Clock::now(); !is_due();) {
      if (services_.empty() && requests_.empty()) {
        wake_.wait(held);
        continue;
      }
      held.unlock();
      if (carry_messages()) quiet_since = Clock::now();
      held.lock();
      if (!is_due()) pause(held, Clock::now() - quiet_since);
    }
    if (meetings_.empty()) return std::nullopt;
    Meeting meeting = std::move(meetings_.front());
    meetings_.pop_front();
    return meeting;
  }

  void pause(std::unique_lock<std::mutex>& held, Clock::duration quiet) {
    if (!outbox_.empty()) return;
    if (waiting_callers_ > 0 && quiet < kLongestSpin) {
      held.unlock();
      std::this_thread::yield();
      held.lock();
    } else {
      wake_.wait_for(held, std::clamp(quiet / kNapsInQuietTime, kShortestNap, kLongestNap));
    }
  }

  void hold(Meeting& meeting) {
    const bool is_agreed = all_agree(meeting.subject);
    const std::string places = is_agreed ? "" : tell_places(meeting.subject.place);
    if (is_agreed && meeting.work) meeting.work(*this);
    settle(meeting.over,
           [&] { MOXIE_REQUIRE(is_agreed, "the workers are out of step: {}", places); });
  }

  bool all_agree(const Subject& subject) {
    const size_t own = std::hash<std::string>()(subject.place + '\n' + subject.details);
    std::vector<size_t> all(size_, own);
    transport_->start_gather(std::as_writable_bytes(std::span(all)));
    complete(false);
    return std::ranges::count(all, own) == size_;
  }

  std::string tell_places(std::string_view own) {
    std::vector<std::array<char, kLongestPlace>> places(size_);
    own.copy(places[rank_].data(), kLongestPlace - 1);
    gather(std::as_writable_bytes(std::span(places)));
    return describe_places(places);
  }

  // Once all workers are present, only polling moves the bytes, so a nap would be time lost.
  void complete(bool all_are_present) {
    for (auto quiet_since = Clock::now(); !transport_->is_done();) {
      if (carry_messages() || all_are_present) quiet_since = Clock::now();
      std::unique_lock held(mutex_);
      pause(held, Clock::now() - quiet_since);
    }
  }

  void sum(std::span<std::byte> numbers, DType dtype) override {
    transport_->start_sum(numbers, dtype);
    complete(true);
  }
  void broadcast(std::span<std::byte> bytes) override {
    transport_->start_broadcast(bytes);
    complete(true);
  }
  void gather(std::span<std::byte> parts) override {
    transport_->start_gather(parts);
    complete(true);
  }
  void transpose(std::span<const std::byte> parts, std::span<std::byte> received) override {
    transport_->start_transpose(parts, received);
    complete(true);
  }

  // Says whether there were any.
  bool carry_messages() {
    std::unique_lock held(mutex_);
    if (service_count_ == 0) return false;
    std::vector<Transport::Message> outgoing = std::exchange(outbox_, {});
    held.unlock();
    for (Transport::Message& message : outgoing) transport_->send(std::move(message));
    std::optional<Transport::Message> incoming = transport_->receive();
    if (incoming) handle(incoming->worker, std::move(incoming->bytes));
    return incoming || !outgoing.empty();
  }

  void handle(int sender, Bytes bytes) {
    Trailer trailer = unseal(bytes);
    std::unique_lock held(mutex_);
    if (trailer.kind == Trailer::Kind::kReply || trailer.kind == Trailer::Kind::kFailure) {
      std::promise<Bytes> promise = std::move(requests_.extract(trailer.number).mapped());
      if (trailer.kind == Trailer::Kind::kReply) {
        promise.set_value(std::move(bytes));
      } else {
        const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        promise.set_exception(std::make_exception_ptr(
            Error(ErrorKind::kGeneral, fmt::format("worker {}: {}", sender, text))));
      }
      return settled_.notify_all();
    }
    const bool is_request = trailer.kind == Trailer::Kind::kRequest;
    Offer& offer = services_.at(trailer.service);
    const std::shared_ptr<Service> service = offer.service;
    if (!is_request && --offer.users == 0) services_.erase(trailer.service);
    held.unlock();
    trailer.kind = Trailer::Kind::kReply;
    try {
      if (is_request) bytes = service->answer(bytes);
    } catch (const std::exception& error) {
      const auto text = std::as_bytes(std::span(std::string_view(error.what())));
      bytes.assign(text.begin(), text.end());
      trailer.kind = Trailer::Kind::kFailure;
    }
    transport_->send(seal(sender, std::move(bytes), trailer));
  }

  const pid_t process_ = getpid();
  const Seconds timeout_ = read_timeout();
  std::promise<Bytes> opened_;
  const Pending opening_;
  // These three are set before `opened_`.
  Transport* transport_ = nullptr;
  int rank_ = 0;
  int size_ = 1;
  std::optional<Meeting> current_;  // outlasts a failure of the transport, which may still write

  std::mutex mutex_;
  std::condition_variable wake_;     // the job's thread
  std::condition_variable settled_;  // callers
  std::deque<Meeting> meetings_;
  std::map<int, Offer> services_;
  int service_count_ = 0;
  std::vector<Transport::Message> outbox_;
  std::map<int64_t, std::promise<Bytes>> requests_;  // that have no answer yet
  int64_t request_count_ = 0;
  int waiting_callers_ = 0;
  bool is_leaving_ = false;
  std::string failure_;  // why nothing can be waited for any more
};

}  // namespace

Job& Job::join() {
  auto& job = immortal<ProcessJob>();
  job.wait_until_open();
  return job;
}

Job* Job::joined() {
  ProcessJob* job = opened_job;
  return job && job->is_in_this_process() ? job : nullptr;
}

std::vector<double> Job::sum(std::string place, std::vector<double> numbers) {
  const auto sums = std::make_shared<std::vector<double>>(std::move(numbers));
  wait(meet({std::move(place), std::to_string(sums->size())}, [sums](Group& group) {
    group.sum(std::as_writable_bytes(std::span(*sums)), DType::kFloat64);
  }));
  return *sums;
}

}  // namespace moxie::dist

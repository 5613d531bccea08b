// The processes that one launcher started, as one of them sees them.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "kvstore/transport.h"

namespace moxie::dist {

// The transport's collective operations, for the work of a meeting. Each returns when it is done.
class Group {
 public:
  virtual ~Group() = default;

  virtual void sum(std::span<std::byte> numbers, DType dtype) = 0;
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  virtual void gather(std::span<std::byte> parts) = 0;
  virtual void transpose(std::span<const std::byte> parts, std::span<std::byte> received) = 0;
};

// What a worker takes a meeting to be about. Unless all agree, the meeting fails for all, with an
// error that says who is where, and nothing else is sent.
struct Subject {
  std::string place;    // completes "worker 1 is at ..."
  std::string details;  // compared, but not shown
};

// Answers other workers' requests on the job's thread, so it must not call the host.
class Service {
 public:
  virtual ~Service() = default;

  virtual Bytes answer(std::span<const std::byte> request) = 0;
};

// One background thread does all communication. Any thread may use the job.
//
// A process that exits with status 0 first goes to every meeting as one that has ended, and answers
// requests, until all have ended: the launcher would otherwise kill the rest. With another status
// it leaves at once, and that ends the job.
class Job {
 public:
  struct Pending {
    std::string place;
    std::shared_future<Bytes> reply;
  };

  // The first call waits for the other workers. Without a launcher, the job has one.
  static Job& join();
  // Null until `join` has succeeded, and in a forked child.
  static Job* joined();

  virtual ~Job() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Meetings take place in the order of these calls. `work` may be empty. It runs on the job's
  // thread and must own what it uses, since nobody need wait for it.
  virtual Pending meet(Subject subject, std::function<void(Group&)> work) = 0;
  void barrier(std::string place) { wait(meet({std::move(place)}, nullptr)); }
  // Elementwise. All workers give as many numbers.
  std::vector<double> sum(std::string place, std::vector<double> numbers);

  // Numbers the services, so all workers must add theirs in the same order, and meet before they
  // ask. A service lasts until every worker has released it.
  virtual int add_service(std::shared_ptr<Service> service) = 0;
  virtual void release_service(int service) = 0;
  virtual Pending ask(int worker, int service, Bytes request) = 0;

  // Throws what the work or the service threw. After MOXIE_DIST_TIMEOUT seconds it gives up, and so
  // does every later wait.
  virtual const Bytes& wait(const Pending& pending) = 0;
};

}  // namespace moxie::dist

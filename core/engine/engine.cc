#include "engine/engine.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "base/accelerator.h"
#include "base/process.h"
#include "engine/waiting.h"

namespace moxie::engine {

struct Failure {
  std::exception_ptr error;  // null once reported
};

struct Operation;

// An operation's place in the queue of one variable.
struct Request {
  Operation* operation;
  std::shared_ptr<Variable> variable;
  bool writes;
  Request* next = nullptr;
};

// A place in the ring of unfinished work, which is in the order that work was handed over.
struct Ticket {
  Ticket* previous = this;
  Ticket* next = this;
  uint64_t number = 0;
};

// Work that could not start at once.
struct Operation {
  Operation(const Access& access, std::function<void()> body)
      : reads(access.reads.begin(), access.reads.end()),
        writes(access.writes.begin(), access.writes.end()),
        work(std::move(body)) {
    // An operation that asked twice for a variable would wait for itself.
    for (auto* list : {&reads, &writes}) {
      std::ranges::sort(*list);
      list->erase(std::unique(list->begin(), list->end()), list->end());
    }
    inputs = reads;
    std::erase_if(reads,
                  [this](Variable* read) { return std::ranges::binary_search(writes, read); });
    for (Variable* read : reads) requests.push_back({this, read->shared_from_this(), false});
    for (Variable* write : writes) requests.push_back({this, write->shared_from_this(), true});
  }

  Access held() const { return {reads, writes}; }

  std::vector<Variable*> inputs;  // all that is read, whether or not it is also written
  std::vector<Variable*> reads;
  std::vector<Variable*> writes;
  std::function<void()> work;  // empty if a caller is waiting to do the work itself
  std::vector<Request> requests;
  size_t granted = 0;
  Ticket ticket;
  Operation* next_ready = nullptr;
};

// All state is behind one mutex, which is held only for bookkeeping.
class Scheduler {
 public:
  Scheduler() {
    failures_.reserve(kMaxRememberedFailures);
    on_fork(ForkStage::kFinishWork,
            {[this] { pause(); }, [this] { resume(); }, [this] { resume_in_child(); }});
  }

  void push(const Access& access, std::function<void()> work) {
    auto operation = std::make_unique<Operation>(access, std::move(work));
    const Lock lock = enter();
    hire();
    enqueue(*operation.release());
  }

  bool try_run(const Access& access, FunctionRef<void()> work) {
    Lock lock = enter();
    if (!try_acquire(access)) return false;
    Ticket ticket;
    open(ticket);
    execute(lock, access.reads, access.writes, work);
    release(access, true);
    close(ticket);
    return true;
  }

  void run_and_wait(const Access& access, FunctionRef<void()> work) {
    std::unique_ptr<Operation> waiting;
    Ticket ticket;
    Lock lock = enter();
    if (try_acquire(access)) {
      open(ticket);
    } else {
      waiting = std::make_unique<Operation>(access, nullptr);
      ++waiting_callers_;
      enqueue(*waiting);
      progress_.wait(lock, [&] { return waiting->granted == waiting->requests.size(); });
    }
    std::shared_ptr<Failure> failure = failure_among(access.reads);
    if (!failure) failure = failure_among(access.writes);
    const std::exception_ptr error =
        failure ? std::exchange(failure->error, nullptr) : call_unlocked(lock, work);
    release(waiting ? waiting->held() : access, !failure);
    close(waiting ? waiting->ticket : ticket);
    lock.unlock();
    if (error) std::rethrow_exception(error);
  }

  void wait_for_all() {
    Lock lock(mutex_);
    const uint64_t last = unfinished_.number;
    ++waiting_callers_;
    progress_.wait(lock, [&] { return is_idle() || unfinished_.next->number > last; });
    --waiting_callers_;
    // Later failures are mostly echoes of the first, and stay on their own variables.
    std::exception_ptr error;
    for (const auto& failure : failures_) {
      if (!error) error = std::exchange(failure->error, nullptr);
    }
    failures_.clear();
    if (error) std::rethrow_exception(error);
  }

  bool has_waiting_caller() const { return waiting_callers_ > 0; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Queued work mostly waits for files or devices; computing goes through the team of cores.
  static constexpr int kWorkers = 4;
  // A host that never waits for everything must not collect failures for ever.
  static constexpr size_t kMaxRememberedFailures = 64;
  static inline thread_local int work_depth = 0;

  // New work waits while a fork is being prepared, unless running work needs it to finish.
  Lock enter() {
    Lock lock(mutex_);
    if (work_depth == 0) progress_.wait(lock, [this] { return forks_ == 0; });
    return lock;
  }

  void hire() {
    try {
      for (; workers_ < kWorkers; ++workers_)
        start_background_thread([this] { work_in_background(); });
    } catch (const std::exception&) {
      if (workers_ == 0) throw;
    }
  }

  bool is_idle() const { return unfinished_.next == &unfinished_; }

  void open(Ticket& ticket) {
    ticket.number = ++unfinished_.number;
    ticket.previous = unfinished_.previous;
    ticket.next = &unfinished_;
    ticket.previous->next = &ticket;
    unfinished_.previous = &ticket;
  }

  void close(Ticket& ticket) {
    ticket.previous->next = ticket.next;
    ticket.next->previous = ticket.previous;
    progress_.notify_all();
  }

  static bool admits(const Variable& variable, bool writes) {
    return variable.writers_ == 0 && (!writes || variable.readers_ == 0);
  }

  static bool try_acquire(const Access& access) {
    for (const Variable* read : access.reads) {
      if (read->first_waiting_ || !admits(*read, false)) return false;
    }
    for (const Variable* write : access.writes) {
      if (write->first_waiting_ || !admits(*write, true)) return false;
    }
    for (Variable* read : access.reads) ++read->readers_;
    for (Variable* write : access.writes) ++write->writers_;
    return true;
  }

  void release(const Access& access, bool written) {
    for (Variable* read : access.reads) --read->readers_;
    for (Variable* write : access.writes) {
      --write->writers_;
      if (written) write->version_.store(write->version() + 1, std::memory_order_relaxed);
    }
    for (Variable* read : access.reads) grant_waiting(*read);
    for (Variable* write : access.writes) grant_waiting(*write);
  }

  void enqueue(Operation& operation) {
    open(operation.ticket);
    if (operation.requests.empty()) make_ready(operation);
    for (Request& request : operation.requests) {
      Variable& variable = *request.variable;
      (variable.first_waiting_ ? variable.last_waiting_->next : variable.first_waiting_) = &request;
      variable.last_waiting_ = &request;
      grant_waiting(variable);
    }
  }

  void grant_waiting(Variable& variable) {
    while (variable.first_waiting_ && admits(variable, variable.first_waiting_->writes)) {
      const Request& request = *variable.first_waiting_;
      variable.first_waiting_ = request.next;
      ++(request.writes ? variable.writers_ : variable.readers_);
      Operation& operation = *request.operation;
      if (++operation.granted == operation.requests.size()) make_ready(operation);
    }
  }

  void make_ready(Operation& operation) {
    if (!operation.work) {
      --waiting_callers_;
      return progress_.notify_all();
    }
    (first_ready_ ? last_ready_->next_ready : first_ready_) = &operation;
    last_ready_ = &operation;
    ready_.notify_one();
  }

  static std::shared_ptr<Failure> failure_among(std::span<Variable* const> variables) {
    for (const Variable* variable : variables) {
      if (variable->failure_ && variable->failure_->error) return variable->failure_;
    }
    return nullptr;
  }

  static std::exception_ptr call_unlocked(Lock& lock, FunctionRef<void()> work) {
    std::exception_ptr error;
    lock.unlock();
    ++work_depth;
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    --work_depth;
    lock.lock();
    return error;
  }

  // Must not throw, or the work's variables would be held for ever.
  std::shared_ptr<Failure> remember(const std::exception_ptr& error) {
    std::erase_if(failures_, [](const auto& old) { return !old->error; });
    std::shared_ptr<Failure> failure;
    try {
      failure = std::make_shared<Failure>();
    } catch (const std::bad_alloc&) {
      failure = spare_failure_;
    }
    failure->error = error;
    if (failures_.size() < kMaxRememberedFailures) failures_.push_back(failure);
    return failure;
  }

  void execute(Lock& lock, std::span<Variable* const> inputs, std::span<Variable* const> outputs,
               FunctionRef<void()> work) {
    std::shared_ptr<Failure> failure = failure_among(inputs);
    if (!failure) {
      const std::exception_ptr error = call_unlocked(lock, work);
      if (!error) return;
      failure = remember(error);
    }
    for (Variable* output : outputs) output->failure_ = failure;
  }

  [[noreturn]] void work_in_background() {
    Lock lock(mutex_);
    for (;;) {
      ready_.wait(lock, [this] { return first_ready_ != nullptr; });
      std::unique_ptr<Operation> operation(first_ready_);
      first_ready_ = operation->next_ready;
      execute(lock, operation->inputs, operation->writes, operation->work);
      // What the work owns goes first, so that a wait also waits for its memory. Its destructors
      // may take locks or call the engine.
      call_unlocked(lock, [&] { operation->work = nullptr; });
      release(operation->held(), true);
      call_unlocked(lock, [&] { operation->requests.clear(); });
      close(operation->ticket);
    }
  }

  void pause() {
    Lock lock(mutex_);
    ++forks_;
    // Work that forks cannot wait for itself; its child may only exec.
    progress_.wait(lock, [this] { return is_idle() || work_depth > 0; });
    lock.release();
  }

  void resume() {
    --forks_;
    progress_.notify_all();
    mutex_.unlock();
  }

  // The threads that slept on the condition variables did not come along.
  void resume_in_child() {
    new (&ready_) std::condition_variable;
    new (&progress_) std::condition_variable;
    waiting_callers_ = forks_ = workers_ = 0;
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::condition_variable ready_;
  std::condition_variable progress_;
  Ticket unfinished_;  // the head of the ring; its number is the last one given out
  Operation* first_ready_ = nullptr;
  Operation* last_ready_ = nullptr;
  std::vector<std::shared_ptr<Failure>> failures_;
  // Stands for all the failures that came when there was no memory for one of their own.
  const std::shared_ptr<Failure> spare_failure_ = std::make_shared<Failure>();
  int workers_ = 0;
  int forks_ = 0;
  std::atomic<int> waiting_callers_ = 0;
};

void push(const Access& access, std::function<void()> work) {
  immortal<Scheduler>().push(access, std::move(work));
}

bool try_run(const Access& access, FunctionRef<void()> work) {
  return immortal<Scheduler>().try_run(access, work);
}

void run_and_wait(const Access& access, FunctionRef<void()> work) {
  immortal<Scheduler>().run_and_wait(access, work);
}

void wait_for_all() {
  immortal<Scheduler>().wait_for_all();
  for (Accelerator* accelerator : started_accelerators()) accelerator->wait();
}

bool has_waiting_caller() { return immortal<Scheduler>().has_waiting_caller(); }

}  // namespace moxie::engine

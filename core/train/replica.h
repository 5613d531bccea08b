// A module's graph on one device, with an executor for each shape of batch.
#pragma once

#include <list>

#include "train/parameters.h"

namespace moxie {

// The first replica of a module works on the parameters themselves. The others are mirrors: they
// work on copies, which hold nothing that outlasts a batch. Hold the parameters' lock for any call.
class Replica {
 public:
  // What sets one executor apart from another.
  struct Kind {
    std::vector<Shape> shapes;         // of the data, and of the labels if it is given any
    std::vector<StorageType> storage;  // likewise
    bool has_gradients = false;

    bool operator==(const Kind&) const = default;
  };

  Replica(const Device& device, bool is_mirror) : device_(device), is_mirror_(is_mirror) {}

  const Device& device() const { return device_; }

  // Makes the executor of this kind the current one, if there is one.
  bool select(const Kind& kind);
  // Makes a new one the current one. `bindings` are those of the parameters.
  void add(Kind kind, const Symbol& symbol, Bindings bindings);
  Executor& executor() const { return *executors_.front().second; }
  void clear() { executors_.clear(); }

  // Replaces the parameters' arrays and gradients by this replica's own.
  Bindings localize(Bindings bindings);
  // Brings a mirror up to date.
  void refresh(const ParameterSet& parameters) const;

 private:
  Device device_;
  bool is_mirror_;
  Bindings copies_;
  std::list<std::pair<Kind, std::unique_ptr<Executor>>> executors_;  // the most recently used first
};

}  // namespace moxie

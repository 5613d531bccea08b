// Asynchronous training's parameters: each lives on one worker, which updates it for all.
#pragma once

#include "kvstore/collectives.h"

namespace moxie::dist {

// For one thread at a time. A worker keeps serving its parameters after it has destroyed this, for
// as long as any other has not.
class Shards {
 public:
  struct Update {
    int number;  // how many parameters were added before this one
    const Array& value;
    const Array& gradient;
    int64_t examples;
  };
  // Changes the value in place. It runs on the job's thread.
  using Rule = std::function<void(const Update&)>;

  // This and the next two are meetings of all workers.
  explicit Shards(Job& job);
  // Adds parameters, or replaces their values. The arrays are overwritten with rank 0's.
  void assign(std::span<const Named> values);
  void set_rule(Rule rule);

  Shards(const Shards&) = delete;
  ~Shards();

  int number_of(const std::string& name) const { return place_of(name).number; }

  // These return once the owners have answered, whatever their programs are doing.
  void push(std::span<const Named> gradients, int64_t examples, const Compression& compression,
            Residuals& residuals);
  void pull(std::span<const Named> values);

 private:
  class Server;

  struct Place {
    int number;
    int owner;
    TensorType type;
  };

  const Place& place_of(const std::string& name) const;

  Job& job_;
  std::shared_ptr<Server> server_;
  int service_;
  std::map<std::string, Place> places_;
  std::vector<int64_t> loads_;  // the bytes that each worker owns
  bool has_rule_ = false;
};

}  // namespace moxie::dist

// For passes that record a trace again, and so can write new steps with Values.
#pragma once

#include "graph/trace.h"

namespace moxie {

class Rewriter {
 public:
  explicit Rewriter(const Trace& trace) : trace_(trace), values_(trace.types.size()) {}
  virtual ~Rewriter() = default;

  Trace run() &&;

 protected:
  // Returns false to have the step copied.
  virtual bool rewrite(const Trace::Step& step) = 0;
  // What a value of the old trace has become.
  virtual Value value(int number) { return values_[number]; }

  const Trace& trace_;
  Values values_;
  Recorder recorder_{false};

 private:
  void copy(const Trace::Step& step);
};

}  // namespace moxie

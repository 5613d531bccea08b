// The ways to run a sample, and to compare what comes out.
#pragma once

#include <functional>

#include "ops/sample.h"
#include "support/symbol.h"

namespace test {

// For float32 results of different kernels, relative to the largest element.
inline constexpr double kTolerance = 2e-5;

// Runs `check` on the rows for which `wanted` holds, each in its shape mode.
void for_each(const Samples& samples, const std::function<bool(const Sample&)>& wanted,
              const std::function<void(const Sample&)>& check);

// Compares the shapes, and the dtypes and values where `expected` has them. Errors are measured
// against the largest element, or `least_scale` if that is more.
void check_close(const char* what, const Tensors& found, const Tensors& expected, double tolerance,
                 double least_scale = 0.05);

Arrays arrays_of(const Tensors& tensors);
Tensors tensors_of(const Arrays& arrays);

// The operator, with a variable for each input.
Symbol symbol_of(const Sample& sample);
// Arguments, then auxiliary states: the order of the operator's inputs.
Names input_names(const Symbol& symbol);
// An eager call with inputs in the row's order.
Tensors call(const Sample& sample, const Arrays& inputs, const Arrays& outputs = {});

// A sample, bound to an executor with a gradient for each floating-point argument.
class Compiled {
 public:
  explicit Compiled(const Sample& sample, Request request = kWriteGradient);

  Tensors forward(bool is_training) const { return tensors_of(executor_.forward(is_training)); }
  // In the mode that the sample asks for.
  Tensors forward() const { return forward(is_training_); }
  Tensors backward(const Tensors& heads) const;
  const Executor& executor() const { return executor_; }

 private:
  Executor executor_;
  bool is_training_;
};

// Tensors like these, with values that are the same on every call.
Tensors random_like(Tensors tensors, const std::string& domain = "");

// The sample with its first input in this dtype, and the others in whatever follows from that.
Sample with_dtype(Sample sample, int dtype);

}  // namespace test

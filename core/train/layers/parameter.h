// An array that layers learn. Its shape may wait for the first input.
#pragma once

#include <atomic>
#include <mutex>

#include "autograd/tape.h"
#include "train/initializer.h"

namespace moxie::nn {

struct ParameterOptions {
  Shape shape = Shape::unknown();
  DType dtype = DType::kFloat32;
  std::string init;  // as the __init__ annotation spells it; empty leaves it to `initialize`
  std::string grad_req = "write";
  double lr_mult = 1;
  double wd_mult = 1;
  // Without `init`, the end of its name decides, as in a Module. Otherwise it is drawn as a weight.
  bool is_filled_by_name = false;

  void declare(Schema& schema);
};

// A number above all that it gave before, to date a change that makes traces stale.
uint64_t next_change();

// Any thread may use one. Errors do not name it, since only layers know its names.
class Parameter {
 public:
  explicit Parameter(ParameterOptions options);

  ParameterOptions options() const;
  // Changes the options that are named. A shape adds to what is known, and a dtype converts the
  // value into a new array.
  void configure(const AttributeMap& changes);
  uint64_t last_cast() const { return last_cast_; }
  // Throws unless it could have this shape and dtype, of which parts may be unknown.
  void require_fit(const TensorType& type) const;
  // Adopts what is known in `type`, and takes its first value if that was all it waited for.
  void settle(const TensorType& type);

  // Fills it now, or else once its shape is known; a second time only if `again`. `name` is what
  // the initializer sees.
  void initialize(InitializerPtr initializer, std::string name, const Device& device, bool again);
  bool awaits_shape() const;
  bool has_value() const;
  // The array itself, which is a variable on the tape unless grad_req is null.
  autograd::Tracked value() const;
  Array gradient() const;
  // Copies the array. Earlier results of `value` see the change.
  void set_value(const Array& array);

  // A new variable, with the options as annotations.
  Symbol variable(std::string name) const;
  // The one that this returned last, for as long as some symbol uses that.
  Symbol lasting_variable(std::string name);

 private:
  void attach_gradient();

  mutable std::mutex mutex_;
  ParameterOptions options_;
  autograd::Tracked value_;
  Device device_;
  InitializerPtr initializer_;  // until it has been used
  std::string initialized_name_;
  std::weak_ptr<Node> variable_;
  std::atomic<uint64_t> last_cast_{0};
};

using ParameterPtr = std::shared_ptr<Parameter>;

struct NamedParameter {
  std::string name;        // "features.0.weight"
  std::string saved_name;  // in Gluon's files, which is mostly the same
  ParameterPtr parameter;

  // Calls `work`, and names the parameter in any error.
  void in_context(FunctionRef<void(Parameter&)> work) const;
  autograd::Tracked value() const;
};

using NamedParameters = std::vector<NamedParameter>;

// Leaves a shared parameter only its first name.
NamedParameters distinct(NamedParameters parameters);

}  // namespace moxie::nn

// What a device must provide: a kernel for each primitive.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "backend/primitives.h"
#include "base/device.h"

namespace moxie {

// Each pointer is to the element at index (0, 0, ...).
struct KernelArguments {
  const std::byte* const* inputs;
  std::byte* const* outputs;
  std::byte* scratch;

  template <class T>
  const T* input(int i) const {
    return reinterpret_cast<const T*>(inputs[i]);
  }
  template <class T>
  T* output(int i = 0) const {
    return reinterpret_cast<T*>(outputs[i]);
  }
};

// A primitive made ready for fixed layouts. Immutable: many threads may run it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(const KernelArguments& arguments) const = 0;
  // The implementation, for profiles.
  virtual std::string name() const = 0;
  virtual int64_t scratch_bytes() const { return 0; }
  // Whether it cannot be part of an accelerator's replay.
  virtual bool waits_for_device() const { return false; }
};

using KernelPtr = std::shared_ptr<const Kernel>;

// A kernel of one input and one output that rearranges an operand for another kernel.
struct Conversion {
  KernelPtr kernel;
  int64_t bytes = 0;   // of its output
  std::string format;  // conversions to the same format give the same bytes for the same tensor
};

// What a back end is asked for. It may rewrite any field, as the comments say.
struct KernelPlan {
  // As they are. Replace one, and the operand is converted to that layout and dtype first.
  std::vector<Layout> inputs;
  // Row-major. Replace one by any dense layout; another dtype is converted afterwards.
  std::vector<Layout> outputs;
  // Whether somebody would have to convert the outputs if they were not row-major.
  bool prefer_row_major = false;
  // Whether input i is converted rarely, so that packing it costs nothing.
  std::vector<bool> is_stable;

  KernelPtr kernel;
  // Conversions of inputs to private formats, made after any change of layout.
  std::vector<std::pair<int, Conversion>> packings;
  // Pairs of an input and an output that may occupy the same memory.
  std::vector<std::pair<int, int>> in_place;
};

class Backend {
 public:
  virtual ~Backend() = default;
  // Throws if the primitive is not implemented for these types.
  virtual void plan(const Primitive& primitive, KernelPlan& plan) const = 0;
  // A kernel that copies between two layouts of one shape, converting the dtype.
  virtual KernelPtr copy(const Layout& from, const Layout& to) const = 0;

  // The copy to a dense layout.
  Conversion conversion(const Layout& from, const Layout& to) const;
  // All that must happen to input i, which is `given`, before the planned kernel reads it.
  std::vector<Conversion> conversions(const KernelPlan& plan, int i, const Layout& given) const;
};

const Backend& backend_for(const Device& device);

}  // namespace moxie

#include "extensions/kernel.h"

#include <deque>
#include <random>

#include "base/random.h"

namespace moxie::extensions {
namespace {

// The calling thread's, which follow the seed.
std::mt19937* random_engines() {
  constexpr size_t kCount = 1024;
  thread_local std::vector<std::mt19937> engines;
  thread_local uint64_t seeded_at = 0;
  if (engines.empty() || seeded_at != times_seeded()) {
    seeded_at = times_seeded();
    const RandomKey key{random_state().seed, UINT64_MAX};
    engines.clear();
    for (size_t i = 0; i < kCount; ++i) engines.emplace_back(philox(key, i)[0]);
  }
  return engines.data();
}

using Scratch = std::deque<Buffer>;

void* allocate_scratch(void* scratch, int bytes) {
  MOXIE_REQUIRE(bytes >= 0, "expected a size of scratch space, found {}", bytes);
  return static_cast<Scratch*>(scratch)->emplace_back(Device{}, bytes).data();
}

void* refuse_gpu(void* /*context*/, int /*bytes*/) {
  fail(ErrorKind::kNotImplemented, "extensions are not implemented on GPUs");
}

void refuse_sparse(void* /*context*/, int /*output*/, int /*indices*/, int /*starts*/,
                   void** /*data*/, int64_t** /*index_data*/, int64_t** /*start_data*/) {
  fail(ErrorKind::kNotImplemented, "sparse arrays are not implemented for extensions");
}

class Kernel final : public CustomKernel {
 public:
  Kernel(const Library& library, const Passes& passes, AttributeMap attributes, Signature signature)
      : library_(library),
        passes_(passes),
        attributes_(std::move(attributes)),
        signature_(std::move(signature)) {}
  Kernel(const Kernel&) = delete;
  ~Kernel() override {
    if (state_) library_.call("_opCallDestroyOpState", state_);
  }

  void create_state(const Device& device, Arrays inputs) {
    std::vector<Shape> shapes;
    std::vector<int> dtypes;
    for (const Array& input : inputs) {
      shapes.push_back(input.shape());
      dtypes.push_back(static_cast<int>(input.dtype()));
    }
    NarrowShapes narrow(shapes);
    const Texts texts(attributes_);
    library_.run("createOpState", "_opCallCreateOpState", passes_.create_state, texts.keys.data(),
                 texts.values.data(), texts.count, "cpu", device.id, narrow.extents.data(),
                 narrow.ranks.data(), static_cast<int>(inputs.size()), dtypes.data(), &state_);
    MOXIE_REQUIRE(state_, "expected createOpState to give a state, found null");
  }

  void forward(Arrays inputs, Arrays outputs, bool /*is_training*/) override {
    run_pass(true, inputs, outputs, 0);
  }

  // A library expects the place of a gradient for its states too.
  void backward(Arrays output_gradients, Arrays inputs, Arrays outputs, Arrays gradients,
                const std::vector<bool>& /*needed*/, bool /*is_training*/) override {
    MOXIE_REQUIRE(state_ || passes_.backward, "the extension has no backward pass for a CPU");
    std::vector<Array> operands;
    for (const Arrays part : {output_gradients, inputs, outputs}) {
      operands.insert(operands.end(), part.begin(), part.end());
    }
    std::vector<Array> results;
    auto next = gradients.begin();
    for (size_t i = 0; i < inputs.size(); ++i) {
      results.push_back(signature_.inputs[i].is_state() ? Array::zeros(inputs[i].type()) : *next++);
    }
    run_pass(false, operands, results, output_gradients.size());
  }

 private:
  void run_pass(bool is_forward, Arrays operands, Arrays results, size_t first_input) {
    std::vector<engine::Variable*> reads;
    std::vector<engine::Variable*> writes;
    for (const Array& operand : operands) reads.push_back(operand.storage().get());
    for (const Array& result : results) writes.push_back(result.storage().get());
    for (size_t i = 0; i < signature_.inputs.size(); ++i) {
      if (signature_.inputs[i].is_state()) writes.push_back(reads[first_input + i]);
    }
    engine::run_and_wait({reads, writes}, [&] {
      const char* const what = is_forward ? "the forward pass" : "the backward pass";
      const Texts texts(attributes_);
      state_ ? call(what, operands, results, "_opCallFStatefulCompute",
                    static_cast<int>(is_forward), state_)
             : call(what, operands, results, "_opCallFCompute",
                    is_forward ? passes_.forward : passes_.backward, texts.keys.data(),
                    texts.values.data(), texts.count);
    });
  }

  template <class... Head>
  void call(const char* what, Arrays operands, Arrays results, Head... head) const {
    Tensors in(operands);
    Tensors out(results);
    std::vector<int> dense(operands.size() + results.size());
    Scratch scratch;
    void* const none = nullptr;
    library_.run(what, head..., in.shapes.data(), in.ranks.data(), in.data.data(), in.dtypes.data(),
                 in.versions.data(), in.device_kinds.data(), in.device_ids.data(), in.count,
                 out.shapes.data(), out.ranks.data(), out.data.data(), out.dtypes.data(),
                 out.versions.data(), out.device_kinds.data(), out.device_ids.data(), out.count,
                 &allocate_scratch, static_cast<void*>(&scratch), &refuse_gpu, none, none,
                 &refuse_sparse, none, dense.data(), dense.data(),
                 // The eight lists about sparse arrays are not read for dense ones.
                 none, none, none, none, none, none, none, none,
                 static_cast<void*>(random_engines()), none);
  }

  const Library& library_;
  Passes passes_;
  AttributeMap attributes_;
  Signature signature_;
  void* state_ = nullptr;
};

}  // namespace

NarrowShapes::NarrowShapes(std::span<const Shape> shapes) {
  for (const Shape& shape : shapes) {
    std::vector<unsigned>& own = storage.emplace_back();
    for (const int64_t extent : shape.to_legacy()) {
      MOXIE_REQUIRE(extent <= UINT32_MAX, "expected extents of 32 bits, found shape {}", shape);
      own.push_back(extent);
    }
    extents.push_back(own.data());
    ranks.push_back(shape.rank());
  }
}

std::unique_ptr<CustomKernel> make_kernel(const Library& library, const Passes& passes,
                                          const AttributeMap& attributes,
                                          const Signature& signature, const Device& device,
                                          std::span<const Array> inputs) {
  MOXIE_REQUIRE(device.is_host() && (passes.forward || passes.create_state),
                ErrorKind::kNotImplemented, "extensions are not implemented on GPUs");
  auto kernel = std::make_unique<Kernel>(library, passes, attributes, signature);
  if (passes.create_state) kernel->create_state(device, inputs);
  return kernel;
}

}  // namespace moxie::extensions

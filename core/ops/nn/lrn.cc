#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// For each channel, the sum of those at most `radius` away. This is its own adjoint.
Value neighbourhood_sums(const Value& x, int64_t radius) {
  Shape shape = x.shape();
  shape[1] += 2 * radius;
  Dims begin = Dims::filled(x.rank(), 0);
  begin[1] = radius;
  const Value padded = embed(x, begin, Dims::filled(x.rank(), 1), shape);
  Value total = slice_axis(padded, 1, 0, x.extent(1));
  for (int64_t i = 1; i <= 2 * radius; ++i) total = total + slice_axis(padded, 1, i, x.extent(1));
  return with_gradient({{x}, {total}, [radius](const Backward& backward) {
                          return Values{neighbourhood_sums(backward.gradient(), radius)};
                        }})[0];
}

struct LocalResponseNorm : Operation {
  static constexpr int kMaxSize = 1 << 16;

  double alpha = 1e-4F;
  double beta = 0.75;
  double knorm = 2;
  int nsize = 0;

  void declare(Declaration& op) override {
    op.name("LRN");
    op.doc(
        "Local response normalization: divides by (knorm + alpha * m) ^ beta, where m is the mean "
        "square of nsize neighbouring channels.");
    op.input("data", "A batch with channels on axis 1.");
    op.outputs({"output", "tmp_norm"}, 1);
    op.attribute("alpha", alpha, "The weight of the mean square.");
    op.attribute("beta", beta, "The exponent.");
    op.attribute("knorm", knorm, "The offset.");
    op.attribute("nsize", nsize, "The number of channels; odd.").required().range(1, kMaxSize);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(nsize % 2 == 1, "attribute 'nsize': expected an odd number, found {}", nsize);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(); }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    require_rank(in[0].shape(), 2);
    const DType dtype = in[0].dtype();
    const Value x = cast(in[0], compute_type(dtype));
    const Value sums = neighbourhood_sums(square(x), std::min<int64_t>(nsize / 2, x.extent(1)));
    const Value norm = fuse_one([&] { return knorm + sums * (alpha / nsize); });
    return {fuse_one([&] { return cast(x * power(norm, -beta), dtype); }), cast(norm, dtype)};
  }
};

const Register<LocalResponseNorm> local_response_norm;

}  // namespace
}  // namespace moxie

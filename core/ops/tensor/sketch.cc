// The count sketch and the Fourier transforms, which together make compact bilinear pooling.
#include "backend/fourier.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

Value fourier(const Value& pairs, bool inverse) {
  prim::Fourier primitive;
  primitive.inverse = inverse;
  return apply(share(primitive), {pairs}, {pairs.type()}, [=](const Backward& backward) {
    return Values{fourier(backward.gradient(), !inverse)};
  })[0];
}

struct Fft : Operation {
  int compute_size = 128;

  explicit Fft(bool inverse) : inverse_(inverse) {}

  void declare(Declaration& op) override {
    op.name(inverse_ ? "_contrib_ifft" : "_contrib_fft");
    op.doc(inverse_ ? "The real part of the inverse Fourier transform along the last axis. It is "
                      "not divided by the length."
                    : "The Fourier transform along the last axis, which becomes twice as long: "
                      "real and imaginary parts alternate.");
    op.input("data", inverse_ ? "Real and imaginary parts in turn." : "Real signals.");
    op.attribute("compute_size", compute_size, "Ignored.");
  }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    require_floating(x);
    require_rank(x.shape(), 1);
    if (inverse_) {
      MOXIE_REQUIRE(x.extent(-1) % 2 == 0, "expected a last axis of even size, found shape {}",
                    x.shape());
      return {slice_axis(fourier(x, true), -1, 0, x.extent(-1) / 2, 2)};
    }
    Shape shape = x.shape();
    shape.back() = checked_multiply(shape.back(), 2);
    Dims step = Dims::filled(x.rank(), 1);
    step.back() = 2;
    return {fourier(embed(x, Dims::filled(x.rank(), 0), step, shape), false)};
  }

 private:
  bool inverse_;
};

struct CountSketch : Operation {
  int out_dim = 1;
  int processing_batch_size = 32;

  void declare(Declaration& op) override {
    op.name("_contrib_count_sketch");
    op.doc("Adds data[..., i] * s[i] to output[..., h[i]]. Only the data has a gradient.");
    op.input("data", "Vectors in the last axis.");
    op.input("h", "The place in the output for each element of a vector.");
    op.input("s", "The sign for each element of a vector.");
    op.attribute("out_dim", out_dim, "The length of the resulting vectors.").required().at_least(1);
    op.attribute("processing_batch_size", processing_batch_size, "Ignored.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const Shape data = shapes.input(0);
    if (data.rank() == 0) return;
    for (const size_t i : {1, 2}) {
      shapes.set_input(i, shapes.input(i).rank() == 1 ? Shape{data.back()} : Shape{1, data.back()});
    }
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 1);
    const int rank = in[0].rank();
    const auto spread = [&](const Value& x) {
      return along_axis(reshape(stop_gradient(x), {in[0].extent(-1)}), rank - 1, rank);
    };
    Shape shape = in[0].shape();
    shape.back() = out_dim;
    return {scatter_add(background({shape, in[0].dtype()}),
                        checked_indices(spread(in[1]), out_dim, op().name()), in[0] * spread(in[2]),
                        -1)};
  }
};

const Register<Fft> transforms{Fft(false), Fft(true)};
const Register<CountSketch> count_sketch;

}  // namespace
}  // namespace moxie

#include "ops/primitives/patches.h"
#include "ops/primitives/pool.h"
#include "ops/spatial/feature_maps.h"

namespace moxie {
namespace {

struct Correlation : Operation {
  static constexpr int kMaxDistance = 1 << 12;

  int kernel_size = 1;
  int max_displacement = 1;
  int stride1 = 1;
  int stride2 = 1;
  int pad_size = 0;
  bool is_multiply = true;

  void declare(Declaration& op) override {
    op.name("Correlation");
    op.doc(
        "Compares patches of one image with displaced patches of another, as FlowNet does. The "
        "output has a channel for each displacement, which holds the mean over patch and "
        "channels.");
    op.input("data1", "Images: (batch, channels, height, width).");
    op.input("data2", "Images of the same shape.");
    op.outputs({"output", "tmp1", "tmp2"}, 2);
    op.attribute("kernel_size", kernel_size, "The side of a patch, which is odd.")
        .range(1, kMaxDistance);
    op.attribute("max_displacement", max_displacement, "The furthest move along each axis.")
        .range(0, kMaxDistance);
    op.attribute("stride1", stride1, "The distance between patches.").range(1, kMaxDistance);
    op.attribute("stride2", stride2, "The distance between displacements.").range(1, kMaxDistance);
    op.attribute("pad_size", pad_size, "The zeros on each side.").range(0, kMaxDistance);
    op.attribute("is_multiply", is_multiply,
                 "Compare by products, or else by absolute differences.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(kernel_size % 2 == 1, "attribute 'kernel_size': expected an odd number, found {}",
                  kernel_size);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(0, Shape::of_rank(4));
    shapes.unify(2, 0);
  }

  // Channels-last, as the hidden outputs are.
  Value padded(const Value& x) const {
    const Shape shape{x.extent(0), checked_add(x.extent(2), int64_t{2} * pad_size),
                      checked_add(x.extent(3), int64_t{2} * pad_size), x.extent(1)};
    return embed(move_axis(x, 1, 3), {0, pad_size, pad_size, 0}, {1, 1, 1, 1}, shape);
  }

  Values compute(Inputs& in) const override {
    const Value first = padded(in[0]);
    const Value second = padded(in[1]);
    const int64_t needed = int64_t{2} * max_displacement + kernel_size;
    const Dims size = first.shape().slice(1, 3);
    MOXIE_REQUIRE(std::min(size[0], size[1]) >= needed,
                  "expected padded images of at least {} pixels a side, found {}", needed, size);
    const Dims patches{(size[0] - needed) / stride1 + 1, (size[1] - needed) / stride1 + 1};

    // Pixels are compared first, and patches summed afterwards.
    const int64_t step = kernel_size == 1 ? stride1 : 1;
    const int64_t radius = max_displacement / stride2;
    const auto part = [&](const Value& images, int64_t margin, int64_t part_step) {
      const auto count = [&](int axis) {
        return ((patches[axis] - 1) * stride1 + kernel_size - 1 + 2 * margin) / part_step + 1;
      };
      const int64_t begin = max_displacement - margin;
      return slice(move_axis(widened(images), 3, 1), {0, 0, begin, begin},
                   {1, 1, part_step, part_step},
                   {images.extent(0), images.extent(3), count(0), count(1)});
    };
    const auto square_window = [](int64_t side, int64_t stride, int64_t dilation) {
      return prim::Window{{side, side}, {stride, stride}, {dilation, dilation}, {0, 0}};
    };
    Value sums = correlate(part(first, 0, step), part(second, radius * stride2, 1),
                           square_window(2 * radius + 1, step, stride2), is_multiply);
    if (kernel_size > 1) {
      sums = pool(sums, PoolKind::kSum, square_window(kernel_size, stride1, 1), patches);
    }
    const double terms = static_cast<double>(in[0].extent(1)) * kernel_size * kernel_size;
    return {cast(sums / terms, in[0].dtype()), first, second};
  }
};

const Register<Correlation> correlation;

}  // namespace
}  // namespace moxie

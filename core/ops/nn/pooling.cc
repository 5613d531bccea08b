#include "ops/nn/window.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/pool.h"
#include "ops/primitives/reduce.h"
#include "ops/quantized/layers.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// The real p-th root, with a gradient of 0 rather than infinity at 0.
Value root(const Value& x, double p) {
  return fuse_one([&] { return sign(x) * power(select(x, abs(x), 1), 1 / p); });
}

struct Pooling : Operation {
  Dims kernel;
  std::string pool_type = "max";
  bool global_pool = false;
  bool cudnn_off = false;
  std::string pooling_convention = "valid";
  Dims stride;
  Dims pad;
  std::optional<int64_t> p_value;
  std::optional<bool> count_include_pad;
  std::string layout = "None";

  Window window;  // unless pooling is global

  void declare(Declaration& op) override {
    op.name("Pooling", {"_npx_pooling"});
    op.doc("Reduces each window of each channel to one number.");
    op.input("data", "A batch with channels and one to three spatial axes.");
    op.attribute("kernel", kernel, "The window's extents.").range(1, kMaxWindowEntry);
    op.attribute("pool_type", pool_type, "The reduction. lp is the p-th root of the sum of powers.")
        .choices({"max", "avg", "sum", "lp"});
    op.attribute("global_pool", global_pool, "Use one window over all spatial axes.");
    op.attribute("cudnn_off", cudnn_off, "Has no effect.");
    op.attribute("pooling_convention", pooling_convention,
                 "valid: whole windows only. full: a last, partial one too. same: one for each "
                 "stride that starts within the data, without padding.")
        .choices({"valid", "full", "same"});
    declare_steps(op);
    op.attribute("p_value", p_value, "The power, for lp.").at_least(1);
    op.attribute("count_include_pad", count_include_pad,
                 "Whether padding counts towards an average. By default it does.");
    op.attribute("layout", layout, "The axes of the data; by default, channels come first.")
        .choices({"None", "NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"});
  }

  void declare_steps(Declaration& op) const {
    op.attribute("stride", stride, "The distance between windows; by default 1.")
        .range(1, kMaxWindowEntry);
    op.attribute("pad", pad, "The padding on each side; by default 0.").range(0, kMaxWindowEntry);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(pool_type != "lp" || p_value, "pool_type 'lp' needs the attribute 'p_value'");
    if (global_pool) return;
    if (pooling_convention == "same") {
      MOXIE_REQUIRE(pad == Dims::filled(pad.size(), 0),
                    "attribute 'pad': expected none with the convention 'same', found {}", pad);
      pad = {};
    }
    window = make_window(kernel, stride, {}, pad);
  }

  ChannelOrder channel_order(const Shape& data) const {
    require_rank(data, 3, 5);
    return {layout, global_pool ? data.rank() : kernel.size() + 2};
  }

  int64_t positions(int axis, int64_t extent) const {
    if (global_pool) return 1;
    if (extent == kUnknownExtent) return extent;
    if (pooling_convention == "same") return ceil_div(extent, window.stride[axis]);
    const int64_t whole = window_positions(window, axis, extent);
    const bool has_rest = (extent + 2 * window.pad[axis] - kernel[axis]) % window.stride[axis] != 0;
    return pooling_convention == "full" && has_rest ? whole + 1 : whole;
  }

  Shape output_shape(Shape data) const {
    for (int axis = 2; axis < data.rank(); ++axis) data[axis] = positions(axis - 2, data[axis]);
    return data;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank()) return;
    const ChannelOrder order = channel_order(shapes.input(0));
    Shape data = order.to_first(shapes.input(0));
    shapes.set_output(0, order.from_first(output_shape(data)));
    std::copy_n(order.to_first(shapes.output()).begin(), 2, data.begin());
    shapes.set_input(0, order.from_first(data));
  }

  Value pool_by(PoolKind kind, const Value& x) const {
    const Dims places = output_shape(x.shape()).from(2);
    if (!global_pool) return pool(x, kind, window, places);
    // A reduction would give the gradient to all of equal maxima, and not only to the first.
    if (kind == PoolKind::kMaximum) {
      return pool(x, kind, make_window(x.shape().from(2), {}, {}, {}), places);
    }
    const Dims spatial = Dims::range(x.rank()).from(2);
    return kind == PoolKind::kSum ? sum(x, spatial) : mean(x, spatial);
  }

  virtual Value pool_channels_first(const Value& x) const {
    if (pool_type == "max") return pool_by(PoolKind::kMaximum, x);
    if (pool_type == "avg") {
      const bool counts_padding = count_include_pad.value_or(true);
      return pool_by(counts_padding ? PoolKind::kMeanOfPadded : PoolKind::kMeanOfData, x);
    }
    const auto p = static_cast<double>(p_value.value_or(1));
    if (pool_type == "sum" || p == 1) return pool_by(PoolKind::kSum, x);
    const Value powers = power(cast(x, compute_type(x.dtype())), p);
    return cast(root(pool_by(PoolKind::kSum, powers), p), x.dtype());
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    const ChannelOrder order = channel_order(in[0].shape());
    return {order.from_first(pool_channels_first(order.to_first(in[0])))};
  }
};

struct PoolingV1 : Pooling {
  void declare(Declaration& op) override {
    op.name("Pooling_v1");
    op.doc(
        "Pooling, as old models have it: the padding is zeros even for a maximum, and an average "
        "always divides by the size of the kernel.");
    op.input("data", "A batch with channels and spatial axes.");
    op.attribute("kernel", kernel, "The window's extents.").range(1, kMaxWindowEntry);
    op.attribute("pool_type", pool_type, "The reduction.").choices({"max", "avg", "sum"});
    op.attribute("global_pool", global_pool, "Use one window over all spatial axes.");
    op.attribute("pooling_convention", pooling_convention,
                 "valid: whole windows only. full: a last, partial one too.")
        .choices({"valid", "full"});
    declare_steps(op);
  }

  Value pool_channels_first(const Value& x) const override {
    if (global_pool || pool_type == "sum") return Pooling::pool_channels_first(x);
    if (pool_type == "avg") {
      const Value sums = pool_by(PoolKind::kSum, cast(x, compute_type(x.dtype())));
      return cast(sums / static_cast<double>(kernel.product()), x.dtype());
    }
    Dims begin{0, 0};
    begin.append(window.pad);
    Shape padded = x.shape();
    for (int axis = 2; axis < x.rank(); ++axis) padded[axis] += 2 * begin[axis];
    return pool(embed(x, begin, Dims::filled(x.rank(), 1), padded), PoolKind::kMaximum,
                make_window(kernel, stride, {}, {}), output_shape(x.shape()).from(2));
  }
};

const Register<Pooling> pooling;
const Register<QuantizedPooling<Pooling>> quantized_pooling;
const Register<PoolingV1> pooling_v1;

}  // namespace
}  // namespace moxie

#include <cmath>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// OpenCV's numbers, shown on a row "abc".
enum BorderType {
  kConstant = 0,      // vv|abc|vv
  kReplicate = 1,     // aa|abc|cc
  kReflect = 2,       // ba|abc|cb
  kWrap = 3,          // bc|abc|ab
  kReflectInner = 4,  // cb|abc|ba
  kIsolated = 16,     // a flag about parts of larger images, which changes nothing here
};

// The nearest number that a pixel can hold.
double saturate(double number, DType dtype) {
  if (is_floating(dtype)) return number;
  const double range = std::exp2(static_cast<double>(8 * size_of(dtype)));
  const double least = dtype == DType::kUInt8 ? 0 : -range / 2;
  return std::clamp(std::nearbyint(number), least, least + range - 1);
}

// `count` elements of the endless repetition of `period` along an axis, from the index `begin`.
Value repeated(const Value& period, int axis, int64_t begin, int64_t count) {
  const int64_t length = period.extent(axis);
  const int64_t first = (begin % length + length) % length;
  const int64_t copies = (first + count + length - 1) / length;
  const int64_t outer = axis == 0 ? 1 : period.extent(0);
  const int64_t inner = period.shape().count() / outer;
  Shape shape = period.shape();
  shape[axis] = copies * length;
  const Value tiled = broadcast_to(reshape(period, {outer, 1, inner}), {outer, copies, inner});
  return slice_axis(reshape(tiled, shape), axis, first, count);
}

struct CopyMakeBorder : Operation {
  int top = 0;
  int bot = 0;
  int left = 0;
  int right = 0;
  int type = kConstant;
  double value = 0;
  std::vector<double> values;

  void declare(Declaration& op) override {
    op.name("_cvcopyMakeBorder");
    op.doc("Adds a border around an image.");
    op.input("src", "An image of shape (height, width, channels).");
    op.attribute("top", top, "Rows added above.").required().at_least(0);
    op.attribute("bot", bot, "Rows added below.").required().at_least(0);
    op.attribute("left", left, "Columns added on the left.").required().at_least(0);
    op.attribute("right", right, "Columns added on the right.").required().at_least(0);
    op.attribute("type", type,
                 "The border is 0 a color, 1 the nearest pixel, 2 a mirror image, 3 the opposite "
                 "side, or 4 a mirror image without the edge itself.");
    op.attribute("value", value, "The color, as one number for the first three channels.");
    op.attribute("values", values, "The color by channel, in place of value. Omitted ones are 0.");
  }

  void configure(Signature& /*signature*/) override {
    if (values.empty()) values.assign(3, value);
    const int given = std::exchange(type, type & ~kIsolated);
    MOXIE_REQUIRE(type >= kConstant && type <= kReflectInner,
                  "attribute 'type': expected a number from 0 to 4, found {}", given);
  }

  Value color(const Value& image) const {
    const DType dtype = image.dtype();
    const int64_t given = std::min<int64_t>(std::ssize(values), image.extent(2));
    Values channels;
    for (int64_t i = 0; i < given; ++i) {
      channels.push_back(full({{1}, dtype}, saturate(values[i], dtype)));
    }
    channels.push_back(full({{image.extent(2) - given}, dtype}, 0));
    return concatenate(channels, 0);
  }

  Value extend(const Value& x, int axis, int64_t before, int64_t after) const {
    const int64_t extent = x.extent(axis);
    if (type == kConstant || type == kReplicate) {
      const auto border = [&](int64_t edge, int64_t width) {
        Shape shape = x.shape();
        shape[axis] = width;
        return broadcast_to(type == kConstant ? color(x) : slice_axis(x, axis, edge, 1), shape);
      };
      return concatenate({border(0, before), x, border(extent - 1, after)}, axis);
    }
    Values period{x};
    if (type == kReflect) period.push_back(slice_axis(x, axis, extent - 1, extent, -1));
    if (type == kReflectInner && extent > 2) {
      period.push_back(slice_axis(x, axis, extent - 2, extent - 2, -1));
    }
    return repeated(concatenate(period, axis), axis, -before, before + extent + after);
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 3, 3);
    MOXIE_REQUIRE(in[0].shape().count() > 0, "expected an image, found shape {}", in[0].shape());
    return {extend(extend(in[0], 0, top, bot), 1, left, right)};
  }
};

const Register<CopyMakeBorder> copy_make_border;

}  // namespace
}  // namespace moxie

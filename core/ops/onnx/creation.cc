// Operators that read no data, or only its shape.
#include <cmath>
#include <numbers>

#include "ops/onnx/call.h"
#include "ops/primitives/constant.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/tensor/common.h"

namespace moxie::onnx_ops {
namespace {

using enum Definition::Nature;

DType stated(const Attributes& node, std::span<const DType> /*operands*/, size_t /*result*/) {
  return node.dtype("dtype", node.dtype("output_datatype", DType::kFloat32));
}

DType stated_or_like(const Attributes& node, std::span<const DType> operands, size_t result) {
  return node.dtype("dtype", like<0>(node, operands, result));
}

Value listed_tensor(const Call& c, const Shape& shape) {
  const TensorType type{shape, c.dtype("dtype", DType::kFloat32)};
  return is_floating(type.dtype) ? constant(c.numbers("value"), type)
                                 : constant(c.integers("value"), type);
}

Values constant_of_shape(const Call& c) {
  const Value element = c.has_attribute("value") ? listed_tensor(c, {}) : full({}, 0);
  return {broadcast_to(element, shape_of(c.known_integers(0)))};
}

Values extents(const Call& c) {
  const Shape& shape = c[0].shape();
  const auto place = [rank = int64_t{shape.rank()}](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t first = place(c.integer("start", 0));
  const int64_t last = std::max(first, place(c.integer("end", shape.rank())));
  return {constant({shape.begin() + first, shape.begin() + last})};
}

Values range(const Call& c) {
  const double start = c.known_number(0);
  const double step = c.known_number(2);
  const double count = std::max(std::ceil((c.known_number(1) - start) / step), 0.0);
  MOXIE_REQUIRE(count < 0x1p62, "expected a range that ends, found one from {} in steps of {}",
                start, step);
  return {iota(static_cast<int64_t>(count), compute_type(c.result_type())) * step + start};
}

Values eye(const Call& c) {
  require_rank(c[0].shape(), 2, 2);
  const Value rows = along_axis(iota(c[0].extent(0), DType::kInt64), 0, 2);
  return {
      equal(iota(c[0].extent(1), DType::kInt64) - rows, static_cast<double>(c.integer("k", 0)))};
}

Values cosine_window(const Call& c, double level, double first, double second) {
  const auto size = static_cast<double>(shape_of({c.known_integer(0)})[0]);
  const double period = c.flag("periodic", true) ? size : size - 1;
  const Value angle = iota(c.known_integer(0), DType::kFloat64) * (2 * std::numbers::pi / period);
  return {level - first * cos(angle) + second * cos(2 * angle)};
}

Values hamming_window(const Call& c) {
  const double level = c.opset < 29 ? 25.0 / 46 : 0.54;
  return cosine_window(c, c.number("alpha", level), c.number("beta", 1 - level), 0);
}

TensorType drawn_type(const Call& c) {
  return {c.has(0) ? c[0].shape() : shape_of(c.integers("shape")),
          compute_type(c.result_type(), DType::kFloat32)};
}

Values uniform(const Call& c) {
  const double low = c.number("low", 0);
  return {low + random_uniform(drawn_type(c)) * (c.number("high", 1) - low)};
}

Values normal(const Call& c) {
  return {c.number("mean", 0) + random_normal(drawn_type(c)) * c.number("scale", 1)};
}

Values bernoulli(const Call& c) { return {less(random_uniform(c.real(0).type()), c.real(0))}; }

// Random numbers follow the library's seed, and not the model's.
const Define definitions{
    {"Constant",
     [](const Call& c) { return Values{listed_tensor(c, shape_of(c.integers("shape")))}; },
     "value dtype shape", stated},
    {"ConstantOfShape", constant_of_shape, "value dtype shape", stated, {0}},
    {"Shape", extents, "start end", always<DType::kInt64>, {}, kReadsShapes},
    {"Size",
     [](const Call& c) {
       return Values{constant(Integers{c[0].shape().count()}, {{}, DType::kInt64})};
     },
     "",
     always<DType::kInt64>,
     {},
     kReadsShapes},
    {"Range", range, "stash_type", like<0>, {0, 1, 2}},
    {"EyeLike", eye, "dtype k", stated_or_like},
    {"HannWindow",
     [](const Call& c) { return cosine_window(c, 0.5, 0.5, 0); },
     "output_datatype periodic",
     stated,
     {0}},
    {"HammingWindow", hamming_window, "output_datatype periodic alpha beta", stated, {0}},
    {"BlackmanWindow",
     [](const Call& c) { return cosine_window(c, 0.42, 0.5, 0.08); },
     "output_datatype periodic",
     stated,
     {0}},
    {"RandomUniform", uniform, "dtype low high seed shape", stated, {}, kRandom},
    {"RandomUniformLike", uniform, "dtype low high seed", stated_or_like, {}, kRandom},
    {"RandomNormal", normal, "dtype mean scale seed shape", stated, {}, kRandom},
    {"RandomNormalLike", normal, "dtype mean scale seed", stated_or_like, {}, kRandom},
    {"Bernoulli", bernoulli, "dtype seed", stated_or_like, {}, kRandom},
};

}  // namespace
}  // namespace moxie::onnx_ops

// Operators that make arrays by counting.
#include <cmath>
#include <utility>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

// start, start + step and so on, each `repeat` times.
struct Progression {
  double start = 0;
  double step = 1;
  int repeat = 1;

  void declare_steps(Declaration& op) const {
    op.attribute("step", step, "The distance between numbers.");
    op.attribute("repeat", repeat, "How often each number appears.").at_least(1);
  }

  // For integers, the start and the step are cut to integers first.
  Value first(int64_t count, DType dtype) const {
    const bool is_real = is_floating(dtype);
    const Value positions = iota(count, DType::kInt64);
    return fuse_one([&] {
      if (!is_real) return cast(positions / repeat * std::trunc(step) + std::trunc(start), dtype);
      return cast(floor(cast(positions, DType::kFloat64) / repeat) * step + start, dtype);
    });
  }
};

struct Counting : Operation {
  std::string ctx;
  DType dtype = DType::kFloat32;

  void declare_result(Declaration& op) const {
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
    op.attribute("dtype", dtype, "The type of the result.");
  }

  void infer_types(TypeFacts& types) const final { types.set_output(0, dtype); }
  std::string_view device() const final { return ctx; }
};

struct Arange : Counting {
  Progression numbers;
  std::optional<double> stop;
  bool infer_range = false;

  void declare(Declaration& op) override {
    op.name("_arange");
    op.doc("Evenly spaced numbers, up to a bound that is left out.");
    op.attribute("start", numbers.start,
                 "The first number. Without stop, the bound of a range from 0.")
        .required();
    op.attribute("stop", stop, "The bound.");
    numbers.declare_steps(op);
    op.attribute("infer_range", infer_range,
                 "Without stop, count from start for as long as the graph needs.");
    declare_result(op);
  }

  void configure(Signature& /*signature*/) override {
    if (!stop && infer_range) return;
    if (!stop) stop = std::exchange(numbers.start, 0);
    const double steps = std::ceil((*stop - numbers.start) / numbers.step);
    MOXIE_REQUIRE(steps >= 1 && steps < 0x1p63,
                  "expected steps that lead from start to stop, found {} to {} in steps of {}",
                  numbers.start, *stop, numbers.step);
    count_ = checked_multiply(static_cast<int64_t>(steps), numbers.repeat);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {count_}); }

  Values compute(Inputs& in) const override {
    const Shape& shape = in.expected[0].shape;
    MOXIE_REQUIRE(shape.is_complete(), "expected stop, or an array to write to");
    return {numbers.first(shape[0], dtype)};
  }

 private:
  int64_t count_ = kUnknownExtent;
};

struct ArangeLike : ShapedByBody {
  Progression numbers;
  std::string ctx;
  std::optional<int64_t> axis;

  void declare(Declaration& op) override {
    op.name("_contrib_arange_like", {"_npx_arange_like"});
    op.doc("Evenly spaced numbers in the shape and dtype of the data.");
    op.input("data", "Any array.");
    op.attribute("start", numbers.start, "The first number.");
    numbers.declare_steps(op);
    op.attribute("ctx", ctx, "Has no effect: the result is on the data's device.");
    op.attribute("axis", axis, "Make only a vector as long as this axis.");
  }

  Values compute(Inputs& in) const override {
    const Shape shape = axis ? Shape{in[0].extent(*axis)} : in[0].shape();
    return {reshape(numbers.first(shape.count(), in[0].dtype()), shape)};
  }
};

struct Linspace : Counting {
  double start = 0;
  double stop = 0;
  int64_t num = 0;
  bool endpoint = true;

  void declare(Declaration& op) override {
    op.name("_linspace", {"_npi_linspace"});
    op.doc("A given count of evenly spaced numbers.");
    op.attribute("start", start, "The first number.").required();
    op.attribute("stop", stop, "The other end of the interval.").required();
    op.attribute("num", num, "The count.").required().at_least(0);
    op.attribute("endpoint", endpoint, "Make stop the last number, rather than the one after it.");
    declare_result(op);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {num}); }

  Values compute(Inputs& /*in*/) const override {
    const auto steps = static_cast<double>(std::max<int64_t>(1, endpoint ? num - 1 : num));
    const Value positions = iota(num, DType::kFloat64);
    return {fuse_one([&] {
      const Value numbers = positions * ((stop - start) / steps) + start;
      return cast(select(equal(positions, steps), stop, numbers), dtype);
    })};
  }
};

struct Eye : Counting {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t k = 0;

  void declare(Declaration& op) override {
    op.name("_eye");
    op.doc("A matrix with ones on one diagonal, and zeros elsewhere.");
    op.attribute("N", rows, "The number of rows.").required().at_least(0);
    op.attribute("M", columns, "The number of columns. 0 means N.").at_least(0);
    op.attribute("k", k, "How far the diagonal is above the main one.");
    declare_result(op);
  }

  void configure(Signature& /*signature*/) override {
    if (columns == 0) columns = rows;
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, {rows, columns}); }

  Values compute(Inputs& /*in*/) const override {
    const Value row = along_axis(iota(rows, DType::kInt64), 0, 2);
    const Value column = iota(columns, DType::kInt64);
    return {fuse_one([&] { return cast(equal(column - row, static_cast<double>(k)), dtype); })};
  }
};

const Register<Arange> arange;
const Register<ArangeLike> arange_like;
const Register<Linspace> linspace;
const Register<Eye> eye;

}  // namespace
}  // namespace moxie

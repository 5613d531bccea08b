// NumPy's ways of making an array from numbers alone, or from another's shape.
#include "ops/tensor/creation.h"

#include <cmath>
#include <numbers>

#include "ops/numpy/common.h"

namespace moxie {
namespace {

// Its shape follows from other attributes.
struct Described : Creation {
  void declare_type(Declaration& op) const {
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
    op.attribute("dtype", dtype, "The type of the result.");
  }
};

// Each element's column minus its row.
Value offsets_from_diagonal(int64_t rows, int64_t columns) {
  return iota(columns, DType::kInt64) - along_axis(iota(rows, DType::kInt64), 0, 2);
}

struct Range : Described {
  double start = 0;
  std::optional<double> stop;
  double step = 1;
  int repeat = 1;
  bool infer_range = false;

  void declare(Declaration& op) override {
    op.name("_npi_arange");
    op.doc("Evenly spaced numbers, up to a bound that is left out. There may be none.");
    op.attribute("start", start, "The first number.").required();
    op.attribute("stop", stop, "The bound, which must be given.");
    op.attribute("step", step, "The distance between numbers.");
    op.attribute("repeat", repeat, "Must be 1.").range(1, 1);
    op.attribute("infer_range", infer_range, "Has no effect.");
    declare_type(op);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(stop, "attribute 'stop': expected a number, found None");
    const double steps = std::ceil((*stop - start) / step);
    MOXIE_REQUIRE(step != 0 && steps < 0x1p63,
                  "expected a finite count of steps, found {} to {} in steps of {}", start, *stop,
                  step);
    shape = {static_cast<int64_t>(std::max(steps, 0.0))};
  }

  Value create(const TensorType& type) const override {
    const bool is_real = is_floating(dtype);
    const Value positions = iota(type.shape[0], is_real ? DType::kFloat64 : DType::kInt64);
    const auto number = [&](double x) { return is_real ? x : std::trunc(x); };
    return fuse_one([&] { return cast(positions * number(step) + number(start), dtype); });
  }
};

struct Logspace : Described {
  double start = 0;
  double stop = 0;
  int num = 0;
  bool endpoint = true;
  double base = 10;

  void declare(Declaration& op) override {
    op.name("_npi_logspace");
    op.doc("A base to the power of evenly spaced numbers.");
    op.attribute("start", start, "The first exponent.").required();
    op.attribute("stop", stop, "The other end of the exponents.").required();
    op.attribute("num", num, "The count.").required().at_least(0);
    op.attribute("endpoint", endpoint, "Make stop the last exponent, not the one after it.");
    op.attribute("base", base, "The base.");
    declare_type(op);
  }

  void configure(Signature& /*signature*/) override { shape = {num}; }

  Value create(const TensorType& /*type*/) const override {
    const double step = (stop - start) / std::max(1, endpoint ? num - 1 : num);
    const Value positions = iota(num, DType::kFloat64);
    return fuse_one([&] { return cast(power(base, positions * step + start), dtype); });
  }
};

struct Eye : Described {
  int64_t rows = 0;
  std::optional<int64_t> columns;
  int64_t k = 0;

  void declare(Declaration& op) override {
    op.name("_npi_eye");
    op.doc("A matrix with ones on one diagonal, and zeros elsewhere.");
    op.attribute("N", rows, "The number of rows.").required().at_least(0);
    op.attribute("M", columns, "The number of columns. None means N.").at_least(0);
    op.attribute("k", k, "How far the diagonal is above the main one.");
    declare_type(op);
  }

  void configure(Signature& /*signature*/) override { shape = {rows, columns.value_or(rows)}; }

  Value create(const TensorType& type) const override {
    MOXIE_REQUIRE(type.shape.rank() == 2, "expected the shape of a matrix, found {}", type.shape);
    const Value offsets = offsets_from_diagonal(type.shape[0], type.shape[1]);
    return fuse_one([&] { return cast(equal(offsets, static_cast<double>(k)), dtype); });
  }
};

struct Identity : Eye {
  void declare(Declaration& op) override {
    op.name("_npi_identity");
    op.doc("A matrix with ones on the main diagonal, and zeros elsewhere.");
    declare_result(op);
  }

  void configure(Signature& /*signature*/) override {}
};

struct Indices : Described {
  Dims dimensions;

  Indices() { dtype = DType::kInt32; }

  void declare(Declaration& op) override {
    op.name("_npi_indices");
    op.doc("For each axis of a grid, the coordinate of every point along it.");
    op.attribute("dimensions", dimensions, "The shape of the grid.").required().at_least(0);
    op.attribute("dtype", dtype, "The type of the result.");
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
  }

  void configure(Signature& /*signature*/) override {
    shape = joined({dimensions.size()}, dimensions);
  }

  Value create(const TensorType& type) const override {
    if (type.shape.contains(0)) return full(type, 0);
    Values grids;
    for (int axis = 0; axis < dimensions.size(); ++axis) {
      const Value line = along_axis(iota(dimensions[axis], dtype), axis + 1, shape.rank());
      grids.push_back(broadcast_to(line, joined({1}, dimensions)));
    }
    return concatenate(grids, 0);
  }
};

// a - b cos(t) + c cos(2 t), for t from 0 to 2 pi.
struct CosineWindow : Described {
  std::optional<int64_t> length;

  CosineWindow(const char* name, const char* title, std::array<double, 3> factors)
      : name_(name), title_(title), factors_(factors) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("The {} window.", title_));
    op.attribute("M", length, "The number of points, which must be given.");
    declare_type(op);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(length, "attribute 'M': expected a number, found None");
    shape = {std::max<int64_t>(*length, 0)};
  }

  Value create(const TensorType& type) const override {
    if (shape[0] <= 1) return full(type, 1);
    const Value positions = iota(shape[0], DType::kFloat64);
    return fuse_one([&] {
      const Value t = positions * (2 * std::numbers::pi / static_cast<double>(shape[0] - 1));
      return cast(factors_[0] - cos(t) * factors_[1] + cos(t * 2) * factors_[2], dtype);
    });
  }

 private:
  const char* name_;
  const char* title_;
  std::array<double, 3> factors_;
};

struct FullLike : SameShapeOperation {
  double fill_value = 0;
  std::string ctx;
  DType dtype = DType::kUnknown;

  void declare(Declaration& op) override {
    op.name("_npi_full_like");
    op.doc("One number, in the shape of an array.");
    op.input("a", "Any array.");
    op.attribute("fill_value", fill_value, "The number.").required();
    op.attribute("ctx", ctx, "Has no effect: the result is on the array's device.");
    op.attribute("dtype", dtype, "The type of the result; by default, the array's.")
        .choices({"None", "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64",
                  "int8", "uint8"});
  }

  void infer_types(TypeFacts& types) const override {
    dtype == DType::kUnknown ? types.unify() : types.set_output(0, dtype);
  }

  Values compute(Inputs& in) const override {
    return {full({in[0].shape(), dtype == DType::kUnknown ? in[0].dtype() : dtype}, fill_value)};
  }
};

struct DiagonalIndices : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("_npi_diag_indices_from");
    op.doc("For each axis, the int64 coordinates of the main diagonal.");
    op.input("data", "An array of two or more equal extents.");
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kInt64); }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    MOXIE_REQUIRE(data.rank() >= 2 && data == Shape(Dims::filled(data.rank(), data[0])),
                  "expected two or more equal extents, found shape {}", data);
    return {broadcast_to(iota(data[0], DType::kInt64), {data.rank(), data[0]})};
  }
};

struct LowerTriangle : ShapedByBody {
  int k = 0;

  void declare(Declaration& op) override {
    op.name("_npi_tril");
    op.doc("Clears the elements above a diagonal.");
    op.input("data", "Matrices in the last two axes. A vector is repeated to make a square.");
    op.attribute("k", k, "How far the last diagonal that stays is above the main one.");
  }

  Values compute(Inputs& in) const override {
    const Value& x = in[0];
    require_rank(x.shape(), 1);
    const Value offsets = offsets_from_diagonal(x.extent(x.rank() > 1 ? -2 : -1), x.extent(-1));
    return {select(cast(less_equal(offsets, k), x.dtype()), x, 0)};
  }
};

const Register<Range> range;
const Register<Logspace> logspace;
const Register<Eye> eye;
const Register<Identity> identity;
const Register<Indices> indices;
const Register<CosineWindow> windows{{"_npi_hanning", "Hann", {0.5, 0.5, 0}},
                                     {"_npi_hamming", "Hamming", {0.54, 0.46, 0}},
                                     {"_npi_blackman", "Blackman", {0.42, 0.5, 0.08}}};
const Register<FullLike> full_like;
const Register<DiagonalIndices> diagonal_indices;
const Register<LowerTriangle> lower_triangle;

}  // namespace
}  // namespace moxie

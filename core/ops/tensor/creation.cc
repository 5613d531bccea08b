// Operators that make arrays out of nothing but attributes, or indices.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/random.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// Whatever the attributes leave open comes from the graph around it, or from the given output.
struct Creation : Operation {
  Shape shape = Shape::unknown();
  std::string ctx;
  DType dtype = DType::kFloat32;

  Attribute& declare_result(Declaration& op) const {
    op.attribute("shape", shape, "The shape of the result.");
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
    return op.attribute("dtype", dtype, "The type of the result.");
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.set_output(0, shape); }
  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }
  std::string_view device() const override { return ctx; }

  virtual Value create(const TensorType& type) const = 0;

  Values compute(Inputs& in) const final {
    const TensorType& type = in.expected[0];
    MOXIE_REQUIRE(type.shape.is_complete(),
                  "expected a complete shape or an array to write to, found shape {}", type.shape);
    return {create(type)};
  }
};

struct Constant : Creation {
  Constant(const char* name, double value) : name_(name), value_(value) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("An array filled with {}.", value_));
    declare_result(op);
  }

  Value create(const TensorType& type) const override { return full(type, value_); }

 private:
  const char* name_;
  double value_;
};

struct ZerosWithoutDType : Creation {
  int code = -1;

  void declare(Declaration& op) override {
    op.name("_zeros_without_dtype");
    op.doc("Zeros that take their dtype from the graph around them.");
    op.attribute("shape", shape, "The shape of the result.");
    op.attribute("ctx", ctx, "The device, such as cpu(0). Symbols ignore it.");
    op.attribute("dtype", code, "The number that the C ABI gives a dtype, or -1.");
  }

  void configure(Signature& /*signature*/) override {
    dtype = code == -1 ? DType::kUnknown : dtype_from_code(code);
  }

  Value create(const TensorType& type) const override { return full(type, 0); }
};

struct Full : Creation {
  double value = 0;

  void declare(Declaration& op) override {
    op.name("_full");
    op.doc("An array filled with one number.");
    declare_result(op);
    op.attribute("value", value, "The number.").required();
  }

  Value create(const TensorType& type) const override { return full(type, value); }
};

struct SetValue : Full {
  void declare(Declaration& op) override {
    op.name("_set_value");
    op.doc("Fills a given array with one number.");
    op.attribute("src", value, "The number.").required();
  }

  void infer_types(TypeFacts& /*types*/) const override {}
};

struct Sampler : Creation {
  Sampler() { dtype = DType::kUnknown; }

  void declare_sample(Declaration& op) const {
    declare_result(op).choices({"None", "float16", "float32", "float64"});
  }

  // offset + scale * draw, rounded once.
  static Value sample(Value (*draw)(const TensorType&), const TensorType& type, double offset,
                      double scale) {
    const Value standard = draw({type.shape, compute_type(type.dtype)});
    return fuse_one([&] { return cast(standard * scale + offset, type.dtype); });
  }
};

struct RandomUniform : Sampler {
  double low = 0;
  double high = 1;

  void declare(Declaration& op) override {
    op.name("_random_uniform", {"random_uniform", "uniform"});
    op.doc("Random numbers, spread evenly over an interval.");
    op.attribute("low", low, "The lower bound.");
    op.attribute("high", high, "The upper bound.");
    declare_sample(op);
  }

  Value create(const TensorType& type) const override {
    return sample(random_uniform, type, low, high - low);
  }
};

struct RandomNormal : Sampler {
  double loc = 0;
  double scale = 1;

  void declare(Declaration& op) override {
    op.name("_random_normal", {"random_normal", "normal"});
    op.doc("Random numbers from a normal distribution.");
    op.attribute("loc", loc, "The mean.");
    op.attribute("scale", scale, "The standard deviation.").at_least(0);
    declare_sample(op);
  }

  Value create(const TensorType& type) const override {
    return sample(random_normal, type, loc, scale);
  }
};

struct OneHot : Operation {
  int depth = 0;
  double on_value = 1;
  double off_value = 0;
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("one_hot");
    op.doc("Turns each index into a vector that marks that position.");
    op.input("indices", "Positions. One that is out of range marks nothing.");
    op.attribute("depth", depth, "The length of the vectors.").required().at_least(0);
    op.attribute("on_value", on_value, "The number at the position.");
    op.attribute("off_value", off_value, "The number everywhere else.");
    op.attribute("dtype", dtype, "The type of the result.");
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, dtype); }

  Values compute(Inputs& in) const override {
    Shape column = in[0].shape();
    column.push_back(1);
    const Value indices = reshape(cast(in[0], DType::kInt64), column);
    const Value positions = iota(depth, DType::kInt64);
    return {fuse_one(
        [&] { return select(cast(equal(indices, positions), dtype), on_value, off_value); })};
  }
};

const Register<Constant> constants{{"_zeros", 0}, {"_ones", 1}};
const Register<ZerosWithoutDType> zeros_without_dtype;
const Register<Full> full_operator;
const Register<SetValue> set_value;
const Register<RandomUniform> uniform;
const Register<RandomNormal> normal;
const Register<OneHot> one_hot;

}  // namespace
}  // namespace moxie

// Operators that make arrays out of nothing but attributes, or indices.
#include "ops/tensor/creation.h"

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/stand_ins.h"

namespace moxie {
namespace {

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
    op.name("_full", {"_npi_full"});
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

struct OneHot : ShapedByBody {
  int depth = 0;
  double on_value = 1;
  double off_value = 0;
  DType dtype = DType::kFloat32;

  void declare(Declaration& op) override {
    op.name("one_hot", {"_npx_one_hot"});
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

const Register<Constant> constants{
    {"_zeros", 0}, {"_ones", 1}, {"_npi_zeros", 0}, {"_npi_ones", 1}};
const Register<ZerosWithoutDType> zeros_without_dtype;
const Register<Full> full_operator;
const Register<SetValue> set_value;
const Register<OneHot> one_hot;

}  // namespace
}  // namespace moxie

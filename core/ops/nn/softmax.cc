#include <limits>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct SoftmaxFamily : Operation {
  int axis = -1;
  std::optional<double> temperature;
  DType dtype = DType::kUnknown;
  std::optional<bool> use_length = false;

  void declare_attributes(Declaration& op, const char* use_length_doc) const {
    op.attribute("axis", axis, "The axis that holds the classes.");
    op.attribute("temperature", temperature, "A number by which the data is divided first.");
    op.attribute("dtype", dtype, "The type of the result; by default, the data's.")
        .choices({"None", "float16", "float32", "float64"});
    op.attribute("use_length", use_length, use_length_doc);
  }

  void infer_shapes(ShapeFacts& shapes) const override { shapes.unify(1); }

  void infer_types(TypeFacts& types) const override {
    if (dtype == DType::kUnknown) return types.unify(1);
    types.set_output(0, dtype);
  }

  virtual Value normalize(const Value& scores, const Values& in) const = 0;

  Values compute(Inputs& in) const final {
    const DType result = dtype == DType::kUnknown ? in[0].dtype() : dtype;
    if (dtype == DType::kUnknown) require_floating(in[0]);
    Value scores = reshape(in[0], in[0].rank() == 0 ? Shape{1} : in[0].shape());
    if (temperature || result != scores.dtype()) {
      scores = cast(scores, compute_type(scores.dtype(), result));
    }
    if (temperature) scores = scores / *temperature;
    return {reshape(cast(normalize(scores, in), result), in[0].shape())};
  }
};

struct Softmax : SoftmaxFamily {
  void declare(Declaration& op) override {
    op.name("softmax", {"_npx_softmax"});
    op.doc("Turns scores into probabilities: exp(x) / sum(exp(x)) along an axis.");
    op.input("data", "The scores.");
    op.input("length", "How many classes count at each place. The others get probability 0.");
    declare_attributes(op, "Take the input length.");
  }

  void configure(Signature& signature) override {
    if (!use_length.value_or(false)) signature.drop_input("length");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    SoftmaxFamily::infer_shapes(shapes);
    if (shapes.input_count() == 1 || !shapes.input(0).has_rank()) return;
    shapes.set_input(1, or_vector(without_axes(shapes.input(0), {axis})));
  }

  Value normalize(const Value& scores, const Values& in) const override {
    if (in.size() == 1) return softmax(scores, axis);
    Shape places = scores.shape();
    places[normalize_axis(axis, scores.rank())] = 1;
    const Value classes = along_axis(iota(scores.extent(axis), DType::kInt64), axis, scores.rank());
    const Value lengths = reshape(cast(in[1], DType::kInt64), places);
    const Value counts = cast(less(classes, lengths), scores.dtype());
    const Value masked = select(counts, scores, -std::numeric_limits<double>::infinity());
    return select(counts, softmax(masked, axis), 0);
  }
};

struct LogSoftmax : SoftmaxFamily {
  void declare(Declaration& op) override {
    op.name("log_softmax", {"_npx_log_softmax"});
    op.doc("The logarithm of softmax, computed without underflow.");
    op.input("data", "The scores.");
    declare_attributes(op, "Must be false.");
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(!use_length.value_or(false), "only softmax can take a length");
  }

  Value normalize(const Value& scores, const Values& /*in*/) const override {
    return log_softmax(scores, axis);
  }
};

struct Softmin : LogSoftmax {
  void declare(Declaration& op) override {
    op.name("softmin");
    op.doc("The softmax of the negated data.");
    op.input("data", "The costs.");
    declare_attributes(op, "Must be false.");
  }

  Value normalize(const Value& scores, const Values& /*in*/) const override {
    return softmax(-scores, axis);
  }
};

struct SoftmaxActivation : SameShapeOperation {
  std::string mode = "instance";

  void declare(Declaration& op) override {
    op.name("SoftmaxActivation");
    op.doc("The form of softmax that older models use.");
    op.input("data", "The scores.");
    op.attribute("mode", mode, "instance: along the last axis. channel: along axis 1.")
        .choices({"instance", "channel"});
  }

  Values compute(Inputs& in) const override { return {softmax(in[0], mode == "channel" ? 1 : -1)}; }
};

const Register<Softmax> softmax_operator;
const Register<LogSoftmax> log_softmax_operator;
const Register<Softmin> softmin;
const Register<SoftmaxActivation> softmax_activation;

}  // namespace
}  // namespace moxie

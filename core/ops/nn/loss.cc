// Loss heads: the output is a prediction, and the gradient is that of a loss which is never
// computed.
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

// In a type that can hold counts and their reciprocals.
Value widened(const Value& x) { return cast(x, compute_type(x.dtype(), DType::kFloat32)); }

// How many of the flags are 1, as a divisor: a scalar of at least 1.
Value divisor_from(const Value& flags) {
  return maximum(reshape(sum(flags, Dims::range(flags.rank())), {}), 1);
}

double divisor_from(int64_t count) { return static_cast<double>(std::max<int64_t>(count, 1)); }

// The output has the data's shape, and the labels its batch size. Returns whether the rest of the
// labels' shape can be decided.
bool infer_batch(ShapeFacts& shapes) {
  shapes.unify(1, 1);
  Shape data = shapes.input(0);
  if (!data.has_rank()) return false;
  require_rank(data, 1);
  if (data[0] == kUnknownExtent && shapes.input(1).rank() > 0) {
    data[0] = shapes.input(1)[0];
    shapes.set_input(0, data);
    shapes.unify(1, 1);
  }
  return data.is_complete();
}

// The labels get the first of the shapes that fits what is known about them.
void choose_label_shape(ShapeFacts& shapes, const std::vector<Shape>& choices) {
  const auto fitting =
      std::ranges::find_if(choices, [&](Shape choice) { return choice.merge(shapes.input(1)); });
  shapes.set_input(1, fitting == choices.end() ? choices[0] : *fitting);
}

struct SoftmaxOutput : Operation {
  double grad_scale = 1;
  double ignore_label = -1;
  bool multi_output = false;
  bool use_ignore = false;
  bool preserve_shape = false;
  std::string normalization = "null";
  bool out_grad = false;
  double smooth_alpha = 0;

  void declare(Declaration& op) override {
    op.name("SoftmaxOutput", {"Softmax"});
    op.doc("Softmax, with the gradient of the cross-entropy between it and the labels.");
    op.loss_head();
    op.input("data", "The scores. By default all axes after the first hold classes.");
    op.input("label", "The indices of the right classes, or probabilities shaped like the data.");
    op.attribute("grad_scale", grad_scale, "A factor for the gradient.");
    op.attribute("ignore_label", ignore_label, "The label that marks an example as not valid.");
    op.attribute("multi_output", multi_output,
                 "Classes are along axis 1, and the gradient is averaged over further axes.");
    op.attribute("use_ignore", use_ignore, "Give no gradient to examples that are not valid.");
    op.attribute("preserve_shape", preserve_shape, "Classes are along the last axis.");
    op.attribute("normalization", normalization,
                 "Divide the gradient by nothing, the number of examples, or that of valid ones.")
        .choices({"null", "batch", "valid"});
    op.attribute("out_grad", out_grad, "Multiply the gradient by that of the output.");
    op.attribute("smooth_alpha", smooth_alpha,
                 "The probability that is spread over the wrong classes, unless multi_output.")
        .range(0, 1);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!infer_batch(shapes)) return;
    const Shape data = shapes.input(0);
    if (data.rank() == 1) return shapes.set_input(1, data);
    if (!multi_output) return choose_label_shape(shapes, {without_axes(data, {-1}), data});
    Shape one_channel = data;
    one_channel[1] = 1;
    choose_label_shape(
        shapes, {{data[0], data.from(2).product()}, without_axes(data, {1}), one_channel, data});
  }

  // The data as (examples, classes, places).
  Shape arranged(const Shape& data) const {
    if (multi_output) {
      require_rank(data, 2);
      return {data[0], data[1], data.from(2).product()};
    }
    const int first_class_axis = preserve_shape ? data.rank() - 1 : 1;
    return {data.slice(0, first_class_axis).product(), data.from(first_class_axis).product(), 1};
  }

  Values compute(Inputs& in) const override {
    const Shape& data = in[0].shape();
    return {reshape(softmax(reshape(in[0], arranged(data)), 1), data)};
  }

  Value gradient_for_indices(const Value& output, const Value& label) const {
    const Shape shape = arranged(output.shape());
    const int64_t count = label.shape().count();
    const Value all_indices = trunc(reshape(widened(label), {count}));
    // Where several axes hold classes there are more labels than examples, and the first count.
    const Value indices =
        reshape(slice_axis(all_indices, 0, 0, shape[0] * shape[2]), {shape[0], 1, shape[2]});
    const Value classes = along_axis(iota(shape[1], indices.dtype()), 1, 3);
    const Value probabilities = reshape(output, shape);
    const double smoothing = multi_output ? 0 : smooth_alpha;
    const int64_t examples = normalization == "batch" ? count : shape[2];
    const Term divisor = normalization == "valid"
                             ? Term(divisor_from(not_equal(all_indices, ignore_label)))
                             : Term(divisor_from(examples));
    const Value result = fuse_one([&] {
      const Value target =
          select(equal(classes, indices), 1 - smoothing, smoothing / divisor_from(shape[1] - 1));
      const Value error = (widened(probabilities) - target) * grad_scale / divisor;
      return cast(use_ignore ? select(equal(indices, ignore_label), 0, error) : error,
                  output.dtype());
    });
    return reshape(result, output.shape());
  }

  Values gradient(const Backward& backward) const override {
    const Value& output = backward.outputs[0];
    const Value& label = backward.inputs[1];
    if (output.shape().contains(0)) return {};
    const Value result = label.shape() == output.shape() ? (output - label) * grad_scale
                                                         : gradient_for_indices(output, label);
    return {out_grad ? result * backward.gradient() : result};
  }
};

struct SVMOutput : Operation {
  double margin = 1;
  double regularization_coefficient = 1;
  bool use_linear = false;

  void declare(Declaration& op) override {
    op.name("SVMOutput");
    op.doc("The data, with the gradient of a hinge loss for each class against the rest.");
    op.loss_head();
    op.input("data", "The scores, with classes along the last axis.");
    op.input("label", "The indices of the right classes.");
    op.attribute("margin", margin, "How far from zero a score must be to cost nothing.");
    op.attribute("regularization_coefficient", regularization_coefficient,
                 "A factor for the gradient.");
    op.attribute("use_linear", use_linear, "Use the hinge loss itself, and not its square.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (infer_batch(shapes)) shapes.set_input(1, or_vector(without_axes(shapes.input(0), {-1})));
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    return {in[0]};
  }

  Values gradient(const Backward& backward) const override {
    const Value& x = backward.inputs[0];
    Shape column = x.shape();
    column.back() = 1;
    const Value label = trunc(reshape(widened(backward.inputs[1]), column));
    const Value classes = iota(x.extent(-1), label.dtype());
    return {fuse_one([&] {
      const Value side = select(equal(classes, label), -1, 1);
      const Value violation = margin + side * widened(x);
      const Value slope = use_linear ? greater(violation, 0) : 2 * relu(violation);
      return cast(side * slope * regularization_coefficient, x.dtype());
    })};
  }
};

enum class Regression { kLinear, kLogistic, kAbsolute };

struct RegressionOutput : Operation {
  double grad_scale = 1;

  RegressionOutput(Regression kind, const char* name, const char* doc)
      : kind_(kind), name_(name), doc_(doc) {}

  void declare(Declaration& op) override {
    op.name(name_, {fmt::format("_sparse_{}", name_)});
    op.doc(doc_);
    op.loss_head();
    op.input("data", "A batch of predictions.");
    op.input("label", "The targets, as many for each example as it has predictions.");
    op.attribute("grad_scale", grad_scale, "A factor for the gradient.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!infer_batch(shapes)) return;
    const Shape data = shapes.input(0);
    const Shape& label = shapes.input(1);
    const bool is_complete = label.is_complete() && label.rank() > 0;
    if (is_complete && label[0] == data[0] && label.count() == data.count()) return;
    const bool is_column = data.rank() == 2 && data[1] == 1;
    choose_label_shape(shapes, {is_column ? Shape{data[0]} : data, data});
  }

  Values compute(Inputs& in) const override {
    require_floating(in[0]);
    return {kind_ == Regression::kLogistic ? sigmoid(in[0]) : in[0]};
  }

  Values gradient(const Backward& backward) const override {
    const Value& output = backward.outputs[0];
    const Value label = reshape(backward.inputs[1], output.shape());
    const double scale = grad_scale / divisor_from(output.shape().from(1).product());
    if (kind_ == Regression::kAbsolute) return {select(greater(output, label), scale, -scale)};
    return {(output - label) * scale};
  }

 private:
  Regression kind_;
  const char* name_;
  const char* doc_;
};

struct MakeLoss : SameShapeOperation {
  double grad_scale = 1;
  double valid_thresh = 0;
  std::string normalization = "null";

  void declare(Declaration& op) override {
    op.name("MakeLoss");
    op.doc("Marks the data as a loss whose sum is to be minimized, with a weight.");
    op.loss_head();
    op.input("data", "The loss.");
    op.attribute("grad_scale", grad_scale, "The gradient, before normalization.");
    op.attribute("valid_thresh", valid_thresh, "Elements above this are valid.");
    op.attribute(
          "normalization", normalization,
          "Divide the gradient by nothing, by the product of all extents but the last, or by "
          "the number of valid elements.")
        .choices({"null", "batch", "valid"});
  }

  Values compute(Inputs& in) const override { return {in[0]}; }

  Values gradient(const Backward& backward) const override {
    const Value& x = backward.inputs[0];
    if (normalization == "valid") {
      const Value each = grad_scale / divisor_from(greater(widened(x), valid_thresh));
      return {broadcast_to(cast(each, x.dtype()), x.shape())};
    }
    const int batch_rank = normalization == "batch" ? std::max(x.rank() - 1, 0) : 0;
    return {full(x.type(), grad_scale / divisor_from(x.shape().slice(0, batch_rank).product()))};
  }
};

struct PlainLoss : MakeLoss {
  void declare(Declaration& op) override {
    op.name("make_loss", {"_sparse_make_loss"});
    op.doc("Marks the data as a loss whose sum is to be minimized.");
    op.loss_head();
    op.input("data", "The loss.");
    op.outputs({"loss"});
  }
};

const Register<SoftmaxOutput> softmax_output;
const Register<SVMOutput> svm_output;
const Register<RegressionOutput> regression_output{
    {Regression::kLinear, "LinearRegressionOutput",
     "The data, with the gradient of half of each example's mean squared error."},
    {Regression::kLogistic, "LogisticRegressionOutput",
     "The sigmoid of the data, with the gradient of each example's mean cross-entropy."},
    {Regression::kAbsolute, "MAERegressionOutput",
     "The data, with the gradient of each example's mean absolute error."},
};
const Register<MakeLoss> make_loss;
const Register<PlainLoss> plain_loss;

}  // namespace
}  // namespace moxie

// Losses: layers from predictions and labels to a value for each example.
#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

Symbol times(const Symbol& x, double factor) {
  return factor == 1 ? x : call("_mul_scalar", {x}, {{"scalar", text(factor)}});
}

Symbol times(const Symbol& x, const Symbol& y) { return call("broadcast_mul", {x, y}); }

Symbol one_minus(const Symbol& x) { return call("_rminus_scalar", {x}, {{"scalar", "1"}}); }

Symbol labels_like_predictions(const Symbols& in) { return call("reshape_like", {in[1], in[0]}); }

struct Loss : BuiltinLayer {
  std::optional<double> weight;

  void declare(Schema& schema) override {
    schema.attribute("weight", weight, "Multiplies the loss.");
  }

  // `position` is that of the optional sample_weight among the inputs.
  Symbol weighted(const Symbol& loss, const Symbols& in, size_t position) const {
    return times(in.size() > position ? times(loss, in[position]) : loss, weight.value_or(1));
  }
};

// The mean over each example's elements.
struct MeanLoss : Loss {
  int batch_axis = 0;

  virtual Symbol elements(const Symbols& in) const = 0;

  void declare(Schema& schema) override {
    Loss::declare(schema);
    schema.attribute("batch_axis", batch_axis, "The axis of the examples.");
  }
  bool takes_input_count(size_t count) const override { return count == 2 || count == 3; }
  std::string_view input_names() const override {
    return "predictions, labels and perhaps sample weights";
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const final {
    return call("mean", {weighted(elements(in), in, 2)},
                {{"axis", text(batch_axis)}, {"exclude", "True"}});
  }
};

struct Distance : MeanLoss {
  explicit Distance(bool squared) : is_squared(squared) {}

  bool is_squared;

  Symbol elements(const Symbols& in) const override {
    const Symbol error = call("elemwise_sub", {labels_like_predictions(in), in[0]});
    return is_squared ? times(call("square", {error}), 0.5) : call("abs", {error});
  }
};

struct SoftmaxCrossEntropy : MeanLoss {
  int axis = -1;
  bool sparse_label = true;
  bool from_logits = false;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("axis", axis, "The axis of the classes.");
    schema.attribute("sparse_label", sparse_label, "Whether labels are indices of classes.");
    schema.attribute("from_logits", from_logits, "Whether predictions are log probabilities.");
  }

  Symbol elements(const Symbols& in) const override {
    const Symbol logs = from_logits ? in[0] : call("log_softmax", {in[0]}, {{"axis", text(axis)}});
    const AttributeMap along{{"axis", text(axis)}, {"keepdims", "True"}};
    return times(sparse_label ? call("pick", {logs, in[1]}, along)
                              : call("sum", {times(logs, labels_like_predictions(in))}, along),
                 -1);
  }
};

struct SigmoidCrossEntropy : MeanLoss {
  bool from_sigmoid = false;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("from_sigmoid", from_sigmoid, "Whether predictions are probabilities.");
  }
  bool takes_input_count(size_t count) const override { return count >= 2 && count <= 4; }
  std::string_view input_names() const override {
    return "predictions, labels, and perhaps sample weights and the weights of positives";
  }

  // Minus the logarithm of the probability that is predicted for a label of 1, or of 0.
  Symbol surprise(const Symbol& prediction, bool is_positive) const {
    if (!from_sigmoid) {
      return call("Activation", {times(prediction, is_positive ? -1 : 1)},
                  {{"act_type", "softrelu"}});
    }
    const Symbol probability = is_positive ? prediction : one_minus(prediction);
    return times(call("log", {call("_plus_scalar", {probability}, {{"scalar", "1e-12"}})}), -1);
  }

  Symbol elements(const Symbols& in) const override {
    const Symbol labels = labels_like_predictions(in);
    const Symbol positive = times(surprise(in[0], true), labels);
    return call("elemwise_add", {in.size() > 3 ? times(positive, in[3]) : positive,
                                 times(surprise(in[0], false), one_minus(labels))});
  }
};

struct Ctc : Loss {
  std::string layout = "NTC";
  std::string label_layout = "NT";

  void declare(Schema& schema) override {
    Loss::declare(schema);
    schema.attribute("layout", layout, "That of the predictions.").choices({"NTC", "TNC"});
    schema.attribute("label_layout", label_layout, "That of the labels.").choices({"NT", "TN"});
  }
  bool takes_input_count(size_t count) const override { return count >= 2 && count <= 5; }
  std::string_view input_names() const override {
    return "predictions, labels, and perhaps the lengths of each and sample weights";
  }

  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const override {
    Symbols operands = in;
    operands.resize(std::min<size_t>(in.size(), 4));
    if (layout == "NTC") operands[0] = swap_axes(in[0], 0, 1);
    if (label_layout == "TN") operands[1] = swap_axes(in[1], 0, 1);
    const Symbol loss = call("CTCLoss", operands,
                             {{"use_data_lengths", text(in.size() > 2)},
                              {"use_label_lengths", text(in.size() > 3)},
                              {"blank_label", "last"}});
    return weighted(loss, in, 4);
  }
};

constexpr CatalogEntry<Layer> kLosses[] = {
    {"l1loss", make_builtin<Distance, false>},
    {"l2loss", make_builtin<Distance, true>},
    {"softmaxcrossentropyloss", make_builtin<SoftmaxCrossEntropy>},
    {"softmaxceloss", make_builtin<SoftmaxCrossEntropy>},
    {"sigmoidbinarycrossentropyloss", make_builtin<SigmoidCrossEntropy>},
    {"sigmoidbceloss", make_builtin<SigmoidCrossEntropy>},
    {"ctcloss", make_builtin<Ctc>},
};

}  // namespace

LayerCatalog loss_layers() { return kLosses; }

}  // namespace moxie::nn

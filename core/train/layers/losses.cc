// Losses: layers from predictions and labels to a value for each example.
#include <cmath>
#include <numbers>

#include "train/layers/builtin.h"

namespace moxie::nn {
namespace {

Symbol with_scalar(std::string_view op, const Symbol& x, double scalar) {
  return call(op, {x}, {{"scalar", text(scalar)}});
}

Symbol times(const Symbol& x, double factor) {
  return factor == 1 ? x : with_scalar("_mul_scalar", x, factor);
}

Symbol times(const Symbol& x, const Symbol& y) { return call("broadcast_mul", {x, y}); }

Symbol plus(const Symbol& x, double term) { return with_scalar("_plus_scalar", x, term); }

Symbol plus(const Symbol& x, const Symbol& y) { return call("elemwise_add", {x, y}); }

Symbol minus(const Symbol& x, const Symbol& y) { return call("elemwise_sub", {x, y}); }

Symbol one_minus(const Symbol& x) { return with_scalar("_rminus_scalar", x, 1); }

Symbol softplus(const Symbol& x) { return call("Activation", {x}, {{"act_type", "softrelu"}}); }

Symbol guarded_log(const Symbol& x, double guard = 1e-12) { return call("log", {plus(x, guard)}); }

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

// Weighs elements and reduces them, mostly to each example's mean.
struct MeanLoss : Loss {
  int batch_axis = 0;
  size_t weights_position = 2;

  virtual Symbol elements(const Symbols& in) const = 0;
  virtual Symbol reduced(const Symbol& all) const { return per_example("mean", all); }

  Symbol per_example(std::string_view reduction, const Symbol& all) const {
    return call(reduction, {all}, {{"axis", text(batch_axis)}, {"exclude", "True"}});
  }

  void declare(Schema& schema) override {
    Loss::declare(schema);
    schema.attribute("batch_axis", batch_axis, "The axis of the examples.");
  }
  bool takes_input_count(size_t count) const override {
    return count == weights_position || count == weights_position + 1;
  }
  std::string_view input_names() const override {
    return "predictions, labels and perhaps sample weights";
  }
  Symbol apply(const Symbols& in, const Symbols& /*parameters*/) const final {
    return reduced(weighted(elements(in), in, weights_position));
  }
};

struct Distance : MeanLoss {
  explicit Distance(bool squared) : is_squared(squared) {}

  bool is_squared;

  Symbol elements(const Symbols& in) const override {
    const Symbol error = minus(labels_like_predictions(in), in[0]);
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
    if (!from_sigmoid) return softplus(times(prediction, is_positive ? -1 : 1));
    return times(guarded_log(is_positive ? prediction : one_minus(prediction)), -1);
  }

  Symbol elements(const Symbols& in) const override {
    const Symbol labels = labels_like_predictions(in);
    const Symbol positive = times(surprise(in[0], true), labels);
    return plus(in.size() > 3 ? times(positive, in[3]) : positive,
                times(surprise(in[0], false), one_minus(labels)));
  }
};

struct Logistic : MeanLoss {
  std::string label_format = "signed";

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("label_format", label_format, "Labels are -1 and 1, or else 0 and 1.")
        .choices({"binary", "signed"});
  }
  Symbol elements(const Symbols& in) const override {
    Symbol labels = labels_like_predictions(in);
    if (label_format == "signed") labels = times(plus(labels, 1), 0.5);
    return plus(times(softplus(times(in[0], -1)), labels),
                times(softplus(in[0]), one_minus(labels)));
  }
};

struct Divergence : MeanLoss {
  bool from_logits = true;
  int axis = -1;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("from_logits", from_logits, "Whether predictions are log probabilities.");
    schema.attribute("axis", axis, "The axis of the classes.");
  }
  Symbol elements(const Symbols& in) const override {
    const Symbol logs = from_logits ? in[0] : call("log_softmax", {in[0]}, {{"axis", text(axis)}});
    return times(in[1], call("broadcast_sub", {guarded_log(in[1]), logs}));
  }
  Symbol reduced(const Symbol& all) const override { return per_example("sum", all); }
};

struct Huber : MeanLoss {
  double rho = 1;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("rho", rho, "The error at which the square becomes a line.");
  }
  void build() override {
    MOXIE_REQUIRE(rho > 0, ErrorKind::kValue, "expected rho to be above 0, found {}", rho);
  }
  Symbol elements(const Symbols& in) const override {
    const Symbol error = minus(labels_like_predictions(in), in[0]);
    return times(with_scalar("smooth_l1", times(error, 1 / rho), 1), rho);
  }
};

struct MarginLoss : MeanLoss {
  double margin = 1;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("margin", margin, "Where the loss begins.");
  }
};

struct Hinge : MarginLoss {
  explicit Hinge(bool squared) : is_squared(squared) {}

  bool is_squared;

  Symbol elements(const Symbols& in) const override {
    const Symbol score = times(in[0], labels_like_predictions(in));
    const Symbol shortfall = call("relu", {with_scalar("_rminus_scalar", score, margin)});
    return is_squared ? call("square", {shortfall}) : shortfall;
  }
};

struct Triplet : MarginLoss {
  Triplet() { weights_position = 3; }

  std::string_view input_names() const override {
    return "predictions, positives, negatives and perhaps sample weights";
  }
  Symbol elements(const Symbols& in) const override {
    const auto distance = [&](const Symbol& other) {
      return call("square", {minus(labels_like_predictions({in[0], other}), in[0])});
    };
    const Symbol excess = per_example("sum", minus(distance(in[1]), distance(in[2])));
    return call("relu", {plus(excess, margin)});
  }
  Symbol reduced(const Symbol& all) const override { return all; }
};

struct CosineEmbedding : MarginLoss {
  CosineEmbedding() {
    margin = 0;
    weights_position = 3;
  }

  std::string_view input_names() const override {
    return "two sets of vectors, labels and perhaps sample weights";
  }
  Symbol elements(const Symbols& in) const override {
    const auto column = [](const Symbol& x) {
      return call("Reshape", {x}, {{"shape", "(-1, 1)"}});
    };
    const auto along_last = [&](std::string_view op, const Symbol& x) {
      return column(call(op, {x}, {{"axis", "-1"}}));
    };
    const auto is = [&](int label) { return with_scalar("_equal_scalar", column(in[2]), label); };
    const Symbol first = call("reshape_like", {in[0], in[1]});
    const Symbol lengths = times(along_last("norm", first), along_last("norm", in[1]));
    const Symbol cosine = call("elemwise_div", {along_last("sum", times(first, in[1])),
                                                with_scalar("_maximum_scalar", lengths, 1e-12)});
    return plus(times(one_minus(cosine), is(1)),
                times(call("relu", {plus(cosine, -margin)}), is(-1)));
  }
  Symbol reduced(const Symbol& all) const override { return all; }
};

struct Poisson : MeanLoss {
  bool from_logits = true;
  bool compute_full = false;
  double epsilon = 1e-8;

  void declare(Schema& schema) override {
    MeanLoss::declare(schema);
    schema.attribute("from_logits", from_logits, "Whether predictions are logarithms of rates.");
    schema.attribute("compute_full", compute_full, "Whether log(label!) is added.");
    schema.attribute("epsilon", epsilon, "Added to a rate before its logarithm.").at_least(0);
  }

  // Stirling's approximation, and 0 up to a count of 1.
  static Symbol log_factorial(const Symbol& counts) {
    const Symbol n = with_scalar("_maximum_scalar", counts, 1);
    const Symbol leading = minus(times(plus(n, 0.5), call("log", {n})), n);
    return times(plus(leading, std::log(2 * std::numbers::pi) / 2),
                 with_scalar("_greater_scalar", counts, 1));
  }
  Symbol elements(const Symbols& in) const override {
    const Symbol counts = labels_like_predictions(in);
    const Symbol loss = from_logits ? minus(call("exp", {in[0]}), times(counts, in[0]))
                                    : minus(in[0], times(counts, guarded_log(in[0], epsilon)));
    return compute_full ? plus(loss, log_factorial(counts)) : loss;
  }
  Symbol reduced(const Symbol& all) const override { return call("mean", {all}); }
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
    {"logisticloss", make_builtin<Logistic>},
    {"kldivloss", make_builtin<Divergence>},
    {"huberloss", make_builtin<Huber>},
    {"hingeloss", make_builtin<Hinge, false>},
    {"squaredhingeloss", make_builtin<Hinge, true>},
    {"tripletloss", make_builtin<Triplet>},
    {"cosineembeddingloss", make_builtin<CosineEmbedding>},
    {"poissonnllloss", make_builtin<Poisson>},
    {"ctcloss", make_builtin<Ctc>},
};

}  // namespace

LayerCatalog loss_layers() { return kLosses; }

}  // namespace moxie::nn

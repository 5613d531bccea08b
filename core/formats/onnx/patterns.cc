// Each pattern is found from its last step, which is then rewritten to read the pattern's own
// inputs. The steps before it stay for whatever else uses them.
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "formats/onnx/outline.h"
#include "ops/eager.h"

namespace moxie::onnx_format {
namespace {

using Name = std::optional<std::string>;
using Pair = std::pair<std::string, std::string>;

class Matcher {
 public:
  explicit Matcher(Outline& graph) : graph_(graph) {
    for (const Step& step : graph.steps) {
      for (const std::string& name : step.outputs) makers_[name] = &step;
    }
  }

  void run() {
    for (current_ = graph_.steps.begin(); current_ != graph_.steps.end(); ++current_) {
      Step& step = *current_;
      if (step.inputs.size() != 2 || step.outputs.size() != 1) continue;
      if (step.is("Add")) fuse_layer_norm(step);
      if (step.is("Mul")) fuse_rms_norm(step);
      if (step.is("Mul")) fuse_gelu(step);
      if (step.is("MatMul")) fuse_attention(step);
    }
    for (current_ = graph_.steps.begin(); current_ != graph_.steps.end(); ++current_) {
      if (current_->is("Pow") && current_->inputs.size() == 2) multiply_out(*current_);
    }
  }

 private:
  const Step* maker(const Name& name, std::string_view type, size_t least_inputs = 1) const {
    const auto found = name ? makers_.find(*name) : makers_.end();
    if (found == makers_.end()) return nullptr;
    return found->second->is(type) && found->second->inputs.size() >= least_inputs ? found->second
                                                                                   : nullptr;
  }

  Name argument(const Name& name, std::string_view type) const {
    const Step* step = maker(name, type);
    return step ? Name(step->inputs[0]) : std::nullopt;
  }

  // The operands of the step that makes it; both ways round for a sum or a product.
  std::vector<Pair> operands(const Name& name, std::string_view type) const {
    const Step* step = maker(name, type, 2);
    if (!step) return {};
    std::vector<Pair> orders{{step->inputs[0], step->inputs[1]}};
    if (type == "Add" || type == "Mul") orders.emplace_back(step->inputs[1], step->inputs[0]);
    return orders;
  }

  std::optional<double> number(const std::string& name) const {
    const Tensor* tensor = graph_.tensor(name);
    if (!tensor || tensor->array.shape().count() != 1 || tensor->array.shape().rank() > 1)
      return {};
    double value = 0;
    as_dtype(tensor->array, DType::kFloat64).copy_to_host(&value, 1);
    return value;
  }

  bool is_near(const std::string& name, double value) const {
    constexpr double kTolerance = 1e-6;
    return std::abs(number(name).value_or(NAN) - value) <= kTolerance * std::abs(value);
  }

  // x, if the name is that of type(x, value).
  Name beside(const Name& name, std::string_view type, double value) const {
    for (const auto& [x, other] : operands(name, type)) {
      if (is_near(other, value)) return x;
    }
    return {};
  }

  Name squared(const Name& name) const {
    const std::vector<Pair> factors = operands(name, "Mul");
    return !factors.empty() && factors[0].first == factors[0].second ? factors[0].first
                                                                     : beside(name, "Pow", 2);
  }

  Name averaged_over_rows(const Name& name) const {
    const Step* mean = maker(name, "ReduceMean");
    if (!mean || !mean->typed().flag("keepdims", true)) return {};
    const bool is_last = mean->inputs.size() > 1
                             ? number(mean->inputs[1]) == -1
                             : mean->typed().integers("axes") == onnx_ops::Integers{-1};
    return is_last ? Name(mean->inputs[0]) : std::nullopt;
  }

  struct Normalized {
    std::string data;
    double eps;
  };

  // data / sqrt(mean(data * data) + eps)
  std::optional<Normalized> normalized(const std::string& name) const {
    std::vector<std::pair<std::string, Name>> quotients;
    for (const auto& [data, divisor] : operands(name, "Div")) quotients.emplace_back(data, divisor);
    for (const auto& [data, factor] : operands(name, "Mul")) {
      quotients.emplace_back(data, argument(factor, "Reciprocal"));
      for (const auto& [one, divisor] : operands(factor, "Div")) {
        if (number(one) == 1) quotients.emplace_back(data, divisor);
      }
    }
    for (const auto& [data, divisor] : quotients) {
      for (const auto& [mean, eps] : operands(argument(divisor, "Sqrt"), "Add")) {
        if (number(eps) >= 0 && squared(averaged_over_rows(mean)) == data)
          return Normalized{data, *number(eps)};
      }
    }
    return {};
  }

  bool is_vector(const std::string& name) const {
    const Tensor* tensor = graph_.tensor(name);
    return tensor && tensor->array.shape().rank() == 1;
  }

  void replace(Step& step, std::string type, int since, Names inputs, AttributeMap attributes) {
    step.type = std::move(type);
    step.opset = since == 0 ? 0 : std::max(step.opset, since);
    step.inputs = std::move(inputs);
    step.attributes = std::move(attributes);
  }

  void fuse_layer_norm(Step& step) {
    for (const auto& [scaled, beta] : operands(step.outputs[0], "Add")) {
      // The product has already been taken for an RMS norm, which it is of the centered data.
      const Step* norm = maker(scaled, "RMSNormalization", 2);
      if (!norm || !is_vector(beta) || norm->typed().integer("axis", -1) != -1) continue;
      for (const auto& [x, mean] : operands(norm->inputs[0], "Sub")) {
        if (averaged_over_rows(mean) != x) continue;
        return replace(step, "LayerNormalization", 17, {x, norm->inputs[1], beta},
                       norm->attributes);
      }
    }
  }

  void fuse_rms_norm(Step& step) {
    for (const auto& [quotient, gamma] : operands(step.outputs[0], "Mul")) {
      const std::optional<Normalized> found = normalized(quotient);
      if (!found || !is_vector(gamma)) continue;
      return replace(step, "RMSNormalization", 23, {found->data, gamma},
                     {{"epsilon", fmt::to_string(found->eps)}});
    }
  }

  // How `gate`, which is 1 + something, approximates GELU's; null if it does not.
  const char* gelu_kind(const std::string& gate, const std::string& x) const {
    using std::numbers::sqrt2;
    const Name curve = beside(gate, "Add", 1);
    const Name inner = argument(curve, "Erf");
    if (beside(inner, "Div", sqrt2) == x || beside(inner, "Mul", 1 / sqrt2) == x) return "none";
    const Name cubic = beside(argument(curve, "Tanh"), "Mul", std::sqrt(2 / std::numbers::pi));
    for (const auto& [linear, rest] : operands(cubic, "Add")) {
      if (linear == x && beside(beside(rest, "Mul", 0.044715), "Pow", 3) == x) return "tanh";
    }
    return nullptr;
  }

  void fuse_gelu(Step& step) {
    for (const auto& [product, last] : operands(step.outputs[0], "Mul")) {
      for (const auto& [a, b] : operands(product, "Mul")) {
        for (const auto& [x, gate, half] :
             {std::tie(a, b, last), std::tie(last, a, b), std::tie(a, last, b)}) {
          const char* kind = is_near(half, 0.5) ? gelu_kind(gate, x) : nullptr;
          if (kind) return replace(step, "Gelu", 20, {x}, {{"approximate", kind}});
        }
      }
    }
  }

  // Takes constant factors and divisors off the name, and into `scale`.
  std::string unscaled(std::string name, double& scale) const {
    constexpr int kMostFactors = 4;
    for (int i = 0; i < kMostFactors; ++i) {
      const bool divides = maker(name, "Div") != nullptr;
      const std::vector<Pair> pairs = operands(name, divides ? "Div" : "Mul");
      const auto found = std::ranges::find_if(
          pairs, [&](const Pair& pair) { return std::isnormal(number(pair.second).value_or(0)); });
      if (found == pairs.end()) break;
      scale = divides ? scale / *number(found->second) : scale * *number(found->second);
      name = found->first;
    }
    return name;
  }

  // Scores, as a product and the masks that have been applied to it.
  struct Scores {
    const Step* product;
    double scale = 1;
    std::vector<std::pair<const Step*, size_t>> masks;  // and which operand the scores are
  };

  std::optional<Scores> scores_of(const std::string& name, int most_masks) const {
    // Beside so low a number a score is lost, so replacing it and adding to it come to the same.
    constexpr double kOverwhelming = -1e30;
    double scale = 1;
    if (const Step* product = maker(unscaled(name, scale), "MatMul", 2))
      return Scores{product, scale};
    const Step* choice = maker(name, "Where", 3);
    const Step* mask = choice ? choice : maker(name, "Add", 2);
    for (size_t side = 0; mask && most_masks > 0 && side < 2; ++side) {
      const size_t own = choice ? 1 + side : side;
      if (choice && number(choice->inputs[3 - own]).value_or(0) > kOverwhelming) continue;
      std::optional<Scores> scores = scores_of(mask->inputs[own], most_masks - 1);
      if (!scores) continue;
      scores->masks.emplace_back(mask, own);
      return scores;
    }
    return {};
  }

  // Before the current step.
  std::string insert(std::string type, Names inputs, int opset) {
    std::string name = fresh_name();
    makers_[name] =
        &*graph_.steps.insert(current_, {std::move(type), std::move(inputs), {name}, {}, opset});
    return name;
  }

  std::string fresh_name() const {
    std::string name = current_->outputs[0];
    while (makers_.contains(name) || graph_.tensor(name) ||
           std::ranges::count(graph_.inputs, name, &Outline::Input::name) > 0)
      name += "_";
    return name;
  }

  std::string additive(const Step& mask, size_t scores) {
    if (mask.is("Add")) return mask.inputs[1 - scores];
    Names inputs = mask.inputs;
    inputs[scores] = fresh_name();
    graph_.tensors[inputs[scores]] = {
        Array::zeros({{}, graph_.tensor(inputs[3 - scores])->array.dtype()})};
    return insert("Where", inputs, mask.opset);
  }

  size_t rank_of(const std::string& name) const {
    const Step* transposition = maker(name, "Transpose");
    return transposition ? transposition->typed().integers("perm").size() : 0;
  }

  void fuse_attention(Step& step) {
    std::string weights = step.inputs[0];
    // PyTorch's way to give 0 to a query that sees no key.
    const Step* guard = maker(weights, "Where", 3);
    if (guard && number(guard->inputs[1]) == 0 &&
        argument(guard->inputs[0], "IsNaN") == guard->inputs[2])
      weights = guard->inputs[2];
    const Step* softmax = maker(weights, "Softmax");
    std::optional<Scores> scores = softmax ? scores_of(softmax->inputs[0], 2) : std::nullopt;
    if (!scores) return;
    const std::string queries = unscaled(scores->product->inputs[0], scores->scale);
    const std::string keys = unscaled(scores->product->inputs[1], scores->scale);
    const int64_t axis = softmax->typed().integer("axis", softmax->opset < 13 ? 1 : -1);
    const size_t rank = rank_of(queries);
    if (std::max(rank, rank_of(keys)) < 2) return;
    if (axis != -1 && (rank != rank_of(keys) || std::cmp_not_equal(axis, rank - 1))) return;

    Names inputs{queries, keys, step.inputs[1]};
    for (const auto& [mask, own] : scores->masks) {
      const std::string term = additive(*mask, own);
      if (inputs.size() == 3) {
        inputs.push_back(term);
      } else {
        inputs[3] = insert("Add", {inputs[3], term}, step.opset);
      }
    }
    replace(step, "Attention", 0, inputs,
            {{"scale", fmt::to_string(scores->scale)},
             {"transposed_key", "True"},
             {"mask_type", scores->masks.empty() ? "none" : "add"}});
  }

  // A power is many times slower than a product.
  void multiply_out(Step& step) {
    const std::string x = step.inputs[0];
    const std::optional<double> exponent = number(step.inputs[1]);
    if (exponent != 2 && exponent != 3) return;
    if (graph_.tensor(step.inputs[1])->array.shape().rank() > 0) return;
    replace(step, "Mul", step.opset, {x, exponent == 2 ? x : insert("Mul", {x, x}, step.opset)},
            {});
  }

  Outline& graph_;
  std::list<Step>::iterator current_;
  std::unordered_map<std::string, const Step*> makers_;
};

}  // namespace

void fuse_patterns(Outline& graph) { Matcher(graph).run(); }

}  // namespace moxie::onnx_format

// Mixed precision. It runs after fusion, so it only chooses how each value is stored: maps and
// reductions read any dtype, and go on computing in float32.
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "backend/batch_normalization.h"
#include "backend/quantization.h"
#include "backend/recurrent.h"
#include "graph/passes/passes.h"

namespace moxie {
namespace {

constexpr DType kWide = DType::kFloat32;

// What a primitive does with narrow operands.
struct Treatment {
  enum class Kind {
    kWidens,
    kNarrows,   // a product
    kFollows,   // narrow if all its inputs from `first_leader` on are
    kConverts,  // takes each operand as it is
  };

  Kind kind = Kind::kWidens;
  // So many of its first operands have one dtype, which may be narrow.
  size_t inputs = SIZE_MAX;
  size_t outputs = SIZE_MAX;
  size_t first_leader = 0;
};

using Kind = Treatment::Kind;

Treatment treatment_of(const Primitive& p, DType narrow) {
  if (p.as<prim::IntegerConvolution>()) return {};
  if (p.as<prim::Linear>() || p.as<prim::ConvolutionDataGradient>() ||
      p.as<prim::ConvolutionWeightGradient>()) {
    return {Kind::kNarrows};
  }
  if (p.as<prim::Map>() || p.as<prim::Reduce>()) return {Kind::kConverts};
  if (p.as<prim::View>() || p.as<prim::Assemble>()) return {Kind::kFollows};
  if (const auto* pool = p.as<prim::Pool>(); pool && pool->kind != prim::PoolKind::kSum) {
    return {Kind::kFollows};
  }
  // Rounding the data would make other elements equal to their window's maximum.
  if (const auto* pool = p.as<prim::PoolGradient>()) {
    return {.kind = Kind::kFollows,
            .first_leader = pool->kind == prim::PoolKind::kMaximum ? 1U : 0U};
  }
  if (p.as<prim::BatchNormalization>()) return {Kind::kFollows, 1, 1};
  if (p.as<prim::BatchNormalizationGradient>()) return {Kind::kFollows, 2, 1, 1};
  // These have no kernel for bfloat16.
  if (p.as<prim::RecurrentLayer>() && narrow == DType::kFloat16) return {Kind::kNarrows};
  return {};
}

// Whether results can lie far outside the range of the inputs, as in losses and statistics.
bool changes_range(const Instruction& instruction) {
  constexpr double kGreatestFloat16 = 65504;
  switch (instruction.function) {
    case Function::kExp:
    case Function::kExpm1:
    case Function::kLog:
    case Function::kLog1p:
    case Function::kLog2:
    case Function::kLog10:
    case Function::kSinh:
    case Function::kCosh:
    case Function::kTan:
    case Function::kGamma:
    case Function::kLogGamma:
    case Function::kDigamma:
    case Function::kZeta:
    case Function::kPower:
    case Function::kDivide:
      return true;
    case Function::kMultiply:
      return instruction.operands[0] == instruction.operands[1];
    case Function::kConstant:
      return std::isfinite(instruction.constant) &&
             std::abs(instruction.constant) > kGreatestFloat16;
    default:
      return false;
  }
}

// What becomes of a value, and of the views of it.
struct Future {
  bool is_needed_wide = false;
  bool is_only_multiplied = true;
  bool reaches_product = false;
};

std::vector<Future> futures_of(const Trace& trace, DType narrow) {
  std::vector<Future> futures(trace.types.size());
  const auto add = [&](int value, const Future& use) {
    futures[value].is_needed_wide |= use.is_needed_wide;
    futures[value].is_only_multiplied &= use.is_only_multiplied;
    futures[value].reaches_product |= use.reaches_product;
  };
  for (const Trace::Write& write : trace.writes) add(write.value, {true, false});
  for (const Trace::Step& step : std::views::reverse(trace.steps)) {
    if (step.primitive->as<prim::View>()) {
      add(step.inputs[0], futures[step.outputs[0]]);
      continue;
    }
    const Treatment treatment = treatment_of(*step.primitive, narrow);
    const auto* linear = step.primitive->as<prim::Linear>();
    const bool leads_on =
        treatment.kind == Kind::kNarrows || std::ranges::any_of(step.outputs, [&](int output) {
          return futures[output].reaches_product;
        });
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Kind kind = i < treatment.inputs ? treatment.kind : Kind::kWidens;
      const bool is_residual = linear && std::cmp_equal(i, linear->epilogue.residual_input());
      add(step.inputs[i],
          {kind == Kind::kWidens, kind == Kind::kNarrows && !is_residual, leads_on});
    }
  }
  return futures;
}

class Narrower {
 public:
  Narrower(Trace& trace, DType narrow)
      : trace_(trace),
        narrow_(narrow),
        futures_(futures_of(trace, narrow)),
        original_(trace.types) {}

  void run() {
    for (Trace::Step& step : std::exchange(trace_.steps, {})) {
      label_ = step.label;
      add(std::move(step));
    }
    label_ = "results";
    for (Trace::Write& write : trace_.writes) write.value = stored_as(write.value, kWide);
  }

 private:
  // Only values of float32 ever change.
  bool is_eligible(int value) const { return original_[value].dtype == kWide; }
  bool is_narrow(int value) const {
    return is_eligible(value) && trace_.types[value].dtype == narrow_;
  }

  int add_value(int like, DType dtype) {
    original_.push_back({original_[like].shape, kWide});
    trace_.types.push_back({original_.back().shape, dtype});
    return static_cast<int>(trace_.types.size()) - 1;
  }

  void emit(Trace::Step step) {
    if (step.primitive->as<prim::View>())
      views_[step.outputs[0]] = {step.primitive, step.inputs[0]};
    trace_.steps.push_back(std::move(step));
  }

  void emit_map(Function function, const std::vector<int>& inputs, int output) {
    prim::Map map;
    Instruction instruction{function};
    for (int i = 0; i < std::ssize(inputs); ++i) instruction.operands[i] = map.expression.input(i);
    map.expression.results = {function == Function::kIdentity ? 0
                                                              : map.expression.add(instruction)};
    emit({share(std::move(map)), inputs, {output}, label_});
  }

  // Converts beneath any views, so that both directions of a layer share one copy of its weights,
  // and a broadcast stays one.
  int stored_as(int value, DType dtype) {
    if (!is_eligible(value) || trace_.types[value].dtype == dtype) return value;
    std::vector<int> chain = {value};
    while (!converted_.contains(chain.back()) && views_.contains(chain.back())) {
      chain.push_back(views_.at(chain.back()).source);
    }
    for (const int link : std::views::reverse(chain)) {
      if (converted_.contains(link)) continue;
      const int copy = converted_[link] = add_value(link, dtype);
      if (const auto view = views_.find(link); view != views_.end()) {
        emit({view->second.primitive, {converted_.at(view->second.source)}, {copy}, label_});
      } else {
        emit_map(Function::kIdentity, {link}, copy);
      }
    }
    return converted_.at(value);
  }

  // A broadcast has only the elements of its source.
  int64_t distinct_elements(int value) const {
    int64_t count = original_[value].shape.count();
    while (views_.contains(value)) {
      value = views_.at(value).source;
      count = std::min(count, original_[value].shape.count());
    }
    return count;
  }

  // A map's result is an activation if it lies between products, and is made from nothing but
  // activations and smaller things, such as a number for each channel.
  bool can_be_narrow(const Trace::Step& step, const Expression& expression, int output) const {
    const Future& future = futures_[output];
    if (!is_eligible(output) || future.is_needed_wide || !future.reaches_product) return false;
    if (future.is_only_multiplied) return true;
    bool has_activation = false;
    for (const int input : step.inputs) {
      if (distinct_elements(input) < original_[output].shape.count()) continue;
      if (!is_narrow(input)) return false;
      has_activation = true;
    }
    return has_activation && std::ranges::none_of(expression.instructions, changes_range);
  }

  // An epilogue would round the wide sum that the product is added to.
  bool split_off_wide_residual(Trace::Step& step) {
    const auto* linear = step.primitive->as<prim::Linear>();
    if (!linear || !linear->epilogue.residual || linear->as<prim::IntegerConvolution>())
      return false;
    const int residual = step.inputs.back();
    if (!is_eligible(residual) || is_narrow(residual)) return false;
    prim::Epilogue epilogue = linear->epilogue;
    epilogue.residual = false;
    step.primitive = linear->with_epilogue(epilogue);
    step.inputs.pop_back();
    const int product = add_value(residual, kWide);
    const int sum = std::exchange(step.outputs[0], product);
    add(step);
    emit_map(Function::kAdd, {product, residual}, sum);
    return true;
  }

  void add(Trace::Step step) {
    if (split_off_wide_residual(step)) return;
    const Treatment treatment = treatment_of(*step.primitive, narrow_);
    if (treatment.kind == Kind::kConverts) {
      const auto* map = step.primitive->as<prim::Map>();
      for (const int output : step.outputs) {
        if (map && can_be_narrow(step, map->expression, output)) {
          trace_.types[output].dtype = narrow_;
        }
      }
      return emit(std::move(step));
    }
    const auto leaders = std::span(step.inputs)
                             .first(std::min(treatment.inputs, step.inputs.size()))
                             .subspan(treatment.first_leader);
    const bool follows = treatment.kind == Kind::kFollows && !leaders.empty() &&
                         std::ranges::all_of(leaders, [&](int input) { return is_narrow(input); });
    const DType dtype = treatment.kind == Kind::kNarrows || follows ? narrow_ : kWide;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      step.inputs[i] = stored_as(step.inputs[i], i < treatment.inputs ? dtype : kWide);
    }
    for (size_t i = 0; i < std::min(step.outputs.size(), treatment.outputs); ++i) {
      if (is_eligible(step.outputs[i])) trace_.types[step.outputs[i]].dtype = dtype;
    }
    emit(std::move(step));
  }

  struct View {
    PrimitivePtr primitive;
    int source;
  };

  Trace& trace_;
  DType narrow_;
  std::vector<Future> futures_;
  std::vector<TensorType> original_;
  std::map<int, View> views_;
  std::map<int, int> converted_;  // from a value to its copy in the other dtype
  std::string label_;
};

}  // namespace

void narrow_activations(Trace& trace, DType narrow) { Narrower(trace, narrow).run(); }

}  // namespace moxie

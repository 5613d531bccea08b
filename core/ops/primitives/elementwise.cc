#include "ops/primitives/elementwise.h"

#include "base/error.h"

namespace moxie {
namespace {

Values apply_map(Expression expression, const Values& inputs,
                 const std::vector<TensorType>& outputs) {
  auto primitive = std::make_shared<prim::Map>();
  primitive->expression = std::move(expression);
  GradientRule rule;
  if (Tracer::current().tape()) {
    rule = [primitive](const Backward& backward) {
      return expression_gradient(primitive->expression, backward, backward.outputs,
                                 backward.output_gradients);
    };
  }
  return apply(primitive, inputs, outputs, std::move(rule));
}

// Collects the maps that a body applies into one expression.
class FormulaTracer final : public Tracer {
 public:
  FormulaTracer() : Tracer(Tracer::current().is_training()) {}

  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override {
    const auto* map = primitive->as<prim::Map>();
    MOXIE_REQUIRE(map, "only elementwise code can be fused, found {}", primitive->describe());
    std::vector<int> operands;
    for (const Value& input : inputs) operands.push_back(instruction_of(input));
    const std::vector<int> results = formula_.expression.splice(map->expression, operands);
    Values values;
    for (size_t i = 0; i < results.size(); ++i) {
      values.push_back(Value::abstract(outputs[i]));
      remember(values.back(), results[i]);
    }
    return values;
  }

  RandomStream random_stream() override { fail("random numbers cannot be drawn in fused code"); }

  Formula finish(const Values& results) {
    for (const Value& result : results) {
      formula_.expression.results.push_back(instruction_of(result));
      formula_.result_types.push_back(result.dtype());
    }
    MOXIE_REQUIRE(formula_.inputs.size() + results.size() <= Expression::kMaxOperands &&
                      formula_.expression.instructions.size() <= Expression::kMaxInstructions,
                  "fused code is too long");
    return std::move(formula_);
  }

 private:
  // A Value that was not made here is an input.
  int instruction_of(const Value& value) {
    for (const auto& [known, instruction] : values_) {
      if (known.body() == value.body()) return instruction;
    }
    formula_.inputs.push_back(value);
    return remember(value, formula_.expression.input(formula_.inputs.size() - 1));
  }

  int remember(const Value& value, int instruction) {
    DType& type = formula_.expression.compute_type;
    const DType needed = compute_type(value.dtype());
    const bool fits = values_.empty() || type == needed;
    type = fits ? needed : DType::kFloat64;
    formula_.shape = broadcast_shapes(formula_.shape, value.shape());
    values_.emplace_back(value, instruction);
    return instruction;
  }

  Formula formula_;
  std::vector<std::pair<Value, int>> values_;
};

}  // namespace

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  Shape result = a;
  for (int i = 0; i < b.rank(); ++i) {
    int64_t& extent = result[a.rank() - b.rank() + i];
    MOXIE_REQUIRE(extent == b[i] || extent == 1 || b[i] == 1,
                  "expected shapes that broadcast together, found {} and {}", a, b);
    if (extent == 1) extent = b[i];
  }
  return result;
}

Value map(Function function, std::initializer_list<Term> operands) {
  Expression expression;
  expression.instructions.reserve(operands.size() + 1);
  Instruction instruction{function};
  Values inputs;
  TensorType type;
  int* operand = instruction.operands.data();
  for (const auto& [value, constant] : operands) {
    if (!value) {
      *operand++ = expression.constant(constant);
      continue;
    }
    if (inputs.empty()) type = value.type();
    MOXIE_REQUIRE(value.dtype() == type.dtype, "expected operands of one dtype, found {} and {}",
                  type.dtype, value.dtype());
    if (value.shape() != type.shape) type.shape = broadcast_shapes(type.shape, value.shape());
    const auto known = std::ranges::find(inputs, value.body(), &Value::body);
    *operand++ = expression.input(known - inputs.begin());
    if (known == inputs.end()) inputs.push_back(value);
  }
  MOXIE_REQUIRE(!inputs.empty(), "expected an array among the operands, found only numbers");
  expression.results = {expression.add(instruction)};
  expression.compute_type = compute_type(type.dtype);
  return apply_map(std::move(expression), inputs, {type})[0];
}

Value full(const TensorType& type, double number) {
  Expression expression;
  // Every number but 0 is true, which the conversion to an integer would lose.
  expression.results = {expression.constant(type.dtype == DType::kBool ? number != 0 : number)};
  expression.compute_type = compute_type(type.dtype);
  return apply_map(std::move(expression), {}, {type})[0];
}

Value cast(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Expression expression;
  expression.results = {expression.input(0)};
  expression.compute_type = compute_type(x.dtype(), dtype);
  return apply_map(std::move(expression), {x}, {{x.shape(), dtype}})[0];
}

Formula Formula::capture(FunctionRef<Values()> body) {
  FormulaTracer tracer;
  const Tracer::Scope scope(tracer);
  return tracer.finish(body());
}

Values fuse(FunctionRef<Values()> body) {
  Formula formula = Formula::capture(body);
  std::vector<TensorType> outputs;
  for (const DType dtype : formula.result_types) outputs.push_back({formula.shape, dtype});
  if (formula.shape.contains(0)) {
    Values empty;
    for (const TensorType& type : outputs) empty.push_back(full(type, 0));
    return empty;
  }
  return apply_map(std::move(formula.expression), formula.inputs, outputs);
}

Value fuse_one(FunctionRef<Value()> body) {
  return fuse([&] { return Values{body()}; })[0];
}

}  // namespace moxie

// Reductions, and the kernels that are made of them.
#include <numeric>

#include "backend/cuda/kernels/map.h"

namespace moxie::cuda {
namespace {

using prim::Reduction;

// The loads that a thread has in flight, of vectors and of single elements.
constexpr int64_t kVectorBatch = 4;
constexpr int64_t kElementBatch = 8;
// Beyond these, the code is long and the totals do not fit in registers.
constexpr size_t kMostBatchedInstructions = 32;
constexpr int64_t kMostTotals = 24;

constexpr std::string_view kCombinations[] = {"a + b", "a * b", "a > b || a != a ? a : b",
                                              "a < b || a != a ? a : b"};

DType total_type(Reduction reduction, DType compute_type) {
  const bool is_rounded = reduction == Reduction::kSum || reduction == Reduction::kProduct;
  return is_rounded && is_floating(compute_type) ? DType::kFloat64 : compute_type;
}

// Reduces each line to its results. A stage that `may_split` can instead leave the totals of
// several parts of each line in scratch memory, and add a second stage for them.
void add_stage(Launches& launches, Reduction reduction, const Expression& expression,
               Operands operands, const Walk& walk, bool may_split) {
  const auto results = static_cast<int>(expression.results.size());
  const auto inputs = static_cast<int>(operands.layouts.size()) - results;
  const Walk lines = walk.along(inputs, true);
  const Walk line = walk.along(inputs, false);
  const bool are_rows = walk.axes[0].strides[inputs] == 0;
  const bool is_hot = walk.count() > kFewElements;
  int64_t width = is_hot && may_split ? walk.vector_width(operands.widest_vector()) : 1;
  while (!are_rows && width * results > kMostTotals) width /= 2;
  const int64_t columns = are_rows ? 1 : width;
  const Teams teams(launches.gpu(), lines.count() / columns, line.count() / (width / columns),
                    are_rows);
  const bool has_batches = (is_hot || !may_split) &&
                           line.count() >= kElementBatch * width / columns &&
                           expression.instructions.size() <= kMostBatchedInstructions;
  const int64_t parts = may_split ? teams.useful_parts : 1;

  const DType total = total_type(reduction, expression.compute_type);
  const Layout all_totals = Layout::row_major({{parts, lines.count()}, total});
  const bool wants_doubles = operands.layouts.back().dtype == DType::kFloat64;
  Operands second;
  for (int i = inputs; parts > 1 && i < inputs + results; ++i) {
    second.add(all_totals, launches.reserve_scratch(all_totals.bytes()));
  }
  for (int i = inputs; parts > 1 && i < inputs + results; ++i) {
    const Layout result = Layout::row_major({{lines.count()}, operands.layouts[i].dtype});
    second.add(result.broadcast_to(all_totals.shape), operands.addresses[i]);
    operands.layouts[i].dtype = total;
    operands.addresses[i] = second.addresses[i - inputs];
  }

  int64_t still = -1;
  for (const Walk::Axis& axis : line.axes) still &= axis.still_operands();
  Call call("reduce.cuh");
  call.index_type(lines.reach() * parts + line.reach());
  call.constant("kWidth", width).constant("kColumns", columns);
  call.constant("kBatch", !has_batches ? 1 : width > 1 ? kVectorBatch : kElementBatch);
  call.constant("kRepeated", width > 1 ? walk.axes[0].still_operands() : 0);
  call.constant("kStill", is_hot && may_split ? still : 0);
  pass_formula(call, expression, operands);
  call.type("Total", total);
  call.type("Subtotal", reduction == Reduction::kSum && !wants_doubles ? "T" : "Total");
  call.code(fmt::format("#define COMBINATION {}", kCombinations[static_cast<int>(reduction)]));
  lines.pass_to(call, "Lines");
  line.pass_to(call, "Line", is_hot || !may_split);
  teams.pass_to(call);
  launches.add(call.pass(identity_of(reduction)), teams.grid(parts));
  if (parts == 1) return;
  add_stage(launches, reduction, identity_expression(results, total), second,
            Walk(second.layouts, {0, 1}), false);
}

void plan_reduce(const prim::Reduce& reduce, KernelPlan& plan, Gpu& gpu) {
  Operands operands;
  for (int i = 0; i < std::ssize(plan.inputs); ++i) {
    operands.add(plan.inputs[i].broadcast_to(reduce.shape), Address::input(i));
  }
  const Dims order = walking_order(operands.layouts, reduce.shape.rank());
  for (int i = 0; i < std::ssize(plan.outputs); ++i) {
    plan.outputs[i] = Layout::dense(plan.outputs[i], order);
    operands.add(plan.outputs[i].broadcast_to(reduce.shape), Address::output(i));
  }
  add_reduction(Launches::start(plan, gpu, "reduce " + format_as(reduce.expression)),
                reduce.reduction, reduce.expression, operands, order);
}

void plan_softmax(const prim::Softmax& softmax, KernelPlan& plan, Gpu& gpu) {
  const Dims order = plan.inputs[0].order();
  const Layout& data = plan.inputs[0] = Layout::dense(plan.inputs[0], order);
  const Layout& result = plan.outputs[0] = Layout::dense(plan.outputs[0], order);
  if (data == result) plan.in_place = {{0, 0}};
  const int64_t count = data.shape.count();
  const int64_t length = data.shape[softmax.axis];
  const int64_t step = std::max<int64_t>(data.strides[softmax.axis], 1);
  const int64_t width =
      count > kFewElements && step == 1 ? std::gcd(length, widest_vector(data.dtype)) : 1;
  const Teams teams(gpu, count / length, length / width, step == 1);

  Call call("softmax.cuh");
  call.index_type(count).constant("kWidth", width).constant("kLogarithm", softmax.logarithm);
  call.type("From", data.dtype).type("To", result.dtype);
  call.type("T", compute_type(result.dtype, DType::kFloat32));
  call.pass(Address::input(0), Address::output(), count / length, length, Divisor{step});
  teams.pass_to(call);
  Launches::start(plan, gpu, softmax.logarithm ? "log softmax" : "softmax").add(call, teams.grid());
}

// In place, on the first output.
void add_epilogue(Launches& launches, const prim::Epilogue& epilogue, const KernelPlan& plan) {
  using Activation = prim::Epilogue::Activation;
  const Layout& result = plan.outputs[0];
  Operands operands{{result}, {Address::output()}};
  Expression formula;
  formula.compute_type = result.dtype;
  int y = formula.input(0);
  for (int i = 2; i < std::ssize(plan.inputs); ++i) {
    operands.add(plan.inputs[i].broadcast_to(result.shape), Address::input(i));
    y = formula.add({Function::kAdd, {y, formula.input(i - 1)}});
  }
  const auto with = [&](Function function, double constant) {
    return formula.add({function, {y, formula.constant(constant)}});
  };
  if (epilogue.activation == Activation::kClip) {
    y = with(Function::kMaximum, epilogue.alpha);
    y = with(Function::kMinimum, epilogue.beta);
  } else if (epilogue.activation == Activation::kLeakyRelu && epilogue.alpha == 0) {
    y = formula.add({Function::kRelu, {y}});
  } else if (epilogue.activation == Activation::kLeakyRelu) {
    y = formula.add({Function::kSelect,
                     {with(Function::kLess, 0), with(Function::kMultiply, epilogue.alpha), y}});
  }
  formula.results = {y};
  operands.add(result, Address::output());
  if (formula.instructions.size() > 1) add_map(launches, formula, operands);
}

// For what cuBLASLt declines: a sum over K of products at (..., M, K, N).
void plan_matmul(const prim::Matmul& matmul, KernelPlan& plan, Gpu& gpu) {
  Layout& result = plan.outputs[0];
  result.dtype = compute_type(result.dtype, DType::kFloat32);
  const int rank = result.shape.rank();
  if (rank == kMaxRank) return;
  Shape shape = result.shape;
  shape.insert(rank - 1, plan.inputs[0].shape.back());
  Operands operands;
  const auto add = [&](Layout layout, int missing_axis, const Address& address) {
    layout.shape = shape;
    layout.strides.insert(missing_axis, 0);
    operands.add(layout, address);
  };
  add(plan.inputs[0], rank, Address::input(0));
  add(plan.inputs[1], rank - 2, Address::input(1));
  add(result, rank - 1, Address::output());
  Dims order = Dims::range(rank + 1);
  if (operands.layouts[1].strides[rank - 1] == 1) std::swap(order[rank - 1], order[rank]);

  Expression product;
  product.compute_type = result.dtype;
  product.results = {product.add({Function::kMultiply, {product.input(0), product.input(1)}})};
  Launches& launches = Launches::start(plan, gpu, "matmul (plain)");
  add_reduction(launches, Reduction::kSum, product, operands, order);
  add_epilogue(launches, matmul.epilogue, plan);
}

const Implement<prim::Reduce> reduce(plan_reduce);
const Implement<prim::Softmax> softmax(plan_softmax);
const Implement<prim::Matmul> matmul(plan_matmul);

}  // namespace

void add_reduction(Launches& launches, Reduction reduction, const Expression& expression,
                   const Operands& operands, const Dims& order) {
  add_stage(launches, reduction, expression, operands, Walk(operands.layouts, order), true);
}

}  // namespace moxie::cuda

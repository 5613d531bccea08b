// Maps, and the kernels that only move data.
#include "backend/cuda/kernels/map.h"

#include <cstdlib>

namespace moxie::cuda {
namespace {

constexpr int64_t kBatch = 4;
// Below this, batches would leave too few threads.
constexpr int64_t kFewestBatchedElements = 1 << 20;
// A batch repeats the code.
constexpr size_t kMostBatchedInstructions = 32;
constexpr int64_t kTileSide = 64;  // as in transpose.cuh
constexpr int64_t kShortestTiledSide = 16;

// Whether each thread should take several places along the outermost axis. That keeps more narrow
// loads in flight, or loads a vector of per-channel values once for all of them.
bool repays_batches(const Expression& expression, const Walk& walk, int64_t width) {
  const Walk::Axis& outer = walk.axes.back();
  return walk.count() >= kFewestBatchedElements &&
         expression.instructions.size() <= kMostBatchedInstructions &&
         (outer.extent % kBatch == 0 || outer.extent >= 16 * kBatch) &&
         (width == 1 || (outer.still_operands() & ~walk.axes[0].still_operands()) != 0);
}

// The axis along which operand 0 has neighbours, if tiles between it and the innermost axis repay
// themselves. Otherwise 0.
size_t axis_to_tile(const Walk& walk) {
  const auto& axes = walk.axes;
  if (walk.count() <= kFewElements || std::abs(axes[0].strides[0]) <= 1) return 0;
  for (size_t i = 1; i < axes.size(); ++i) {
    if (std::abs(axes[i].strides[0]) != 1) continue;
    if (std::min(axes[0].extent, axes[i].extent) >= kShortestTiledSide) return i;
  }
  return 0;
}

void plan_map(const prim::Map& map, KernelPlan& plan, Gpu& gpu) {
  const Shape shape = plan.outputs[0].shape;
  const auto inputs = static_cast<int>(plan.inputs.size());
  Operands operands;
  for (int i = 0; i < inputs; ++i) {
    operands.add(plan.inputs[i].broadcast_to(shape), Address::input(i));
  }
  const Dims order = plan.prefer_row_major ? Dims::range(shape.rank())
                                           : walking_order(operands.layouts, shape.rank());
  // A pass through tiles is faster than reading across the grain.
  for (int i = 0; i < inputs && shape.count() > kFewElements; ++i) {
    Layout& input = operands.layouts[i];
    if (input.repeats_elements() || plan.inputs[i].shape != shape) continue;
    const Layout ends[] = {input, Layout::dense(input, order)};
    if (axis_to_tile(Walk(ends, order)) > 0) input = plan.inputs[i] = ends[1];
  }
  for (int i = 0; i < std::ssize(plan.outputs); ++i) {
    const Layout& output = plan.outputs[i] = Layout::dense(plan.outputs[i], order);
    operands.add(output, Address::output(i));
    for (int input = 0; input < inputs; ++input) {
      if (operands.layouts[input] == output) plan.in_place.emplace_back(input, i);
    }
  }
  add_map(Launches::start(plan, gpu, "map " + format_as(map.expression)), map.expression, operands);
}

void plan_assemble(const prim::Assemble& assemble, KernelPlan& plan, Gpu& gpu) {
  Layout& whole = plan.outputs[0];
  if (!plan.prefer_row_major) {
    whole = Layout::dense(whole, walking_order(plan.inputs, whole.shape.rank()));
  }
  Launches& launches = Launches::start(plan, gpu, "assemble");
  if (assemble.background) add_fill(launches, *assemble.background, whole, Address::output());
  for (int i = 0; i < std::ssize(plan.inputs); ++i) {
    const auto [place, offset] = assemble.regions[i].within(whole, plan.inputs[i].shape);
    add_copy(launches, plan.inputs[i], Address::input(i), place,
             Address::output() + offset * size_of(whole.dtype));
  }
}

void plan_iota(const prim::Iota&, KernelPlan& plan, Gpu& gpu) {
  const int64_t count = plan.outputs[0].shape.count();
  Launches::start(plan, gpu, "iota")
      .add(Call("iota.cuh").pass(Address::output(), count), grid_of(count));
}

const Implement<prim::Map> map(plan_map);
const Implement<prim::Assemble> assemble(plan_assemble);
const Implement<prim::Iota> iota(plan_iota);

}  // namespace

void add_map(Launches& launches, const Expression& expression, const Operands& operands) {
  const Walk walk(operands.layouts, operands.layouts.back().order());
  const bool is_hot = walk.count() > kFewElements;
  const bool is_flat = walk.axes.size() == 1;
  // What is left of the only axis after its whole vectors goes element by element.
  Walk vectors = walk;
  if (is_flat) vectors.axes[0].extent -= walk.count() % operands.widest_vector();
  const int64_t width = is_hot ? vectors.vector_width(operands.widest_vector()) : 1;
  const int64_t batch = repays_batches(expression, walk, width) ? kBatch : 1;
  const Walk::Axis& outer = walk.axes.back();
  const int64_t leap = is_flat ? outer.extent / (batch * width) * width : outer.extent / batch;
  const int64_t part = walk.count() / outer.extent * leap;

  Call call("map.cuh");
  call.index_type(walk.reach()).constant("kWidth", width).constant("kBatch", batch);
  call.constant("kRepeated", width > 1 ? walk.axes[0].still_operands() : 0);
  call.constant("kStill", batch > 1 ? outer.still_operands() : 0);
  pass_formula(call, expression, operands);
  walk.pass_to(call, "Positions", is_hot);
  call.pass(part);
  for (const int64_t stride : outer.strides) call.pass(leap * stride);
  launches.add(call, grid_of(part / width));
}

void add_fill(Launches& launches, double value, const Layout& layout, const Address& target) {
  Expression fill;
  fill.results = {fill.constant(value)};
  fill.compute_type = compute_type(layout.dtype);
  add_map(launches, fill, {{layout}, {target}});
}

void add_copy(Launches& launches, const Layout& from, const Address& source, const Layout& to,
              const Address& target) {
  if (to.shape.contains(0)) return;
  const bool keeps_bits = from.dtype == to.dtype;
  const Operands operands{{from, to}, {source, target}};
  Walk walk(operands.layouts, to.order());
  const size_t read_axis = axis_to_tile(walk);
  if (read_axis == 0) {
    const DType type = keeps_bits ? DType::kUnknown : compute_type(from.dtype, to.dtype);
    return add_map(launches, identity_expression(1, type), operands);
  }

  Call call("transpose.cuh");
  call.index_type(walk.reach()).pass(source, target);
  call.type("From", keeps_bits ? bits_type(from.dtype) : device_type(from.dtype));
  call.type("To", keeps_bits ? "From" : device_type(to.dtype));
  // The walk becomes one over tiles, with two more operands that count along their sides.
  for (Walk::Axis& axis : walk.axes) axis.strides.resize(4);
  for (const size_t i : {read_axis, size_t{0}}) {
    auto& [extent, strides] = walk.axes[i];
    call.pass(extent, strides[0], strides[1]);
    strides[i == read_axis ? 2 : 3] = 1;
    extent = ceil_div(extent, kTileSide);
    for (int64_t& stride : strides) stride *= kTileSide;
  }
  walk.pass_to(call, "Tiles");
  launches.add(call, grid_of(walk.count() * kThreads));
}

KernelPtr make_copy(const Layout& from, const Layout& to, Gpu& gpu) {
  const auto launches = std::make_shared<Launches>(gpu, "copy");
  add_copy(*launches, from, Address::input(0), to, Address::output());
  return launches;
}

}  // namespace moxie::cuda

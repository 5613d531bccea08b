// The primitives, in ONNX's operators. With them, any operator's body can be written.
#include <cmath>

#include "backend/constant.h"
#include "backend/detection.h"
#include "backend/indexing.h"
#include "backend/quantization.h"
#include "backend/resize.h"
#include "backend/transformer.h"
#include "formats/onnx/fragment.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/linalg.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/reduce.h"

namespace moxie::onnx_format {
namespace {

using enum DType;
using Names = std::vector<std::string>;
using Attributes = std::vector<NodeAttribute>;

struct NamedBody : Value::Body {
  std::string name;
};

Value named(const TensorType& type, std::string name) {
  return Value(std::make_shared<const NamedBody>(NamedBody{{type}, std::move(name)}));
}

const std::string& name_of(const Value& value) {
  return static_cast<const NamedBody*>(value.body())->name;
}

Attributes window_attributes(const prim::Window& window, const Dims& after) {
  Dims pads = window.pad;
  pads.append(after);
  return {{"kernel_shape", integers_of(window.kernel)},
          {"strides", integers_of(window.stride)},
          {"pads", integers_of(pads)}};
}

// How far the windows at the output's positions reach past the data; negative if they stop short.
Dims overhang(const prim::Window& window, const Shape& data, const Shape& output) {
  Dims beyond;
  for (int axis = 0; axis < window.rank(); ++axis) {
    beyond.push_back((output[axis + 2] - 1) * window.stride[axis] + window.span(axis) -
                     window.pad[axis] - data[axis + 2]);
  }
  return beyond;
}

// One primitive. Each `write` returns the name of its only output.
struct Writer {
  Fragment& out;
  std::span<const Value> in;
  const TensorType& type;

  const std::string& x(size_t i = 0) const { return name_of(in[i]); }
  std::string expanded(const std::string& name, const Shape& from, const Shape& to) const {
    if (from == to) return name;
    // An extent of 1 leaves an axis as it is, whatever its size.
    Shape wanted = to;
    for (int axis = 0; axis < from.rank(); ++axis) {
      if (from[axis] != 1) wanted[to.rank() - from.rank() + axis] = 1;
    }
    return out.add("Expand", {name, out.extents(wanted)});
  }
  std::string zero(DType dtype = kInt64) const { return out.scalar(0, dtype); }
  std::string range(const std::string& end) const {
    return out.add("Range", {zero(), end, out.scalar(1, kInt64)});
  }
  std::string extent(int64_t value) const { return out.reshape(out.extents({value}), {}); }
  // The sizes become part of a node, so that they must be the same for all sizes of the inputs.
  std::string fixed(std::string name, const Dims& sizes) const {
    out.nodes.back().set_doc_string(fmt::format("for extents {}", sizes));
    return name;
  }

  std::string write(const prim::Reshape& /*p*/) const { return out.reshape(x(), type.shape); }
  std::string write(const prim::Broadcast& /*p*/) const {
    return expanded(x(), in[0].shape(), type.shape);
  }
  std::string write(const prim::Transpose& p) const {
    return out.add("Transpose", {x()}, {{"perm", integers_of(p.axes)}});
  }
  std::string write(const prim::Iota& /*p*/) const { return range(extent(type.shape[0])); }
  std::string write(const prim::Matmul& /*p*/) const { return out.add("MatMul", {x(0), x(1)}); }
  std::string write(const prim::Scan& /*p*/) const {
    return out.add("CumSum", {x(), out.scalar(1, kInt64)});
  }
  std::string write(const prim::Check& /*p*/) const { return x(); }

  std::string write(const prim::Softmax& p) const {
    return out.add(p.logarithm ? "LogSoftmax" : "Softmax", {x()}, {{"axis", int64_t{p.axis}}});
  }

  std::string write(const prim::Constant& p) const {
    const Array array(type);
    std::visit([&](const auto& all) { array.copy_from_host(all.data(), std::ssize(all)); },
               p.elements);
    return out.add("Constant", {}, {{"value", array}});
  }

  std::string write(const prim::Slice& p) const {
    const auto& [begin, step] = p.region;
    Dims starts = begin;
    Dims ends;
    for (int axis = 0; axis < begin.size(); ++axis) {
      const int64_t size = in[0].extent(axis);
      const int64_t end = begin[axis] + type.shape[axis] * step[axis];
      ends.push_back(end >= size ? INT64_MAX : end < 0 ? INT64_MIN : end);
      if (begin[axis] > 0 && begin[axis] == size - 1) starts[axis] = -1;
    }
    return out.add("Slice", {x(), out.extents(starts), out.extents(ends),
                             out.integers(integers_of(Dims::range(begin.size()))),
                             out.integers(integers_of(step))});
  }

  std::string write(const prim::Assemble& p) const {
    const auto& [begin, step] = p.regions.back();
    if (step != Dims::filled(step.size(), 1) || (p.background && in.size() > 1))
      return out.refuse("a strided placement");
    if (p.background) {
      Dims pads = begin;
      for (int axis = 0; axis < begin.size(); ++axis)
        pads.push_back(type.shape[axis] - begin[axis] - in[0].extent(axis));
      return out.add("Pad", {x(), out.extents(pads), out.scalar(*p.background, type.dtype)});
    }
    Names parts;
    for (const Value& part : in) parts.push_back(name_of(part));
    const auto axis = std::ranges::max_element(begin) - begin.begin();
    return out.add("Concat", parts, {{"axis", int64_t{axis}}});
  }

  std::string write(const prim::Convolution& p) const {
    Attributes attributes = window_attributes(p.window, p.window.pad);
    attributes.insert(attributes.end(),
                      {{"dilations", integers_of(p.window.dilation)}, {"group", p.groups}});
    return out.add("Conv", {x(0), x(1)}, attributes);
  }

  std::string write(const prim::ConvolutionDataGradient& p) const {
    Dims extra = overhang(p.window, type.shape, in[0].shape());
    for (int axis = 0; axis < extra.size(); ++axis) extra[axis] = p.window.pad[axis] - extra[axis];
    Attributes attributes = window_attributes(p.window, p.window.pad);
    attributes.insert(attributes.end(), {{"dilations", integers_of(p.window.dilation)},
                                         {"group", p.groups},
                                         {"output_padding", integers_of(extra)}});
    return out.add("ConvTranspose", {x(0), x(1)}, attributes);
  }

  std::string write(const prim::Pool& p) const {
    using enum prim::PoolKind;
    Dims after = overhang(p.window, in[0].shape(), type.shape);
    for (int axis = 0; axis < after.size(); ++axis) {
      if (after[axis] >= p.window.kernel[axis] ||
          (p.kind == kMeanOfPadded && after[axis] > p.window.pad[axis] && p.window.pad[axis] > 0)) {
        return out.refuse("a window that reaches past the padding");
      }
      after[axis] = std::max<int64_t>(after[axis], 0);
    }
    Attributes attributes = window_attributes(p.window, after);
    const bool counts_padding =
        p.kind == kSum || (p.kind == kMeanOfPadded && std::ranges::max(p.window.pad) > 0);
    if (p.kind != kMaximum) attributes.push_back({"count_include_pad", int64_t{counts_padding}});
    const std::string pooled =
        fixed(out.add(p.kind == kMaximum ? "MaxPool" : "AveragePool", {x()}, attributes),
              in[0].shape().from(2));
    return p.kind == kSum
               ? out.add("Mul", {pooled, out.scalar(static_cast<double>(p.window.kernel.product()),
                                                    type.dtype)})
               : pooled;
  }

  std::string write(const prim::Resize& p) const {
    const bool keeps_corners = p.vertical == Interpolation::kLinearBetweenCorners;
    if (p.is_adjoint || p.vertical != p.horizontal ||
        (!keeps_corners && p.vertical != Interpolation::kLinear))
      return out.refuse("this interpolation");
    return out.add(
        "Resize", {x(), "", "", out.extents(type.shape)},
        {{"mode", "linear"},
         {"coordinate_transformation_mode", keeps_corners ? "align_corners" : "half_pixel"}});
  }

  std::string write(const prim::Sort& p) const {
    out.add("TopK", {x(), out.extents({type.shape[1]})}, {{"largest", int64_t{p.descending}}}, 2);
    return out.results()[1];
  }

  // ONNX has no indices that are out of range, so those go to a row that is added for them.
  std::pair<std::string, std::string> with_spare_row() const {
    const std::string rows = extent(in[0].extent(1));
    const std::string is_inside =
        out.add("And", {out.add("GreaterOrEqual", {x(1), zero()}), out.add("Less", {x(1), rows})});
    return {out.add("Pad", {x(0), out.integers({0, 0, 0, 0, 1, 0})}),
            out.add("Where", {is_inside, x(1), rows})};
  }

  std::string write(const prim::Gather& /*p*/) const {
    const auto [data, indices] = with_spare_row();
    if (in[1].extent(0) == 1 && in[1].extent(2) == 1) {
      return out.add("Gather", {data, out.reshape(indices, {type.shape[1]})},
                     {{"axis", int64_t{1}}});
    }
    return out.add("GatherElements", {data, expanded(indices, in[1].shape(), type.shape)},
                   {{"axis", int64_t{1}}});
  }

  std::string write(const prim::Scatter& p) const {
    const auto [base, indices] = with_spare_row();
    return out.slice(
        out.add("ScatterElements", {base, expanded(indices, in[1].shape(), in[2].shape()), x(2)},
                {{"axis", int64_t{1}}, {"reduction", p.accumulate ? "add" : "none"}}),
        1, 0, -1);
  }

  // Each group is a class, and a box's score in its own is its rank from the end.
  std::string write(const prim::Suppress& p) const {
    if (p.margin != 0 || p.at_threshold) return out.refuse("this rule for overlaps");
    const Shape rows{type.shape[0], 1, type.shape[1]};
    const std::string groups =
        out.reshape(out.add("Sub", {x(1), out.reduce("ReduceMin", x(1), {0, 1})}), rows);
    const std::string last = out.reshape(out.reduce("ReduceMax", groups, {0, 2}), {});
    const std::string classes = out.add(
        "Reshape", {range(out.add("Add", {last, out.scalar(1, kInt64)})), out.integers({-1, 1})});
    const std::string count = extent(type.shape[1]);
    const std::string ranks =
        out.add("Mul", {out.add("Sub", {count, range(count)}), out.reshape(x(2), rows)});
    const std::string scores = out.cast(
        out.add("Where", {out.add("Equal", {groups, classes}), ranks, zero()}), kInt64, kFloat32);
    const std::string kept =
        out.add("NonMaxSuppression", {out.cast(x(0), in[0].dtype(), kFloat32), scores, count,
                                      out.scalar(p.threshold, kFloat32), zero(kFloat32)});
    const std::string places =
        out.add("Gather", {kept, out.integers({0, 2})}, {{"axis", int64_t{1}}});
    const std::string ones =
        out.add("Expand", {out.scalar(1, kInt64), out.slice(out.add("Shape", {places}), 0, 0, 1)});
    std::string flags = out.add("ScatterND", {expanded(zero(), {}, type.shape), places, ones});
    if (p.limit >= type.shape[1]) return flags;
    const std::string is_early = out.add(
        "LessOrEqual", {out.add("CumSum", {flags, out.scalar(1, kInt64)}), extent(p.limit)});
    return out.add("Where", {is_early, flags, zero()});
  }

  template <class... Kinds>
  std::string write_any(const Primitive& primitive) const {
    std::string name;
    ((primitive.as<Kinds>() && (name = write(*primitive.as<Kinds>()), true)) || ...);
    return name.empty() ? out.refuse(primitive.describe()) : name;
  }

  // The results at every position of `shape`, in the compute type.
  Names evaluate(const Expression& expression, const Shape& shape) const {
    Names inputs;
    for (const Value& input : in)
      inputs.push_back(out.cast(name_of(input), input.dtype(), expression.compute_type));
    Names results = write_expression(out, expression, inputs);
    std::vector<Shape> shapes;
    for (const auto& [function, operands, constant] : expression.instructions) {
      Shape own = function == Function::kInput ? in[operands[0]].shape() : Shape();
      for (int i = 0; i < arity(function); ++i) own = broadcast_shapes(own, shapes[operands[i]]);
      shapes.push_back(own);
    }
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = expanded(results[i], shapes[expression.results[i]], shape);
    return results;
  }

  Names reduce(const prim::Reduce& p) const {
    constexpr std::string_view kTypes[] = {"ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"};
    Integers axes;
    for (int axis = 0; axis < p.shape.rank(); ++axis) {
      if (type.shape[axis] != p.shape[axis]) axes.push_back(axis);
    }
    Names results = evaluate(p.expression, p.shape);
    for (std::string& name : results)
      name = axes.empty() ? name : out.reduce(kTypes[static_cast<int>(p.reduction)], name, axes);
    return results;
  }
};

// In the form that importers recognize.
Value spell_out(const prim::Attention& p, std::span<const Value> in) {
  Value scores = matmul(in[0], flipped(in[1])) * p.scale;
  if (in.size() > 3) scores = scores + in[3];
  if (p.reach) {
    const Value last =
        along_axis(iota(scores.extent(2), kInt64), 0, 2) + static_cast<double>(*p.reach);
    scores = scores +
             select(cast(less_equal(iota(scores.extent(3), kInt64), last), kFloat32), 0, -HUGE_VAL);
  }
  return softmax(scores, 3);
}

Values spell_out(const prim::NormalizeRows& p, std::span<const Value> in) {
  const Value center = mean(in[0], {-1});
  const Value x = p.centers ? in[0] - center : in[0];
  const Value inverse = 1 / sqrt(mean(square(x), {-1}) + p.eps);
  return {p.centers ? x * inverse * in[1] + in[2] : x * inverse * in[1], center, inverse};
}

class Emitter final : public Tracer {
 public:
  explicit Emitter(Fragment& out) : Tracer(false), out_(out) {}

  RandomStream random_stream() override {
    return {named({{2}, kInt64}, out_.refuse("random numbers"))};
  }

  Values apply(const PrimitivePtr& primitive, std::span<const Value> inputs,
               std::span<const TensorType> outputs) override {
    if (const auto* norm = primitive->as<prim::NormalizeRows>()) return spell_out(*norm, inputs);
    if (const auto* conversion = primitive->as<prim::Requantization>())
      return apply(share(conversion->as_map(outputs[0].dtype)), inputs, outputs);
    if (const auto* attention = primitive->as<prim::Attention>()) {
      const Value weights = spell_out(*attention, inputs);
      const std::string& all = name_of(weights);
      return {matmul(named(weights.type(), out_.add("Where", {out_.add("IsNaN", {all}),
                                                              out_.scalar(0, kFloat32), all})),
                     inputs[2])};
    }
    const Writer writer{out_, inputs, outputs[0]};
    const auto* map = primitive->as<prim::Map>();
    const auto* reduction = primitive->as<prim::Reduce>();
    Values results;
    if (map || reduction) {
      const Expression& expression = map ? map->expression : reduction->expression;
      const Names names =
          map ? writer.evaluate(expression, outputs[0].shape) : writer.reduce(*reduction);
      for (size_t i = 0; i < names.size(); ++i)
        results.push_back(
            named(outputs[i], out_.cast(names[i], expression.compute_type, outputs[i].dtype)));
      return results;
    }
    using namespace prim;
    const std::string name =
        writer.write_any<Reshape, Broadcast, Transpose, Slice, Assemble, Iota, Constant, Matmul,
                         Convolution, ConvolutionDataGradient, Pool, Resize, Softmax, Scan, Check,
                         Sort, Gather, Scatter, Suppress>(*primitive);
    for (const TensorType& type : outputs) results.push_back(named(type, name));
    return results;
  }

 private:
  Fragment& out_;
};

}  // namespace

Names write_by_tracing(Fragment& fragment, const Node& node, const Names& inputs,
                       std::span<const TensorType> types, std::vector<TensorType> expected) {
  const bool has_shapes = std::ranges::all_of(types, &Shape::is_complete, &TensorType::shape);
  if (node.operation->needs_arrays() || !has_shapes)
    return Names(expected.size(), fragment.refuse("work that depends on the data"));
  Emitter emitter(fragment);
  const Tracer::Scope scope(emitter);
  Inputs in{{}, std::move(expected)};
  for (size_t i = 0; i < inputs.size(); ++i) in.push_back(named(types[i], inputs[i]));
  Names names;
  for (const Value& output : node.operation->compute(in)) {
    const Shape& shape = in.expected[names.size()].shape;
    names.push_back(name_of(shape.is_complete() ? reshape(output, shape) : output));
  }
  return names;
}

}  // namespace moxie::onnx_format

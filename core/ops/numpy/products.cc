// NumPy's sums of products. All are contractions of arrays whose axes have labels.
#include "base/text.h"
#include "ops/numpy/common.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/reduce.h"
#include "ops/tensor/contraction.h"
#include "ops/tensor/diagonal.h"

namespace moxie {
namespace {

// As `matmul`, for integers too.
Value multiply(const Value& a, const Value& b) {
  if (is_floating(a.dtype())) return matmul(a, b);
  MOXIE_REQUIRE(a.extent(-1) == b.extent(-2), "cannot multiply shape {} by shape {}", a.shape(),
                b.shape());
  Shape columns = b.shape();
  columns.insert(b.rank() - 2, 1);
  const Value left = reshape(a, joined(a.shape(), {1}));
  const Value right = reshape(b, columns);
  const Value sums = fused_sums({-2}, [&] { return Values{left * right}; })[0];
  return reshape(sums, without_axes(sums.shape(), {-2}));
}

// An array, with a label for each axis.
struct Factor {
  Value value;
  Dims labels;

  int axis_of(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }

  Dims axes_of(const Dims& some) const {
    Dims axes;
    for (const int64_t label : some) axes.push_back(axis_of(label));
    return axes;
  }

  Shape extents_of(const Dims& some) const { return value.shape().permuted(axes_of(some)); }

  Dims labels_where(FunctionRef<bool(int64_t)> wanted) const {
    Dims found;
    std::ranges::copy_if(labels, std::back_inserter(found), wanted);
    return found;
  }

  // One axis for each group of labels.
  Value grouped(const Dims& batch, const Dims& rows, const Dims& columns) const {
    Shape shape{extents_of(rows).count(), extents_of(columns).count()};
    if (!batch.empty()) shape.insert(0, extents_of(batch).count());
    return reshape(transpose(value, axes_of(joined(joined(batch, rows), columns))), shape);
  }

  Factor summed_over(const Dims& some) const {
    const Dims axes = axes_of(some);
    return {reshape(sum(value, axes), without_axes(value.shape(), axes)),
            without_axes(labels, axes)};
  }
};

// Sums over the labels that the two share, unless they are still `needed`.
Factor contract(const Factor& a, const Factor& b, FunctionRef<bool(int64_t)> needed) {
  const Dims batch = a.labels_where([&](int64_t x) { return b.labels.contains(x) && needed(x); });
  const Dims inner = a.labels_where([&](int64_t x) { return b.labels.contains(x) && !needed(x); });
  const Dims rows = a.labels_where([&](int64_t x) { return !b.labels.contains(x); });
  const Dims columns = b.labels_where([&](int64_t x) { return !a.labels.contains(x); });
  const Dims shared = joined(batch, inner);
  MOXIE_REQUIRE(a.extents_of(shared) == b.extents_of(shared),
                "cannot multiply shape {} by shape {}", a.value.shape(), b.value.shape());
  const Value product = multiply(a.grouped(batch, rows, inner), b.grouped(batch, inner, columns));
  const Dims own = joined(batch, rows);
  return {reshape(product, joined(a.extents_of(own), b.extents_of(columns))), joined(own, columns)};
}

struct MatrixProduct : ShapedByBody {
  void declare(Declaration& op) override {
    op.name("_npi_matmul");
    op.doc("Multiplies the matrices in the last two axes. The other axes broadcast.");
    op.input("a", "The left factors. A vector is one row, whose axis the result lacks.");
    op.input("b", "The right factors. A vector is one column.");
    op.outputs({"out"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const int rank = shapes.input(1).rank();
    if (shapes.input(0).rank() > 0 && rank > 0) share_extent(shapes, -1, std::max(rank - 2, 0));
    ShapedByBody::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    for (const Value& factor : in) require_rank(factor.shape(), 1);
    const Value product =
        multiply(with_rank(in[0], 2), in[1].rank() == 1 ? along_axis(in[1], 0, 2) : in[1]);
    Dims added;
    if (in[0].rank() == 1) added.push_back(-2);
    if (in[1].rank() == 1) added.push_back(-1);
    return {reshape(product, without_axes(product.shape(), added))};
  }
};

struct TensorDot : ShapedByBody {
  Dims left_axes;
  Dims right_axes;
  int axes = 0;

  explicit TensorDot(bool takes_count) : takes_count_(takes_count) {}

  void declare(Declaration& op) override {
    op.name(takes_count_ ? "_npi_tensordot_int_axes" : "_npi_tensordot");
    op.doc("Sums products over pairs of axes. The result has the other axes of a, then of b.");
    op.input("a", "The left factor.");
    op.input("b", "The right factor.");
    if (takes_count_) {
      op.attribute("axes", axes, "How many of the last axes of a meet the first ones of b.")
          .required()
          .range(0, kMaxRank);
      return;
    }
    op.attribute("a_axes_summed", left_axes, "Axes of a.").required();
    op.attribute("b_axes_summed", right_axes, "The axes of b that they meet.").required();
  }

  void configure(Signature& /*signature*/) override {
    for (int i = 0; i < axes; ++i) {
      left_axes.push_back(i - axes);
      right_axes.push_back(i);
    }
    MOXIE_REQUIRE(left_axes.size() == right_axes.size(), "expected pairs of axes, found {} and {}",
                  left_axes, right_axes);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!shapes.input(0).has_rank() || !shapes.input(1).has_rank()) return;
    for (int i = 0; i < left_axes.size(); ++i) share_extent(shapes, left_axes[i], right_axes[i]);
    ShapedByBody::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    // These refuse axes that are missing or repeated.
    without_axes(in[0].shape(), left_axes);
    without_axes(in[1].shape(), right_axes);
    const Factor a{in[0], Dims::range(in[0].rank())};
    Factor b{in[1], Dims::range(in[1].rank())};
    for (int64_t& label : b.labels) label += kMaxRank;
    for (int i = 0; i < left_axes.size(); ++i) {
      b.labels[normalize_axis(right_axes[i], in[1].rank())] =
          normalize_axis(left_axes[i], in[0].rank());
    }
    return {contract(a, b, [](int64_t) { return false; }).value};
  }

 private:
  bool takes_count_;
};

// A letter is its own label. The axes of "..." count down from -1, from the last one.
Dims labels_of(std::string_view term, int rank) {
  const size_t dots = term.find("...");
  const int64_t letters = std::ssize(term) - (dots == term.npos ? 0 : 3);
  MOXIE_REQUIRE(dots == term.npos ? letters == rank : letters <= rank,
                "expected subscripts for {} axes, found {}", rank, quoted(term));
  Dims labels;
  for (size_t i = 0; i < term.size(); i += i == dots ? 3 : 1) {
    for (int64_t label = letters - rank; i == dots && label < 0; ++label) labels.push_back(label);
    if (i == dots) continue;
    const char letter = term[i];
    MOXIE_REQUIRE((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
                  "expected letters and at most one '...', found {}", quoted(term));
    labels.push_back(letter);
  }
  return labels;
}

// Takes the diagonal wherever two axes have one label.
Factor with_distinct_labels(Factor x) {
  for (int axis = 0; axis < x.labels.size(); ++axis) {
    const int64_t label = x.labels[axis];
    const int first = x.axis_of(label);
    if (first == axis) continue;
    MOXIE_REQUIRE(x.value.extent(first) == x.value.extent(axis),
                  "expected equal extents for subscript '{}', found shape {}",
                  static_cast<char>(label), x.value.shape());
    return with_distinct_labels({diagonal(x.value, 0, first, axis),
                                 joined(without_axes(x.labels, {first, axis}), {label})});
  }
  return x;
}

struct Einsum : ShapedByBody {
  static constexpr int kMaxFactors = 32;

  int num_args = 0;
  std::string subscripts;
  int optimize = 0;

  void declare(Declaration& op) override {
    op.name("_npi_einsum");
    op.doc("Sums of products in Einstein's notation, computed as matrix products.");
    op.variadic_input("data", "The factors.");
    op.attribute("num_args", num_args, "Their number.").required().range(1, kMaxFactors);
    op.attribute("subscripts", subscripts, "A letter for each axis, as in ij,jk->ik or ...i,i.");
    op.attribute("optimize", optimize, "Has no effect: small intermediate results are preferred.");
  }

  std::vector<Factor> labelled(const Values& in, std::string_view terms) const {
    MOXIE_REQUIRE(std::ranges::count(terms, ',') + 1 == num_args,
                  "expected subscripts for {} arrays, found {}", num_args, quoted(subscripts));
    std::vector<Factor> factors;
    for (const Value& x : in) {
      const std::string_view term = terms.substr(0, terms.find(','));
      factors.push_back({x, labels_of(term, x.rank())});
      terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    }
    return factors;
  }

  // Without an arrow, the result has "..." and then the letters that occur once, in order.
  Dims result_labels(const std::vector<Factor>& factors, std::string_view text) const {
    std::map<int64_t, int> counts;
    for (const Factor& factor : factors) {
      for (const int64_t label : factor.labels) ++counts[label];
    }
    Dims labels;
    const size_t arrow = text.find("->");
    if (arrow == text.npos) {
      for (const auto& [label, count] : counts) {
        if (label < 0 || count == 1) labels.push_back(label);
      }
      return labels;
    }
    const std::string_view term = text.substr(arrow + 2);
    const int64_t unnamed = counts.empty() ? 0 : std::max<int64_t>(-counts.begin()->first, 0);
    const int64_t rank = std::ssize(term) + unnamed - (term.find("...") == term.npos ? 0 : 3);
    for (const int64_t label : labels_of(term, std::min<int64_t>(rank, kMaxRank + 1))) {
      MOXIE_REQUIRE(counts.contains(label) && !labels.contains(label),
                    "expected different letters of the inputs after the arrow, found {}",
                    quoted(subscripts));
      labels.push_back(label);
    }
    return labels;
  }

  // An axis of extent 1 gives way to longer ones of its label.
  static void broadcast(std::vector<Factor>& factors) {
    std::map<int64_t, int64_t> extents;
    for (const auto& [value, labels] : factors) {
      for (int axis = 0; axis < labels.size(); ++axis) {
        if (value.extent(axis) != 1) extents[labels[axis]] = value.extent(axis);
      }
    }
    for (Factor& x : factors) {
      x = x.summed_over(x.labels_where([&](int64_t label) {
        return x.value.extent(x.axis_of(label)) == 1 && extents.contains(label);
      }));
    }
  }

  Values compute(Inputs& in) const override {
    std::string text = subscripts;
    std::erase(text, ' ');
    std::vector<Factor> rest = labelled(in, std::string_view(text).substr(0, text.find("->")));
    const Dims wanted = result_labels(rest, text);
    for (Factor& factor : rest) factor = with_distinct_labels(factor);
    broadcast(rest);

    const auto is_needed = [&](int64_t label) {
      return wanted.contains(label) ||
             std::ranges::any_of(rest, [&](const Factor& x) { return x.labels.contains(label); });
    };
    Factor result;
    while (!rest.empty()) {
      // The one that adds the fewest elements.
      const auto cheapest = std::ranges::min_element(rest, {}, [&](const Factor& x) {
        const auto is_new = [&](int64_t label) { return !result.labels.contains(label); };
        return x.extents_of(x.labels_where(is_new)).count();
      });
      Factor next = *cheapest;
      rest.erase(cheapest);
      next = next.summed_over(next.labels_where(
          [&](int64_t label) { return !is_needed(label) && !result.labels.contains(label); }));
      result = result.value ? contract(result, next, is_needed) : next;
    }
    return {transpose(result.value, result.axes_of(wanted))};
  }
};

struct Polynomial : Operation {
  void declare(Declaration& op) override {
    op.name("_npi_polyval");
    op.doc("A polynomial's value at each element.");
    op.input("p", "A vector of coefficients, from that of the highest power.");
    op.input("x", "Any array.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_output(0, shapes.input(1));
    shapes.set_input(1, shapes.output());
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 1, 1);
    const Value x = cast(in[1], compute_type(in[1].dtype()));
    Value y = full(x.type(), 0);
    for (int64_t i = 0; i < in[0].extent(0); ++i) {
      const Value coefficient = reshape(slice_axis(in[0], 0, i, 1), {});
      y = fuse_one([&] { return (i == 0 ? y : y * x) + cast(coefficient, x.dtype()); });
    }
    return {cast(y, in[1].dtype())};
  }
};

const Register<MatrixProduct> matrix_product;
const Register<TensorDot> tensor_dots{TensorDot(false), TensorDot(true)};
const Register<Einsum> einsum;
const Register<Polynomial> polynomial;

}  // namespace
}  // namespace moxie

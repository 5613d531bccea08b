// NumPy's ways of joining and splitting arrays.
#include "ops/numpy/common.h"

namespace moxie {
namespace {

void name_ports(Signature& signature) {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    signature.inputs[i].name = fmt::format("data{}", i);
  }
  signature.outputs = {"out"};
}

struct Concatenate : Borrowing {
  int num_args = 0;
  std::optional<int64_t> axis = 0;

  void declare(Declaration& op) override {
    op.name("_npi_concatenate");
    op.doc("Joins arrays along one axis.");
    op.variadic_input("data", "Arrays whose other extents are equal.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
    op.attribute("axis", axis, "The axis. None joins the flattened arrays.");
  }

  void configure(Signature& signature) override {
    name_ports(signature);
    borrow("Concat",
           {{"num_args", fmt::to_string(num_args)}, {"dim", fmt::to_string(axis.value_or(0))}});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    axis ? Borrowing::infer_shapes(shapes) : shapes.set_output(0, Shape::of_rank(1));
  }

  Values compute(Inputs& in) const override {
    Values parts;
    for (const Value& x : in) parts.push_back(axis ? x : flattened(x));
    return {concatenate(parts, axis.value_or(0))};
  }
};

struct Stack : Borrowing {
  int axis = 0;
  int num_args = 0;

  void declare(Declaration& op) override {
    op.name("_npi_stack");
    op.doc("The same as stack.");
    op.variadic_input("data", "Arrays of one shape.");
    op.attribute("axis", axis, "Where the new axis is in the result.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
  }

  void configure(Signature& /*signature*/) override { borrow("stack", attributes()); }
};

// Gives arrays of low rank more axes, and joins them.
struct Pile : ShapedByBody {
  struct Form {
    const char* name;
    const char* doc;
    bool has_dim;
    Shape (*padded)(const Shape&);
    int axis;  // or the last, if the arrays have fewer
  };

  int num_args = 0;
  int dim = 1;

  explicit Pile(const Form& form) : form_(form) {}

  void declare(Declaration& op) override {
    op.name(form_.name);
    op.doc(form_.doc);
    op.variadic_input("data", "Arrays whose other extents are equal.");
    op.attribute("num_args", num_args, "The number of arrays.").required();
    if (form_.has_dim) op.attribute("dim", dim, "Has no effect.");
  }

  void configure(Signature& signature) override {
    if (form_.has_dim) name_ports(signature);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape common = Shape::unknown();
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      if (!shapes.input(i).has_rank()) continue;
      const Shape part = form_.padded(shapes.input(i));
      // The body has the better message.
      if (!common.merge(forget_extent(part, std::min(form_.axis, part.rank() - 1)))) return;
    }
    shapes.set_output(0, common);
    for (size_t i = 0; i < shapes.input_count(); ++i) {
      const int rank = shapes.input(i).rank();
      if (rank > 0 && rank == common.rank()) shapes.set_input(i, common);
      if (rank == 1 && common.rank() > 1) shapes.set_input(i, {common[form_.axis == 1 ? 0 : 1]});
    }
    ShapedByBody::infer_shapes(shapes);
  }

  Values compute(Inputs& in) const override {
    Values parts;
    for (const Value& x : in) parts.push_back(reshape(x, form_.padded(x.shape())));
    return {concatenate(parts, std::min(form_.axis, parts[0].rank() - 1))};
  }

 private:
  Form form_;
};

Shape as_rows(const Shape& x) { return x.rank() < 2 ? Shape{1, or_vector(x)[0]} : x; }
Shape as_columns(const Shape& x) { return x.rank() < 2 ? Shape{or_vector(x)[0], 1} : x; }
Shape as_layers(const Shape& x) { return x.rank() < 3 ? joined(as_rows(x), {1}) : x; }

const Register<Pile> piles{
    Pile({"_npi_vstack", "Joins arrays along axis 0. A vector is a row.", false, as_rows, 0}),
    Pile({"_npi_hstack", "Joins arrays along axis 1, or vectors end to end.", true, or_vector, 1}),
    Pile({"_npi_column_stack", "Joins arrays along axis 1. A vector is a column.", false,
          as_columns, 1}),
    Pile({"_npi_dstack", "Joins arrays along axis 2. A matrix is one layer.", true, as_layers, 2}),
};

struct SplitAlong : ShapedByBody {
  OptionalDims indices;
  int axis = 1;
  bool squeeze_axis = false;
  int sections = 0;

  SplitAlong(const char* name, int own_axis) : name_(name), own_axis_(own_axis) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc(fmt::format("Splits an array along axis {}{}.", own_axis_,
                       own_axis_ == 1 ? ", or a vector along its only one" : ""));
    op.input("data", "Any array.");
    op.attribute("indices", indices, "Where each part starts, from 0 upwards.").required();
    op.attribute("axis", axis, "Has no effect.");
    op.attribute("squeeze_axis", squeeze_axis, "Remove the axis, where the parts have extent 1.");
    op.attribute("sections", sections, "Unless 0, make this many equal parts instead.")
        .range(0, Declaration::kMaxPorts - 1);
  }

  void configure(Signature& signature) override {
    AttributeMap text = attributes();
    for (const int along : {0, 1}) {
      text["axis"] = fmt::to_string(along * own_axis_);
      splits_[along] = operator_named("_split_v2").configure(text);
    }
    signature.outputs = splits_[0]->signature().outputs;
  }

  Values compute(Inputs& in) const override {
    const bool is_vector = own_axis_ == 1 && in[0].rank() == 1;
    const int64_t extent = in[0].extent(is_vector ? 0 : own_axis_);
    MOXIE_REQUIRE(sections == 0 || extent % sections == 0,
                  "expected a multiple of {} elements to split, found shape {}", sections,
                  in[0].shape());
    return splits_[is_vector ? 0 : 1]->evaluate(in);
  }

 private:
  const char* name_;
  int own_axis_;
  std::array<OperationPtr, 2> splits_;  // of a vector, and of anything else
};

const Register<Concatenate> concatenate_operator;
const Register<Stack> stack;
const Register<SplitAlong> splits{{"_npi_hsplit", 1}, {"_npi_dsplit", 2}};

}  // namespace
}  // namespace moxie

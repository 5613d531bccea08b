// Loops. Their outputs are what each step gave, stacked, and then the last states.
#include <numeric>

#include "base/limits.h"
#include "ops/control/control_flow.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/split.h"

namespace moxie {
namespace {

struct Loop : ControlFlow {
  int num_out_data = 0;

  void declare_outputs(Declaration& op) const {
    declare_operands(op);
    op.attribute("num_out_data", num_out_data, "How many outputs are not states.")
        .required()
        .at_least(0);
  }

  void require_outputs() const {
    MOXIE_REQUIRE(std::cmp_equal(body.output_count(), num_outputs) &&
                      num_out_data + states.size() == body.output_count(),
                  "expected {} outputs of a step and {} states to make num_outputs, {}, found a "
                  "body with {} outputs",
                  num_out_data, states.size(), num_outputs, body.output_count());
  }

  void infer_types(TypeFacts& types) const override {
    std::vector<DType> inputs = types.inputs();
    std::vector<DType> outputs;
    for (int i = 0; i < num_out_data; ++i) outputs.push_back(types.output(i));
    for (const size_t state : states) outputs.push_back(inputs[state]);
    outputs = body.infer(inputs, outputs);
    set_inputs(types, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) types.set_output(i, outputs[i]);
    for (size_t i = 0; i < states.size(); ++i)
      types.set_input(states[i], outputs[num_out_data + i]);
  }

  // Runs the body on `now`, which then holds the new states.
  void step(Values& now, std::vector<Values>& steps) const {
    const Values outputs = body.run(now);
    steps.resize(num_out_data);
    for (int i = 0; i < num_out_data; ++i) steps[i].push_back(outputs[i]);
    for (size_t i = 0; i < states.size(); ++i) now[states[i]] = outputs[num_out_data + i];
  }

  // Moves the last states to the results, so that `in` changes only where the body updated it.
  Values finish(Values results, Values now, Inputs& in) const {
    for (const size_t state : states) results.push_back(now[state]);
    for (const size_t state : states) now[state] = in[state];
    std::ranges::copy(now, in.begin());
    return results;
  }

  Branch body;
  Positions states;  // among the inputs
};

struct Foreach : Loop {
  OptionalDims in_state_locs;
  OptionalDims in_data_locs;
  OptionalDims remain_locs;

  void declare(Declaration& op) override {
    op.name("_foreach");
    op.doc(
        "Runs a subgraph on each row of some arrays in turn, and passes its states on. The inputs "
        "are those arrays, the first states, and whatever else it reads.");
    op.subgraph("fn", "Gives the outputs of one step, and then the new states.");
    declare_outputs(op);
    op.attribute("in_state_locs", in_state_locs, "Which inputs of fn the states are.").required();
    op.attribute("in_data_locs", in_data_locs, "Which the rows are.").required();
    op.attribute("remain_locs", remain_locs, "Which the other inputs are.").required();
  }

  void configure(Signature& signature) override {
    Loop::configure(signature);
    const size_t count = signature.inputs.size();
    Positions places = positions_from("in_data_locs", in_data_locs, count);
    std::ranges::copy(positions_from("in_state_locs", in_state_locs, count),
                      std::back_inserter(places));
    std::ranges::copy(positions_from("remain_locs", remain_locs, count),
                      std::back_inserter(places));
    Positions sources(count, count);
    for (size_t i = 0; i < places.size(); ++i) sources[places[i]] = i;
    MOXIE_REQUIRE(
        !in_data_locs.empty() && places.size() == count && std::ranges::count(sources, count) == 0,
        "expected some data, and a position of its own for each of {} inputs", count);
    body = Branch("fn", *subgraphs()[0], std::move(sources), signature);
    states.resize(in_state_locs.size());
    std::iota(states.begin(), states.end(), in_data_locs.size());
    require_outputs();
  }

  bool needs_arrays() const override { return body.needs_arrays(); }

  static Shape row_of(const Shape& data) {
    if (!data.has_rank()) return data;
    MOXIE_REQUIRE(data.rank() > 0, "expected data with rows, found a scalar");
    return data.rank() == 1 ? Shape{1} : Shape(data.from(1));
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    std::vector<Shape> inputs = shapes.inputs();
    int64_t length = kUnknownExtent;
    for (size_t i = 0; i < in_data_locs.size(); ++i) {
      if (inputs[i].rank() > 0) length = std::max(length, inputs[i][0]);
      inputs[i] = row_of(inputs[i]);
    }
    std::vector<Shape> outputs;
    for (int i = 0; i < num_out_data; ++i) {
      outputs.push_back(shapes.output(i).rank() > 1 ? row_of(shapes.output(i)) : Shape::unknown());
    }
    for (const size_t state : states) outputs.push_back(inputs[state]);
    outputs = body.infer(inputs, outputs);
    for (size_t i = 0; i < in_data_locs.size(); ++i) {
      inputs[i] = shapes.input(i).rank() == 1 ? Shape{length} : stacked(length, inputs[i]);
    }
    set_inputs(shapes, inputs);
    for (int i = 0; i < num_out_data; ++i) shapes.set_output(i, stacked(length, outputs[i]));
    for (size_t i = 0; i < states.size(); ++i) {
      shapes.set_input(states[i], outputs[num_out_data + i]);
      shapes.set_output(num_out_data + i, shapes.input(states[i]));
    }
  }

  Values compute(Inputs& in) const override {
    const int64_t length = in[0].extent(0);
    MOXIE_REQUIRE(length > 0, "expected data with at least one row, found shape {}", in[0].shape());
    require_within(Limit::kSteps, length);
    std::vector<Values> rows;
    for (size_t i = 0; i < in_data_locs.size(); ++i) rows.push_back(split_evenly(in[i], 0, length));
    Values now = in;
    std::vector<Values> steps;
    for (int64_t t = 0; t < length; ++t) {
      for (size_t i = 0; i < rows.size(); ++i) now[i] = reshape(rows[i][t], row_of(in[i].shape()));
      step(now, steps);
    }
    std::copy_n(in.begin(), rows.size(), now.begin());
    Values results;
    for (const Values& each : steps) results.push_back(stack(each));
    return finish(std::move(results), std::move(now), in);
  }
};

struct WhileLoop : Loop {
  int max_iterations = 0;
  OptionalDims cond_input_locs;
  OptionalDims func_input_locs;
  OptionalDims func_var_locs;

  void declare(Declaration& op) override {
    op.name("_while_loop");
    op.doc(
        "Runs func while cond holds, and passes its states on. What the steps give is stacked, and "
        "filled up with zeros to max_iterations rows.");
    op.subgraph("cond", "Gives one element.");
    op.subgraph("func", "Gives the outputs of one step, and then the new states.");
    declare_outputs(op);
    op.attribute("max_iterations", max_iterations, "The most steps.").required().at_least(1);
    op.attribute("cond_input_locs", cond_input_locs, "Which inputs cond reads.").required();
    op.attribute("func_input_locs", func_input_locs, "Which inputs func reads.").required();
    op.attribute("func_var_locs", func_var_locs, "Which inputs of func the states are.").required();
    op.reads_elements();
  }

  void configure(Signature& signature) override {
    Loop::configure(signature);
    const size_t count = signature.inputs.size();
    condition_ = Branch("cond", *subgraphs()[0],
                        positions_from("cond_input_locs", cond_input_locs, count), signature);
    body = Branch("func", *subgraphs()[1],
                  positions_from("func_input_locs", func_input_locs, count), signature);
    for (const size_t own :
         positions_from("func_var_locs", func_var_locs, func_input_locs.size())) {
      states.push_back(body.source(own));
    }
    MOXIE_REQUIRE(condition_.output_count() == 1, "subgraph 'cond': expected one output, found {}",
                  condition_.output_count());
    require_outputs();
  }

  void infer_types(TypeFacts& types) const override {
    std::vector<DType> inputs = types.inputs();
    condition_.infer(inputs);
    set_inputs(types, inputs);
    Loop::infer_types(types);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    std::vector<Shape> inputs = shapes.inputs();
    condition_.infer(inputs);
    const std::vector<Shape> outputs = body.infer(inputs);
    set_inputs(shapes, inputs);
    // A state may change its shape, and then nothing follows from the first step.
    for (size_t i = 0; i < states.size(); ++i) {
      if (!inputs[states[i]].is_complete() || outputs[num_out_data + i] != inputs[states[i]])
        return;
    }
    for (int i = 0; i < num_outputs; ++i) {
      shapes.set_output(i, i < num_out_data ? stacked(max_iterations, outputs[i]) : outputs[i]);
    }
  }

  Values compute(Inputs& in) const override {
    Values now = in;
    std::vector<Values> steps;
    for (int t = 0; t < max_iterations && is_true(condition_.run(now)[0]); ++t) step(now, steps);
    Values results;
    for (int i = 0; i < num_out_data; ++i) {
      TensorType type = in.expected[i];
      if (steps.empty()) {
        if (!type.shape.is_complete()) type.shape = {max_iterations};
        results.push_back(full(type, 0));
        continue;
      }
      const Value taken = stack(steps[i]);
      const int rank = taken.rank();
      results.push_back(embed(taken, Dims::filled(rank, 0), Dims::filled(rank, 1),
                              stacked(max_iterations, steps[i][0].shape())));
    }
    return finish(std::move(results), std::move(now), in);
  }

 private:
  Branch condition_;
};

const Register<Foreach> foreach;
const Register<WhileLoop> while_loop;

}  // namespace
}  // namespace moxie

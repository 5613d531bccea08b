// If, Loop and Scan. They run on arrays, so a graph that has one is interpreted.
//
// A subgraph's variable "inputN" is number N of its list: first what ONNX passes to it, and then
// what it takes from the graph around it, which are the operator's last inputs.
#include "ops/control/control_flow.h"

#include "base/text.h"
#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie::onnx_ops {
namespace {

struct Nesting : Operation {
  int num_args = 0;
  int results = 1;

  void declare_nesting(Declaration& op, const char* name, const char* doc) const {
    op.name(name);
    op.doc(doc);
    op.variadic_input("data", "ONNX's operands, and then what the subgraphs take from outside.");
    op.attribute("num_args", num_args, "The number of subgraphs and inputs.").required();
    op.attribute("results", results, "The number of outputs.").range(1, Declaration::kMaxPorts);
  }

  // Each subgraph has `outputs`, and the operator has at least `inputs`.
  void configure_ports(Signature& signature, int64_t inputs, int64_t outputs) const {
    const int64_t given = num_args - std::ssize(subgraphs());
    MOXIE_REQUIRE(given >= inputs, "expected at least {} inputs, found {}", inputs, given);
    signature.inputs.resize(given);
    signature.outputs.clear();
    for (int i = 0; i < results; ++i)
      signature.outputs.push_back(results == 1 ? "output" : fmt::format("output{}", i));
    for (const auto& graph : subgraphs()) {
      const int64_t found = std::ssize(graph->signature().outputs);
      MOXIE_REQUIRE(found == outputs, "expected a subgraph with {} outputs, found {}", outputs,
                    found);
    }
  }

  bool needs_arrays() const override { return true; }

  template <class T>
  std::vector<T> variables(size_t graph, const std::vector<T>& list) const {
    std::vector<T> chosen;
    for (const Input& input : subgraphs()[graph]->signature().inputs) {
      const std::string_view name = input.name;
      const int64_t place =
          name.starts_with("input") ? parse_integer(name.substr(5)).value_or(-1) : -1;
      MOXIE_REQUIRE(place >= 0 && place < std::ssize(list),
                    "expected variables from input0 to input{}, found {}", std::ssize(list) - 1,
                    quoted(name));
      chosen.push_back(list[place]);
    }
    return chosen;
  }

  Values run(size_t graph, const Values& list) const {
    Values inputs = variables(graph, list);
    return subgraphs()[graph]->run(inputs);
  }

  // From the first subgraph's outputs, of which it leaves out the first `skipped`.
  void infer_results(TypeFacts& types, const std::vector<DType>& list, size_t skipped = 0) const {
    const Signature& inner = subgraphs()[0]->signature();
    TypeFacts facts(inner, variables(0, list), std::vector(inner.outputs.size(), DType::kUnknown));
    subgraphs()[0]->infer(facts);
    for (int i = 0; i < results; ++i) types.set_output(i, facts.output(i + skipped));
  }
};

struct If : Nesting {
  void declare(Declaration& op) override {
    op.subgraph("then_branch", "Runs if the first input is true.");
    op.subgraph("else_branch", "Runs otherwise.");
    declare_nesting(op, "_onnx_if", "ONNX's If.");
  }

  void configure(Signature& signature) override { configure_ports(signature, 1, results); }

  void infer_types(TypeFacts& types) const override {
    const std::vector<DType> all = types.inputs();
    infer_results(types, {all.begin() + 1, all.end()});
  }

  Values compute(Inputs& in) const override {
    return run(is_true(in[0]) ? 0 : 1, {in.begin() + 1, in.end()});
  }
};

// What a body's steps give, one after another along a new first axis.
Value gathered(const Values& steps, DType dtype) {
  return steps.empty() ? full({{0}, dtype}, 0) : stack(steps);
}

struct Loop : Nesting {
  int states = 0;

  void declare(Declaration& op) override {
    op.subgraph("body", "Takes the step's number, the condition and the states.");
    declare_nesting(op, "_onnx_loop",
                    "ONNX's Loop, with a count and a condition that are present.");
    op.attribute("states", states, "The number of values that pass from step to step.").at_least(0);
  }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(states <= results, "expected at most {} states, found {}", results, states);
    configure_ports(signature, 2 + int64_t{states}, 1 + int64_t{results});
  }

  void infer_types(TypeFacts& types) const override {
    std::vector<DType> list = types.inputs();
    list[0] = DType::kInt64;
    infer_results(types, list, 1);
  }

  Values compute(Inputs& in) const override {
    Values list = in;
    std::vector<Values> steps(results - states);
    for (int64_t step = 0; is_true(list[1]); ++step) {
      list[0] = full({{}, DType::kInt64}, static_cast<double>(step));
      if (!is_true(less(list[0], cast(in[0], DType::kInt64)))) break;
      const Values outputs = run(0, list);
      std::copy_n(outputs.begin(), 1 + states, list.begin() + 1);
      for (size_t i = 0; i < steps.size(); ++i) steps[i].push_back(outputs[1 + states + i]);
    }
    Values outputs(list.begin() + 2, list.begin() + 2 + states);
    for (const Values& each : steps)
      outputs.push_back(gathered(each, in.expected[outputs.size()].dtype));
    return outputs;
  }
};

struct Scan : Nesting {
  int states = 0;
  int num_scan_inputs = 1;
  Dims scan_input_axes;
  Dims scan_input_directions;
  Dims scan_output_axes;
  Dims scan_output_directions;

  void declare(Declaration& op) override {
    op.subgraph("body", "Takes the states, and a slice of each scanned input.");
    declare_nesting(op, "_onnx_scan", "ONNX's Scan.");
    op.attribute("states", states, "The number of values that pass from step to step.").at_least(0);
    op.attribute("num_scan_inputs", num_scan_inputs, "The number of scanned inputs.").at_least(1);
    op.attribute("scan_input_axes", scan_input_axes, "The axis along which each is scanned.");
    op.attribute("scan_input_directions", scan_input_directions, "1 for those scanned backward.");
    op.attribute("scan_output_axes", scan_output_axes, "Likewise for the scanned outputs.");
    op.attribute("scan_output_directions", scan_output_directions, "Likewise.");
  }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(states <= results, "expected at most {} states, found {}", results, states);
    configure_ports(signature, int64_t{states} + num_scan_inputs, results);
  }

  void infer_types(TypeFacts& types) const override { infer_results(types, types.inputs()); }

  static int64_t entry(const Dims& list, int i) { return i < list.size() ? list[i] : 0; }

  Values compute(Inputs& in) const override {
    const int64_t length = in[states].extent(entry(scan_input_axes, 0));
    Values list = in;
    std::vector<Values> steps(results - states);
    for (int64_t step = 0; step < length; ++step) {
      for (int i = 0; i < num_scan_inputs; ++i) {
        const Value x = move_axis(in[states + i], entry(scan_input_axes, i), 0);
        MOXIE_REQUIRE(x.extent(0) == length,
                      "expected scanned inputs of one length, found {} and {}", length,
                      x.extent(0));
        list[states + i] =
            reshape(slice_axis(x, 0, entry(scan_input_directions, i) ? length - 1 - step : step, 1),
                    x.shape().from(1));
      }
      const Values outputs = run(0, list);
      std::copy_n(outputs.begin(), states, list.begin());
      for (size_t i = 0; i < steps.size(); ++i) steps[i].push_back(outputs[states + i]);
    }
    list.resize(states);
    for (int i = 0; i < std::ssize(steps); ++i) {
      if (entry(scan_output_directions, i)) std::ranges::reverse(steps[i]);
      list.push_back(move_axis(gathered(steps[i], in.expected[list.size()].dtype), 0,
                               entry(scan_output_axes, i)));
    }
    return list;
  }
};

const Register<If> if_operator;
const Register<Loop> loop;
const Register<Scan> scan;

}  // namespace
}  // namespace moxie::onnx_ops

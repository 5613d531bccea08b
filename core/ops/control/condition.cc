#include "ops/control/control_flow.h"

namespace moxie {
namespace {

struct Condition : ControlFlow {
  OptionalDims cond_input_locs;
  OptionalDims then_input_locs;
  OptionalDims else_input_locs;

  void declare(Declaration& op) override {
    op.name("_cond");
    op.doc("Runs then_branch if cond is not 0, and otherwise else_branch.");
    op.subgraph("cond", "Gives one element.");
    op.subgraph("then_branch", "Gives the outputs.");
    op.subgraph("else_branch", "Gives as many, of the same dtypes.");
    declare_operands(op);
    op.attribute("cond_input_locs", cond_input_locs, "Which inputs cond reads.").required();
    op.attribute("then_input_locs", then_input_locs, "Which then_branch reads.").required();
    op.attribute("else_input_locs", else_input_locs, "Which else_branch reads.").required();
    op.reads_elements();
  }

  void configure(Signature& signature) override {
    ControlFlow::configure(signature);
    const auto branch = [&](const char* name, size_t index, const char* attribute,
                            const OptionalDims& sources, int outputs) {
      Branch made(name, *subgraphs()[index],
                  positions_from(attribute, sources, signature.inputs.size()), signature);
      MOXIE_REQUIRE(std::cmp_equal(made.output_count(), outputs),
                    "subgraph '{}': expected {} outputs, found {}", name, outputs,
                    made.output_count());
      return made;
    };
    test_ = branch("cond", 0, "cond_input_locs", cond_input_locs, 1);
    then_ = branch("then_branch", 1, "then_input_locs", then_input_locs, num_outputs);
    else_ = branch("else_branch", 2, "else_input_locs", else_input_locs, num_outputs);
  }

  template <class Fact>
  std::pair<std::vector<Fact>, std::vector<Fact>> infer_both(Facts<Fact>& facts) const {
    std::vector<Fact> inputs = facts.inputs();
    test_.infer(inputs);
    std::pair outputs{then_.infer(inputs), else_.infer(inputs)};
    set_inputs(facts, inputs);
    return outputs;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    const auto [first, second] = infer_both(shapes);
    for (int i = 0; i < num_outputs; ++i) {
      if (first[i] == second[i]) shapes.set_output(i, first[i]);
    }
  }

  void infer_types(TypeFacts& types) const override {
    const auto [first, second] = infer_both(types);
    for (int i = 0; i < num_outputs; ++i) {
      types.set_output(i, first[i]);
      types.set_output(i, second[i]);
    }
  }

  Values compute(Inputs& in) const override {
    return (is_true(test_.run(in)[0]) ? then_ : else_).run(in);
  }

 private:
  Branch test_;
  Branch then_;
  Branch else_;
};

const Register<Condition> condition;

}  // namespace
}  // namespace moxie

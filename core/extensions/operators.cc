#include "extensions/operators.h"

#include "base/text.h"
#include "extensions/kernel.h"
#include "formats/symbol_json.h"
#include "graph/subgraph.h"
#include "ops/registry.h"
#include "ops/subgraph.h"
#include "ops/tensor/lists.h"

namespace moxie::extensions {
namespace {

struct Definition {
  const Library* library;
  const char* name = nullptr;
  int has_subgraph = 0;
  Passes passes;
  UserFunction parse = nullptr;
  UserFunction infer_types = nullptr;
  UserFunction infer_storage = nullptr;
  UserFunction infer_shapes = nullptr;
  UserFunction list_states = nullptr;
};

// A function for each kind of device.
struct ByDevice {
  const char** kinds = nullptr;
  UserFunction* functions = nullptr;
  int count = 0;

  UserFunction for_cpu() const {
    for (int i = 0; i < count; ++i) {
      if (kinds[i] == std::string_view("cpu")) return functions[i];
    }
    return nullptr;
  }
};

Definition definition_in(const Library& library, int index) {
  Definition op{&library};
  ByDevice forward;
  ByDevice backward;
  ByDevice create;
  library.call("_opRegGet", index, &op.name, &op.has_subgraph, &forward.kinds, &forward.functions,
               &forward.count, &backward.kinds, &backward.functions, &backward.count, &create.kinds,
               &create.functions, &create.count, &op.parse, &op.infer_types, &op.infer_storage,
               &op.infer_shapes, &op.list_states);
  op.passes = {forward.for_cpu(), backward.for_cpu(), create.for_cpu()};
  MOXIE_REQUIRE(op.has_subgraph || (op.parse && op.infer_types && op.infer_shapes),
                "operator {}: expected parseAttrs, inferType and inferShape, found one missing",
                quoted(op.name));
  return op;
}

class Configured final : public CustomOperator {
 public:
  Configured(const Definition& op, AttributeMap attributes,
             std::shared_ptr<const Subgraph> subgraph)
      : op_(op),
        library_(*op.library),
        attributes_(std::move(attributes)),
        subgraph_(std::move(subgraph)) {
    if (subgraph_) attributes_["subgraph_sym_json"] = to_json(graph_of(*subgraph_).symbol());
    signature_ = subgraph_ ? subgraph_->signature() : parsed_signature();
    own_inputs_ = signature_.inputs.size();
    const size_t outputs = signature_.outputs.size();
    signature_.outputs = {"output"};
    if (outputs > 1) number_outputs(signature_, outputs);
    add_extra_inputs();
    if (op.list_states) mark_states();
  }

  Signature signature() const override { return signature_; }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!op_.infer_shapes) return infer_by_subgraph(shapes);
    const std::vector<Shape> inputs = shapes.inputs(own_inputs_);
    if (!inputs.empty() && !inputs[0].is_complete()) return;
    NarrowShapes narrow(inputs);
    unsigned** found[2] = {};
    int* ranks[2] = {};
    const bool has_answer =
        ask(std::ranges::all_of(inputs, &Shape::is_complete), "inferShape", "_opCallInferShape",
            op_.infer_shapes, narrow.extents.data(), narrow.ranks.data(), own_inputs_, &found[0],
            &ranks[0], &found[1], &ranks[1], output_count());
    if (!has_answer) return;
    std::vector<std::vector<unsigned>> lists;
    for (const int side : {0, 1}) {
      for (int i = 0; i < (side == 0 ? own_inputs_ : output_count()); ++i) {
        lists.emplace_back(found[side][i], found[side][i] + ranks[side][i]);
        library_.release(found[side][i]);
      }
      library_.release(found[side]);
      library_.release(ranks[side]);
    }
    for (int i = 0; i < std::ssize(lists); ++i) {
      const Shape shape = Shape::from_legacy({lists[i].begin(), lists[i].end()});
      i < own_inputs_ ? shapes.set_input(i, shape) : shapes.set_output(i - own_inputs_, shape);
    }
  }

  void infer_types(TypeFacts& types) const override {
    if (!op_.infer_types) return infer_by_subgraph(types);
    std::vector<int> inputs;
    for (const DType dtype : types.inputs(own_inputs_)) inputs.push_back(static_cast<int>(dtype));
    if (!inputs.empty() && inputs[0] < 0) return;
    std::vector<int> outputs(output_count(), -1);
    ask(std::ranges::count(inputs, -1) == 0, "inferType", "_opCallInferType", op_.infer_types,
        inputs.data(), own_inputs_, outputs.data(), output_count());
    for (int i = 0; i < own_inputs_; ++i) {
      if (inputs[i] >= 0) types.set_input(i, dtype_from_code(inputs[i]));
    }
    for (int i = 0; i < output_count(); ++i) {
      if (outputs[i] >= 0) types.set_output(i, dtype_from_code(outputs[i]));
    }
  }

  std::vector<bool> needed_head_gradients() const override {
    return std::vector<bool>(output_count(), true);
  }

  std::unique_ptr<CustomKernel> create(const Device& device,
                                       std::span<const Array> inputs) const override {
    if (op_.infer_storage) {
      std::vector<int> storage(own_inputs_ + output_count());
      const bool takes_dense =
          ask(false, "inferSType", "_opCallInferSType", op_.infer_storage, storage.data(),
              own_inputs_, storage.data() + own_inputs_, output_count());
      MOXIE_REQUIRE(takes_dense && std::ranges::max(storage) <= 0, ErrorKind::kNotImplemented,
                    "sparse arrays are not implemented for extensions");
    }
    return make_kernel(library_, op_.passes, attributes_, signature_, device, inputs);
  }

 private:
  int output_count() const { return static_cast<int>(signature_.outputs.size()); }

  // A rule may refuse what is only unknown so far, so it need not answer until all is known.
  template <class... Arguments>
  bool ask(bool must_answer, const char* what, const char* function, UserFunction rule,
           Arguments... arguments) const {
    const Texts texts(attributes_);
    try {
      library_.run(what, function, rule, texts.keys.data(), texts.values.data(), texts.count,
                   arguments...);
      return true;
    } catch (const std::exception&) {
      if (must_answer) throw;
      return false;
    }
  }

  Signature parsed_signature() const {
    int inputs = -1;
    int outputs = -1;
    ask(true, "parseAttrs", "_opCallParseAttrs", op_.parse, &inputs, &outputs);
    MOXIE_REQUIRE(inputs >= 0 && outputs > 0 && std::max(inputs, outputs) <= Declaration::kMaxPorts,
                  "expected parseAttrs to count the inputs and outputs, found {} and {}", inputs,
                  outputs);
    Signature signature;
    for (int i = 0; i < inputs; ++i) {
      signature.inputs.push_back({inputs == 1 ? "data" : fmt::format("data{}", i)});
    }
    signature.outputs.resize(outputs);
    return signature;
  }

  // Those that a pass has added, of which the rules know nothing.
  void add_extra_inputs() {
    const auto found = attributes_.find("__ext_extra_inputs__");
    if (found == attributes_.end()) return;
    const int64_t count = parse_integer(found->second).value_or(-1);
    MOXIE_REQUIRE(count >= 0 && count <= Declaration::kMaxPorts,
                  "expected a count for __ext_extra_inputs__, found {}", quoted(found->second));
    for (int i = 0; i < count; ++i) signature_.inputs.push_back({fmt::format("extra{}", i)});
  }

  void mark_states() {
    int* listed = nullptr;
    int count = 0;
    ask(true, "mutateInputs", "_opCallMutateInputs", op_.list_states, &listed, &count);
    const std::vector<int> positions(listed, listed + count);
    library_.release(listed);
    for (const int position : positions) {
      MOXIE_REQUIRE(position >= 0 && position < std::ssize(signature_.inputs),
                    "expected mutateInputs to name inputs below {}, found {}",
                    signature_.inputs.size(), position);
      signature_.inputs[position].role = InputRole::kState;
    }
  }

  template <class Fact>
  void infer_by_subgraph(Facts<Fact>& facts) const {
    std::vector<Fact> outputs;
    for (int i = 0; i < output_count(); ++i) outputs.push_back(facts.output(i));
    Facts<Fact> inner(subgraph_->signature(), facts.inputs(own_inputs_), std::move(outputs));
    subgraph_->infer(inner);
    for (int i = 0; i < own_inputs_; ++i) facts.set_input(i, inner.input(i));
    for (int i = 0; i < output_count(); ++i) facts.set_output(i, inner.output(i));
  }

  Definition op_;
  const Library& library_;
  AttributeMap attributes_;
  std::shared_ptr<const Subgraph> subgraph_;
  Signature signature_;
  int own_inputs_ = 0;
};

class ExtensionOperation final : public HostOperation {
 public:
  explicit ExtensionOperation(const Definition& definition) : definition_(definition) {}

  void declare(Declaration& op) override {
    op.name(definition_.name);
    op.doc("An operator of an extension.");
    op.ignore_other_attributes();
    if (definition_.has_subgraph) op.subgraph("subgraph", "What it stands for.");
    op.input_list("data", "Its inputs.");
  }

  void configure(Signature& signature) override {
    op_type = definition_.name;
    host = std::make_shared<const Configured>(definition_, attributes(),
                                              subgraphs().empty() ? nullptr : subgraphs()[0]);
    signature = host->signature();
  }

 private:
  Definition definition_;
};

}  // namespace

void add_operators_of(const Library& library) {
  std::vector<Operator::Factory> factories;
  for (int i = 0; i < library.call<int>("_opRegSize"); ++i) {
    factories.emplace_back([definition = definition_in(library, i)] {
      return std::make_shared<ExtensionOperation>(definition);
    });
  }
  add_extension_operators(factories);
}

}  // namespace moxie::extensions

// An extension as MXNet's users write one. It knows nothing of Moxie.
#include <mxnet/lib_api.h>

#include <algorithm>
#include <cmath>
#include <memory>

using namespace mxnet::ext;

namespace {

using Attributes = std::unordered_map<std::string, std::string>;
using Tensors = std::vector<MXTensor>;
using Shapes = std::vector<std::vector<unsigned>>;

template <int kInputs>
MXReturnValue count_ports(const Attributes& /*attributes*/, int* inputs, int* outputs) {
  *inputs = kInputs;
  *outputs = 1;
  return MX_SUCCESS;
}

MXReturnValue only_floats(const Attributes& /*attributes*/, std::vector<int>* inputs,
                          std::vector<int>* outputs) {
  if (inputs->at(0) != kFloat32) {
    MX_ERROR_MSG << "this takes only float32";
    return MX_FAIL;
  }
  std::fill(inputs->begin(), inputs->end(), kFloat32);
  outputs->at(0) = kFloat32;
  return MX_SUCCESS;
}

MXReturnValue one_shape(const Attributes& /*attributes*/, Shapes* inputs, Shapes* outputs) {
  outputs->at(0) = inputs->at(0);
  std::fill(inputs->begin(), inputs->end(), outputs->at(0));
  return MX_SUCCESS;
}

// factor * a * b, by way of scratch space.
MXReturnValue product(const Attributes& attributes, Tensors* in, Tensors* out,
                      const OpResource& resources) {
  const int64_t count = in->at(0).size();
  auto* const scratch = static_cast<float*>(resources.alloc_cpu(count * sizeof(float)));
  for (int64_t i = 0; i < count; ++i) {
    scratch[i] = in->at(0).data<float>()[i] * in->at(1).data<float>()[i];
    out->at(0).data<float>()[i] = std::stof(attributes.at("factor")) * scratch[i];
  }
  return MX_SUCCESS;
}

MXReturnValue product_gradient(const Attributes& attributes, Tensors* in, Tensors* out,
                               const OpResource& /*resources*/) {
  for (int64_t i = 0; i < in->at(0).size(); ++i) {
    const float arriving = std::stof(attributes.at("factor")) * in->at(0).data<float>()[i];
    out->at(0).data<float>()[i] = arriving * in->at(2).data<float>()[i];
    out->at(1).data<float>()[i] = arriving * in->at(1).data<float>()[i];
  }
  return MX_SUCCESS;
}

// Adds its first input to its second, and gives that.
MXReturnValue accumulate(const Attributes& /*attributes*/, Tensors* in, Tensors* out,
                         const OpResource& /*resources*/) {
  for (int64_t i = 0; i < in->at(0).size(); ++i) {
    out->at(0).data<float>()[i] = in->at(1).data<float>()[i] += in->at(0).data<float>()[i];
  }
  return MX_SUCCESS;
}

MXReturnValue second_is_state(const Attributes& /*attributes*/, std::vector<int>* states) {
  states->push_back(1);
  return MX_SUCCESS;
}

// Multiplies by the number of its calls.
class Counter : public CustomStatefulOp {
 public:
  MXReturnValue Forward(Tensors* in, Tensors* out, const OpResource& resources) override {
    ++calls_;
    return Backward(in, out, resources);
  }

  MXReturnValue Backward(Tensors* in, Tensors* out, const OpResource& /*resources*/) override {
    const float* const x = in->at(0).data<float>();
    std::transform(x, x + in->at(0).size(), out->at(0).data<float>(),
                   [this](float each) { return calls_ * each; });
    return MX_SUCCESS;
  }

 private:
  float calls_ = 0;
};

// Runs a chain of exp and sin, and adds the attribute "offset" so that its work shows.
class Chain : public CustomStatefulOp {
 public:
  explicit Chain(const Attributes& attributes)
      : graph_(Graph::fromString(attributes.at(MX_STR_SUBGRAPH_SYM_JSON))),
        offset_(attributes.count("offset") > 0 ? std::stof(attributes.at("offset")) : 0) {}

  MXReturnValue Forward(Tensors* in, Tensors* out, const OpResource& /*resources*/) override {
    for (int64_t i = 0; i < in->at(0).size(); ++i) {
      float x = in->at(0).data<float>()[i];
      for (size_t k = 1; k < graph_->size(); ++k) {
        x = graph_->getNode(k)->op == "exp" ? std::exp(x) : std::sin(x);
      }
      out->at(0).data<float>()[i] = x + offset_;
    }
    return MX_SUCCESS;
  }

 private:
  std::unique_ptr<Graph> graph_;
  float offset_;
};

template <class State>
MXReturnValue create(const Attributes& attributes, const MXContext& /*device*/,
                     const Shapes& /*shapes*/, const std::vector<int> /*dtypes*/,
                     CustomStatefulOp** state) {
  if constexpr (std::is_same_v<State, Chain>) {
    *state = CustomStatefulOp::create<Chain>(attributes);
  } else {
    *state = CustomStatefulOp::create<State>();
  }
  return MX_SUCCESS;
}

bool is_link(const Node& node) { return node.op == "exp" || node.op == "sin"; }

MXReturnValue list_links(const Graph* graph, std::vector<int>* groups, const Attributes& options) {
  for (size_t i = 0; i < graph->size(); ++i) {
    const Node& node = *graph->getNode(i);
    const auto shape = node.attrs.find(MX_STR_SHAPE);
    const bool fits = options.count("shape") == 0 ||
                      (shape != node.attrs.end() && shape->second == options.at("shape"));
    if (is_link(node) && fits) groups->at(i) = -1;
  }
  return MX_SUCCESS;
}

MXReturnValue review(const Graph* part, int /*number*/, bool* accepts, const Attributes& options,
                     Attributes* attributes) {
  *accepts = part->size() > 2;
  (*attributes)["offset"] = options.count("offset") > 0 ? options.at("offset") : "0";
  return MX_SUCCESS;
}

class Links : public CustomOpSelector {
 public:
  explicit Links(const Graph& graph) {
    for (size_t i = 0; i < graph.size(); ++i) links_.push_back(is_link(*graph.getNode(i)));
  }

  bool Select(int node) override { return links_[node]; }
  bool SelectInput(int /*node*/, int input) override { return links_[input]; }
  bool SelectOutput(int /*node*/, int output) override { return links_[output]; }

 private:
  std::vector<bool> links_;
};

MXReturnValue create_selector(const Graph* graph, CustomOpSelector** selector,
                              const Attributes& /*options*/) {
  *selector = new Links(*graph);
  return MX_SUCCESS;
}

// Adds a new argument, which holds twice the first element of "x", to the output.
MXReturnValue shift(Graph* graph, const Attributes& /*options*/) {
  const float first = graph->inputs.at(0)->tensor->data<float>()[0];
  Node* const amount = graph->addNode("amount", "null");
  amount->alloc_arg({1}, MXContext::CPU(0), kFloat32);
  amount->tensor->data<float>()[0] = 2 * first;
  Node* const sum = graph->addNode("shifted", "broadcast_add");
  sum->inputs = {graph->outputs.at(0), {amount, 0}};
  graph->outputs.at(0).node->outputs.push_back({sum, 0});
  amount->outputs.push_back({sum, 1});
  graph->outputs.at(0) = {sum, 0};
  return MX_SUCCESS;
}

}  // namespace

REGISTER_OP(scaled_product)
    .setParseAttrs(count_ports<2>)
    .setInferType(only_floats)
    .setInferShape(one_shape)
    .setForward(product, "cpu")
    .setBackward(product_gradient, "cpu");

REGISTER_OP(running_total)
    .setParseAttrs(count_ports<2>)
    .setInferType(only_floats)
    .setInferShape(one_shape)
    .setMutateInputs(second_is_state)
    .setForward(accumulate, "cpu");

REGISTER_OP(times_calls)
    .setParseAttrs(count_ports<1>)
    .setInferType(only_floats)
    .setInferShape(one_shape)
    .setCreateOpState(create<Counter>, "cpu");

REGISTER_OP(_chain).setIsSubgraphOp().setCreateOpState(create<Chain>, "cpu");

REGISTER_PARTITIONER(listing)
    .addStrategy("links", "_chain")
    .setSupportedOps("links", list_links)
    .setReviewSubgraph("links", review);

REGISTER_PARTITIONER(selecting)
    .addStrategy("links", "_chain")
    .setCreateSelector("links", create_selector);

REGISTER_PASS(shifting).setBody(shift);

MXReturnValue initialize(int version) { return version >= 10900 ? MX_SUCCESS : MX_FAIL; }

#include "networks.h"

#include <nnvm/c_api.h>

namespace moxie::cli {
namespace {

Symbol apply(const char* op, const std::string& name, std::vector<SymbolHandle> inputs,
             Options attributes = {}) {
  OpHandle creator = nullptr;
  check(NNGetOpHandle(op, &creator));
  Symbol node;
  check(MXSymbolCreateAtomicSymbol(creator, attributes.size(), attributes.keys(),
                                   attributes.values(), node.out()));
  check(MXSymbolCompose(node, name.c_str(), inputs.size(), nullptr, inputs.data()));
  return node;
}

Symbol relu(const std::string& name, const Symbol& input) {
  return apply("Activation", name, {input}, {{"act_type", "relu"}});
}

Symbol dense(const std::string& name, const Symbol& input, int64_t units) {
  return apply("FullyConnected", name, {input}, {{"num_hidden", std::to_string(units)}});
}

Symbol convolve_and_pool(const std::string& number, const Symbol& input, int filters) {
  const Symbol features = apply("Convolution", "conv" + number, {input},
                                {{"kernel", "(5, 5)"}, {"num_filter", std::to_string(filters)}});
  return apply("Pooling", "pool" + number, {relu("relu" + number, features)},
               {{"pool_type", "max"}, {"kernel", "(2, 2)"}, {"stride", "(2, 2)"}});
}

Symbol lenet(const Symbol& data, int64_t classes) {
  Symbol net = convolve_and_pool("1", data, 20);
  net = convolve_and_pool("2", net, 50);
  net = apply("Flatten", "flatten", {net});
  net = relu("relu3", dense("fc1", net, 500));
  return dense("fc2", net, classes);
}

Symbol mlp(const Symbol& data, int64_t classes) {
  Symbol net = relu("relu1", dense("fc1", data, 128));
  net = relu("relu2", dense("fc2", net, 64));
  return dense("fc3", net, classes);
}

}  // namespace

Symbol built_in_network(std::string_view name, int64_t classes) {
  Symbol data;
  check(MXSymbolCreateVariable("data", data.out()));
  check(MXSymbolSetAttr(data, "__shape__", "(0, 1, 28, 28)"));
  const Symbol scores = name == "lenet" ? lenet(data, classes) : mlp(data, classes);
  return apply("SoftmaxOutput", "softmax", {scores});
}

Symbol with_softmax_loss(SymbolHandle network, size_t output_count) {
  std::vector<Symbol> parts;
  for (size_t i = 0; i < output_count; ++i) {
    Symbol output;
    check(MXSymbolGetOutput(network, i, output.out()));
    parts.push_back(apply("Flatten", "scores" + std::to_string(i), {output}));
  }
  const Symbol scores = output_count == 1 ? std::move(parts.front())
                                          : apply("Concat", "scores", {parts.begin(), parts.end()},
                                                  {{"num_args", std::to_string(output_count)}});
  return apply("SoftmaxOutput", "softmax", {scores});
}

}  // namespace moxie::cli

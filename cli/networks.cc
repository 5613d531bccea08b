#include "networks.h"

#include "layers.h"

namespace moxie::cli {
namespace {

Symbol relu(const std::string& name, const Symbol& input) {
  return apply("Activation", name, {input}, {{"act_type", "relu"}});
}

Symbol convolve_and_pool(const std::string& number, const Symbol& input, int filters) {
  const Symbol features = apply("Convolution", "conv" + number, {input},
                                {{"kernel", "(5, 5)"}, {"num_filter", std::to_string(filters)}});
  return apply("Pooling", "pool" + number, {relu("relu" + number, features)},
               {{"pool_type", "max"}, {"kernel", "(2, 2)"}, {"stride", "(2, 2)"}});
}

Symbol lenet(const Symbol& data, int64_t outputs) {
  Symbol net = convolve_and_pool("1", data, 20);
  net = convolve_and_pool("2", net, 50);
  net = apply("Flatten", "flatten", {net});
  net = relu("relu3", dense("fc1", net, 500));
  return dense("fc2", net, outputs);
}

Symbol mlp(const Symbol& data, int64_t outputs) {
  Symbol net = relu("relu1", dense("fc1", data, 128));
  net = relu("relu2", dense("fc2", net, 64));
  return dense("fc3", net, outputs);
}

// For small photos of any size.
Symbol convnet(const Symbol& data, int64_t outputs) {
  Symbol net;
  for (int layer = 1; layer <= 4; ++layer) {
    const std::string number = std::to_string(layer);
    net = apply("Convolution", "conv" + number, {layer == 1 ? data : net},
                {{"kernel", "(3, 3)"},
                 {"pad", "(1, 1)"},
                 {"stride", layer == 1 ? "(2, 2)" : "(1, 1)"},
                 {"no_bias", "True"},
                 {"num_filter", std::to_string(8 << layer)}});
    net =
        relu("relu" + number, apply("BatchNorm", "norm" + number, {net}, {{"fix_gamma", "False"}}));
    Options pooling{{"pool_type", "max"}, {"kernel", "(2, 2)"}, {"stride", "(2, 2)"}};
    if (layer == 4) pooling = {{"pool_type", "avg"}, {"kernel", "(1, 1)"}, {"global_pool", "True"}};
    net = apply("Pooling", "pool" + number, {net}, pooling);
  }
  return dense("fc", net, outputs);
}

}  // namespace

Symbol built_in_network(std::string_view name, int64_t outputs) {
  const Symbol data = make_variable("data");
  set_attribute(data, "__shape__", name == "convnet" ? "(0, 3, 64, 64)" : "(0, 1, 28, 28)");
  return (name == "convnet" ? convnet : name == "lenet" ? lenet : mlp)(data, outputs);
}

}  // namespace moxie::cli

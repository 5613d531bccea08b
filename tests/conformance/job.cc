// The job of job.c, in C++.
#include <iostream>
#include <moxie/moxie.hpp>

namespace {

namespace nn = moxie::nn;
using moxie::Array;

constexpr int kEpochs = 2;
constexpr int kLayerBatch = 25;

void train_module(const Array& data, const Array& labels, const std::string& name) {
  moxie::seed(7);
  const auto batches =
      moxie::DataIterator::from_arrays({data}, {labels}, {{"batch_size", 32}, {"shuffle", true}});
  const moxie::Module module(moxie::Symbol::load("net-symbol.json"));
  module.set_optimizer(moxie::Optimizer("sgd", {{"learning_rate", 0.0625}, {"momentum", 0.875}}));
  module.fit(batches, {.epochs = kEpochs, .initializer = moxie::Initializer("xavier")});
  module.save_checkpoint(name + "-module", kEpochs);
}

void train_layers(const Array& data, const Array& labels, const std::string& name) {
  moxie::seed(7);
  const nn::Layer net = nn::sequential(
      {nn::conv2d(4, 3, {{"activation", "relu"}}), nn::max_pool2d(), nn::flatten(), nn::dense(10)});
  net.initialize(moxie::Initializer("xavier"));
  const nn::Layer loss("SoftmaxCrossEntropyLoss");
  const nn::Trainer trainer(net.parameters(),
                            moxie::Optimizer("adam", {{"learning_rate", 0.015625}}));
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    for (int64_t row = 0; row < labels.size(); row += kLayerBatch) {
      const Array images = data.slice(row, row + kLayerBatch);
      const Array classes = labels.slice(row, row + kLayerBatch);
      moxie::record([&] { return loss(net(images), classes); }).backward();
      trainer.step(kLayerBatch);
    }
  }
  net.export_checkpoint(name + "-layers", kEpochs);
}

Array predict(const Array& data, const std::string& prefix) {
  moxie::ModuleOptions names;
  if (prefix.ends_with("-layers")) names.labels.clear();
  return moxie::Module::load(prefix, kEpochs, names).forward({.data = {data}}).at(0);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const std::string& name = words.at(2);
  const moxie::NamedArrays arrays = moxie::load_arrays("data.params");
  if (words[1] == "train") {
    train_module(arrays.at("data"), arrays.at("label"), name);
    train_layers(arrays.at("data"), arrays.at("label"), name);
  } else {
    moxie::NamedArrays outputs;
    for (const std::string& prefix : std::span(words).subspan(3)) {
      outputs[prefix] = predict(arrays.at("data"), prefix);
    }
    moxie::save_arrays(name + "-outputs.params", outputs);
  }
} catch (const std::exception& error) {
  std::cerr << "job: " << error.what() << '\n';
  return 1;
}

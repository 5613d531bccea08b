// On the device that DEVICE names, fits a module and steps a trainer from zeros, and saves both.
#include <cstdlib>
#include <iostream>
#include <moxie/moxie.hpp>

int main() try {
  const char* const kind = std::getenv("DEVICE");
  const bool is_gpu = kind && std::string(kind) == "gpu";
  const moxie::Options place = {{"device", is_gpu ? "gpu(0)" : "cpu(0)"}};
  const moxie::NamedArrays arrays = moxie::load_arrays("data.params");
  const moxie::Array& data = arrays.at("data");
  const moxie::Initializer zeros("zero");

  const moxie::Module module(moxie::Symbol::load("net-symbol.json"), {.options = place});
  module.set_optimizer(moxie::Optimizer("sgd"));
  module.fit(moxie::DataIterator::from_arrays({data}, {arrays.at("label")}, {{"batch_size", 8}}),
             {.epochs = 1, .initializer = zeros});
  module.save_checkpoint("module", 0);

  const moxie::nn::Layer net = moxie::nn::dense(3);
  net.initialize(zeros, place);
  const moxie::nn::Trainer trainer(net.parameters(), moxie::Optimizer("sgd"));
  const moxie::Array rows = data.copy(is_gpu ? moxie::Device::gpu() : moxie::Device());
  moxie::record([&] { return net(rows); }).backward();
  trainer.step(3);
  net.export_checkpoint("layers", 0);
} catch (const std::exception& error) {
  std::cerr << "job: " << error.what() << '\n';
  return 1;
}

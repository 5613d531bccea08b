// Trains LeNet on the four .gz files of Fashion-MNIST, which scripts/fetch-fashion-mnist gets.
#include <iostream>
#include <moxie/moxie.hpp>

namespace {

namespace ops = moxie::ops;
using moxie::Symbol;

Symbol block(const Symbol& input, const std::string& name, int filters) {
  const Symbol x = ops::convolution(input, {.name = name, .kernel = {5, 5}, .num_filter = filters});
  return ops::pooling(ops::relu(x), {.kernel = {2, 2}, .pool_type = "max", .stride = {2, 2}});
}

Symbol lenet() {
  Symbol x = block(block(Symbol::variable("data"), "conv1", 20), "conv2", 50);
  x = ops::relu(ops::fully_connected(x, {.name = "fc1", .num_hidden = 500}));
  x = ops::fully_connected(x, {.name = "fc2", .num_hidden = 10});
  return ops::softmax_output(x, {.name = "softmax"});
}

moxie::DataIterator images(const std::string& stem, bool shuffle) {
  return moxie::DataIterator::open("MNISTIter", {{"image", stem + "-images-idx3-ubyte.gz"},
                                                 {"label", stem + "-labels-idx1-ubyte.gz"},
                                                 {"batch_size", 64},
                                                 {"shuffle", shuffle},
                                                 {"last_batch_handle", "pad"}});
}

void train(const std::string& folder, const std::string& prefix, int epochs) {
  moxie::seed(0);
  const moxie::Module module(lenet());
  const moxie::Optimizer adam("adam", {{"learning_rate", 0.002}});
  const moxie::Metric accuracy("accuracy");
  const auto end_epoch = [&](const moxie::Progress& progress) {
    std::cout << "epoch " << progress.epoch + 1 << ": accuracy " << accuracy.value() << '\n';
    module.save_checkpoint(prefix, progress.epoch + 1);
    adam.set_learning_rate(adam.learning_rate() * 0.65);
  };
  module.set_optimizer(adam);
  module.fit(images(folder + "/train", true), {.epochs = epochs,
                                               .initializer = moxie::Initializer("xavier"),
                                               .metrics = {accuracy},
                                               .on_epoch = end_epoch});
  std::cout << "test accuracy " << module.score(images(folder + "/t10k", false), accuracy) << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: train_lenet DATA_FOLDER OUTPUT_PREFIX EPOCHS");
  train(argv[1], argv[2], std::stoi(argv[3]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// The job of README, in C++.
#include <chrono>
#include <iostream>
#include <moxie/moxie.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: epoch SYMBOL.json DATA.params EPOCHS");
  const moxie::NamedArrays arrays = moxie::load_arrays(argv[2]);
  const auto batches = moxie::DataIterator::from_arrays({arrays.at("data")}, {arrays.at("label")},
                                                        {{"batch_size", 64}, {"shuffle", true}});
  const moxie::Module module(moxie::Symbol::load(argv[1]));
  module.set_optimizer(moxie::Optimizer("adam", {{"learning_rate", 0.001}}));

  auto last = std::chrono::steady_clock::now();
  const auto report = [&](const moxie::Progress& /*progress*/) {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> seconds = now - std::exchange(last, now);
    std::cout << seconds.count() << '\n' << std::flush;
  };
  module.fit(batches, {.epochs = std::stoi(argv[3]),
                       .initializer = moxie::Initializer("xavier"),
                       .metrics = {moxie::Metric("accuracy")},
                       .on_epoch = report});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

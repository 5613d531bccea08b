// One of two workers. It fits a module on its shard with dist_sync, steps a trainer on rows of its
// own, and saves both under its rank. Then it prints what two pushes of 1 leave in an asynchronous
// store, whose optimizer has a rate of 0.25.
#include <mxnet-cpp/MxNetCpp.h>

#include <iostream>
#include <moxie/moxie.hpp>

namespace {

void train() {
  const moxie::KVStore store("dist_sync");
  const std::string rank = std::to_string(store.rank());
  const moxie::NamedArrays arrays = moxie::load_arrays("data.params");
  const moxie::Array& data = arrays.at("data");
  store.set_compression("bf16");

  moxie::seed(7);
  const auto batches =
      moxie::DataIterator::from_arrays({data}, {arrays.at("label")}, {{"batch_size", 8}});
  store.shard(batches);
  const moxie::Module module(moxie::Symbol::load("net-symbol.json"));
  module.set_optimizer(moxie::Optimizer("sgd", {{"learning_rate", 0.0625}, {"momentum", 0.875}}));
  module.set_kvstore(store);
  module.fit(batches, {.epochs = 2, .initializer = moxie::Initializer("xavier")});
  module.save_checkpoint("module" + rank, 0);

  const moxie::nn::Layer net = moxie::nn::dense(3);
  net.initialize(moxie::Initializer("xavier"));
  const moxie::nn::Trainer trainer(net.parameters(), moxie::Optimizer("sgd"));
  trainer.set_kvstore(store);
  moxie::record([&] { return net(data.slice(0, store.rank() + 1)); }).backward();
  trainer.step(3);
  net.export_checkpoint("layers" + rank, 0);

  // Only in C++: an asynchronous step of both, then one of rank 0, then one of rank 1.
  trainer.set_kvstore(moxie::KVStore("dist_async"));
  for (int turn = -1; turn < 2; ++turn) {
    if (turn == -1 || turn == store.rank()) {
      moxie::record([&] { return net(data.slice(0, 1)); }).backward();
      trainer.step(1);
    }
    store.barrier();
  }
  net.export_checkpoint("shards" + rank, 0);
}

void push_asynchronously() {
  using namespace mxnet::cpp;
  KVStore::SetType("dist_async");
  NDArray value(std::vector<float>{1});
  KVStore::Init(0, value);
  std::unique_ptr<Optimizer> optimizer(OptimizerRegistry::Find("sgd"));
  optimizer->SetParam("lr", 0.25);
  KVStore::SetOptimizer(std::move(optimizer));
  KVStore::Push(0, value);
  KVStore::Barrier();
  KVStore::Pull(0, &value);
  std::cout << "value " << value.At(0) << '\n';
}

}  // namespace

int main() try {
  train();
  push_asynchronously();
} catch (const std::exception& error) {
  std::cerr << "job: " << error.what() << '\n';
  return 1;
}

// Trains a perceptron by a loop of its own, on a CSV file of features and another of classes.
#include "mxnet-cpp/MxNetCpp.h"

using namespace std;
using namespace mxnet::cpp;

static Symbol perceptron(int classes) {
  Symbol hidden = FullyConnected("fc1", Symbol("data"), Symbol("w1"), Symbol("b1"), 32);
  hidden = Activation(hidden, ActivationActType::kRelu);
  return SoftmaxOutput(FullyConnected(hidden, Symbol("w2"), Symbol("b2"), classes),
                       Symbol("label"));
}

int main(int argc, char** argv) try {
  CHECK_EQ(argc, 5) << "usage: mlp_csv FEATURES.csv CLASSES.csv FEATURE_COUNT CLASS_COUNT";
  const int batch_size = 20;
  const int features = stoi(argv[3]);
  const Context context = Context::cpu();
  MXRandomSeed(1);
  auto rows = MXDataIter("CSVIter")
                  .SetParam("data_csv", argv[1])
                  .SetParam("label_csv", argv[2])
                  .SetParam("data_shape", Shape(features))
                  .SetParam("batch_size", batch_size)
                  .CreateDataIter();

  Symbol net = perceptron(stoi(argv[4]));
  map<string, NDArray> args;
  args["data"] = NDArray(Shape(batch_size, features), context);
  args["label"] = NDArray(Shape(batch_size), context);
  net.InferArgsMap(context, &args, args);
  Uniform initializer(0.1);
  for (auto& arg : args) initializer(arg.first, &arg.second);

  unique_ptr<Optimizer> optimizer(OptimizerRegistry::Find("sgd"));
  optimizer->SetParam("lr", 0.2)->SetParam("rescale_grad", 1.0 / batch_size);
  optimizer->SetLRScheduler(unique_ptr<LRScheduler>(new FactorScheduler(100, 0.5)));
  unique_ptr<Executor> executor(net.SimpleBind(context, args));
  const vector<string> names = net.ListArguments();

  Accuracy accuracy;
  for (int epoch = 0; epoch < 10; ++epoch) {
    accuracy.Reset();
    for (rows.Reset(); rows.Next();) {
      const DataBatch batch = rows.GetDataBatch();
      batch.data.CopyTo(&args["data"]);
      batch.label.CopyTo(&args["label"]);
      executor->Forward(true);
      executor->Backward();
      for (size_t i = 0; i < names.size(); ++i) {
        if (names[i] == "data" || names[i] == "label") continue;
        optimizer->Update(i, executor->arg_arrays[i], executor->grad_arrays[i]);
      }
      accuracy.Update(args["label"], executor->outputs[0]);
    }
    LG << "epoch " << epoch << ": accuracy " << accuracy.Get();
  }
  cout << "accuracy " << accuracy.Get() << '\n';
  MXNotifyShutdown();
} catch (const exception& error) {
  cerr << error.what() << '\n';
  return 1;
}

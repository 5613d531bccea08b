// Trains a small residual network on images of 16 x 16 pixels, in a file that `moxie pack` wrote.
#include "mxnet-cpp/MxNetCpp.h"

using namespace std;
using namespace mxnet::cpp;

static Symbol normalized_convolution(const string& name, const Symbol& input) {
  Symbol x = Operator("Convolution")
                 .SetParam("kernel", Shape(3, 3))
                 .SetParam("pad", Shape(1, 1))
                 .SetParam("num_filter", 8)
                 .SetParam("no_bias", true)
                 .SetInput("data", input)
                 .CreateSymbol(name);
  return BatchNorm(name + "_norm", x, Symbol(), Symbol(), Symbol(), Symbol(), 2e-5, 0.5, false);
}

static Symbol resnet(int classes) {
  Symbol stem = relu(normalized_convolution("stem", Symbol::Variable("data") / 255));
  Symbol branch = normalized_convolution("b", relu(normalized_convolution("a", stem)));
  Symbol x = Activation("joined", stem + branch, "relu");
  x = Flatten(Pooling(x, Shape(1, 1), PoolingPoolType::kAvg, true));
  return SoftmaxOutput("softmax", FullyConnected("fc", x, Symbol(), Symbol(), classes), Symbol());
}

// Draws the weights, and leaves the other arrays to the rules of the base class.
class WeightInitializer : public Initializer {
  void InitWeight(NDArray* array) override { weights_("weight", array); }

  MSRAPrelu weights_{Xavier::in};
};

int main(int argc, char** argv) try {
  CHECK_EQ(argc, 3) << "usage: resnet_records IMAGES.rec CLASS_COUNT";
  const int batch_size = 10;
  MXRandomSeed(1);
  MXDataIter images("ImageRecordIter");
  images.SetParam("path_imgrec", argv[1]).SetParam("data_shape", Shape(3, 16, 16));
  images.SetParam("resize", 16).SetParam("batch_size", batch_size).SetParam("shuffle", true);
  images.CreateDataIter();

  Symbol net = resnet(stoi(argv[2]));
  NDArray data(Shape(batch_size, 3, 16, 16), Context::cpu());
  unique_ptr<Executor> executor(net.SimpleBind(Context::cpu(), {{"data", data}}));
  auto args = executor->arg_dict();
  WeightInitializer initializer;
  for (auto& arg : args) initializer(arg.first, &arg.second);
  unique_ptr<Optimizer> optimizer(OptimizerRegistry::Find("adam"));
  optimizer->SetParam("rescale_grad", 1.0 / batch_size);

  // The last pass only measures.
  const int epochs = 10;
  const vector<string> names = net.ListArguments();
  Accuracy accuracy;
  for (int epoch = 0; epoch <= epochs; ++epoch) {
    for (images.Reset(); images.Next();) {
      images.GetData().CopyTo(&data);
      images.GetLabel().CopyTo(&args["softmax_label"]);
      executor->Forward(epoch < epochs);
      if (epoch == epochs) {
        accuracy.Update(images.GetLabel(), executor->outputs[0]);
        continue;
      }
      executor->Backward();
      for (size_t i = 0; i < names.size(); ++i) {
        if (names[i] == "data" || names[i] == "softmax_label") continue;
        optimizer->Update(i, executor->arg_arrays[i], executor->grad_arrays[i]);
      }
    }
  }
  cout << "accuracy " << accuracy.Get() << '\n';
} catch (const exception& error) {
  cerr << error.what() << '\n';
  return 1;
}

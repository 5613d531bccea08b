// An LSTM learns a text by heart, and then recites it from its first character.
#include "mxnet-cpp/MxNetCpp.h"

using namespace std;
using namespace mxnet::cpp;

static const int kCharacters = 256;
static const int kHidden = 32;

// Takes characters of shape (time, 1). Gives the odds of each next one, and the two last states.
static Symbol network() {
  Symbol x = Embedding("embed", Symbol("data"), Symbol(), kCharacters, 16);
  Symbol lstm = RNN("lstm", x, Symbol("lstm_weight"), Symbol("h"), Symbol("c"), Symbol(), kHidden,
                    1, RNNMode::kLstm, false, 0, true);
  Symbol scores = FullyConnected("scores", Reshape(lstm[0], Shape(-1, kHidden)), Symbol(), Symbol(),
                                 kCharacters);
  return Symbol::Group(
      {SoftmaxOutput(scores, Symbol("label")), BlockGrad(lstm[1]), BlockGrad(lstm[2])});
}

int main(int argc, char** argv) try {
  CHECK(argc == 2 && strlen(argv[1]) > 1) << "usage: char_rnn TEXT";
  vector<mx_float> codes;
  for (const unsigned char character : string(argv[1])) codes.push_back(character);
  const index_t steps = codes.size() - 1;
  const Context context = Context::cpu();
  MXRandomSeed(1);

  Symbol net = network();
  const map<string, NDArray> inputs = {{"data", NDArray(&codes[0], Shape(steps, 1), context)},
                                       {"label", NDArray(&codes[1], Shape(steps), context)},
                                       {"h", NDArray(Shape(1, 1, kHidden), context)},
                                       {"c", NDArray(Shape(1, 1, kHidden), context)}};
  map<string, NDArray> args;
  net.InferArgsMap(context, &args, inputs);
  for (auto& arg : args) {
    if (inputs.count(arg.first) == 0) Uniform(0.1)(arg.first, &arg.second);
  }

  unique_ptr<Executor> trainer(net.SimpleBind(context, args));
  unique_ptr<Optimizer> optimizer(OptimizerRegistry::Find("adam"));
  optimizer->SetParam("lr", 0.03)->SetParam("clip_gradient", 5);
  const vector<string> names = net.ListArguments();
  for (int round = 0; round < 150; ++round) {
    trainer->Forward(true);
    trainer->Backward();
    for (size_t i = 0; i < names.size(); ++i) {
      if (inputs.count(names[i]) > 0) continue;
      optimizer->Update(i, trainer->arg_arrays[i], trainer->grad_arrays[i]);
    }
  }

  // The same weights, one character at a time.
  args["data"] = NDArray(&codes[0], Shape(1, 1), context);
  args["label"] = NDArray(Shape(1), context);
  unique_ptr<Executor> reciter(net.SimpleBind(context, args));
  cout << argv[1][0];
  for (index_t i = 0; i < steps; ++i) {
    reciter->Forward(false);
    const mx_float next = reciter->outputs[0].ArgmaxChannel().At(0);
    cout << static_cast<char>(static_cast<int>(next));
    args["data"] = next;
    reciter->outputs[1].CopyTo(&args["h"]);
    reciter->outputs[2].CopyTo(&args["c"]);
  }
  cout << '\n';
} catch (const exception& error) {
  cerr << error.what() << '\n';
  return 1;
}

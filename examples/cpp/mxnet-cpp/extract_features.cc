// Runs a checkpoint up to any of its layers, such as "pool1_output". The batch is the first array
// in one .params file, and the result is saved in another.
#include "mxnet-cpp/MxNetCpp.h"

using namespace std;
using namespace mxnet::cpp;

int main(int argc, char** argv) try {
  CHECK_EQ(argc, 6) << "usage: extract_features SYMBOL.json WEIGHTS.params LAYER IN OUT";
  Symbol net = Symbol::Load(argv[1]).GetInternals()[argv[3]];
  map<string, NDArray> args, states;
  for (const auto& saved : NDArray::LoadToMap(argv[2])) {
    auto& group = saved.first.substr(0, 4) == "aux:" ? states : args;
    group[saved.first.substr(4)] = saved.second;
  }
  args["data"] = NDArray::LoadToList(argv[4]).at(0);

  map<string, OpReqType> requests;
  for (const string& name : net.ListArguments()) requests[name] = kNullOp;
  unique_ptr<Executor> executor(net.SimpleBind(Context::cpu(), args, {}, requests, states));
  executor->Forward(false);
  NDArray::Save(argv[5], executor->outputs);
  cout << Shape(executor->outputs[0].GetShape()) << '\n';
} catch (const exception& error) {
  cerr << error.what() << '\n';
  return 1;
}

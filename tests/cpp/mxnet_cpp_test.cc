// mxnet-cpp as its programs use it, against values that were worked out by hand.
#include "expect.h"
#include "mxnet-cpp/MxNetCpp.h"

using namespace std;
using namespace mxnet::cpp;

// Programs have such names of their own, which the headers must leave free.
struct Error {};
struct Options {};
struct Handle {};
const int pad = 1, flip = 2, normal = 3;
static_assert(pad + flip == normal, "");

namespace {

using test::Floats;
using Names = vector<string>;
using Extents = vector<mx_uint>;
using Arrays = map<string, NDArray>;

const Context kCpu(DeviceType::kCPU, 0);

Floats values(const NDArray& array) { return {array.GetData(), array.GetData() + array.Size()}; }

NDArray matrix(const Floats& numbers, index_t rows) {
  return {numbers, Shape(rows, numbers.size() / rows), kCpu};
}

template <class T>
string printed(const T& value) {
  ostringstream text;
  text << value;
  return text.str();
}

string logged_by(const function<void()>& body) {
  ostringstream log;
  streambuf* const before = cerr.rdbuf(log.rdbuf());
  body();
  cerr.rdbuf(before);
  return log.str();
}

float root_mean_square(const NDArray& array) {
  const Floats all = values(array);
  return sqrt(inner_product(all.begin(), all.end(), all.begin(), 0.0F) / all.size());
}

void logs_and_checks() {
  EXPECT_WORDS(logged_by([] { LG << "rate " << 0.5 << flush; }), ": rate 0.5\n");
  EXPECT(logged_by([] { LOG_IF(WARNING, false) << "never"; }).empty());
  int evaluations = 0;
  CHECK_EQ(++evaluations, 1) << ++evaluations;
  CHECK_LT(Floats(1).size(), 2);
  EXPECT(evaluations == 1);
  EXPECT_ERROR("1 + 1 > 3 (2 vs. 3) : why", CHECK_GT(1 + 1, 3) << "why");
  EXPECT_ERROR("Check failed: evaluations == 2", CHECK(evaluations == 2));
  EXPECT_WORDS(test::message_of<dmlc::Error>([] { LOG(FATAL) << "end"; }), "end");
  EXPECT(printed(dmlc::optional<int>()) == "None" && *dmlc::optional<int>(3) == 3);
  EXPECT(printed(Shape(2)) == "(2,)" && printed(Shape(-1, 3)) == "(-1,3)");
  const Extents extents = {3, 4};
  EXPECT(printed(mxnet::TShape(extents.begin(), extents.end())) == "[3,4]");
  EXPECT_WORDS(logged_by([] { LOG_EVERY_N(INFO, 1) << setw(3) << list<int>(2).size(); }), ":   2");
}

template <class T>
string reread(const string& text) {
  istringstream in(text);
  T value;
  return in >> value ? printed(value) : "failed at " + printed(value);
}

void shapes_from_text() {
  EXPECT(reread<Shape>(" (3, -1 )") == "(3,-1)" && reread<Shape>("(3L,)") == "(3,)");
  EXPECT(reread<Shape>("7") == "(7,)" && reread<Shape>("()") == "()");
  EXPECT(reread<nnvm::Tuple<float>>("[0.5, 2]") == "[0.5,2]");
  for (const char* text : {"", "(1", "(1,", "(1 2)", "(1]", "(,)", "(1.5)", "(9999999999)"}) {
    EXPECT(reread<Shape>(text) == "failed at ()");
  }
}

void arrays() {
  NDArray x = matrix({1, 2, 3, 4, 5, 6}, 2);
  const NDArray shared = x;
  const NDArray before = x.Copy(kCpu);
  x.Slice(1, 2) = 0.5F;
  x += before;
  x *= 2;
  EXPECT_NEAR(values(shared), {4, 8, 12, 9, 11, 13});
  EXPECT_NEAR(values((x - before * 2) / 2 + before % 2), {2, 2, 4, 0.5, 1.5, 0.5});
  EXPECT(before.At(1, 0) == 4 && before.Reshape(Shape(1, 2, 3)).At(0, 1, 2) == 6);
  EXPECT(printed(before.ArgmaxChannel()) == "[2, 2, ]");
  EXPECT_ERROR("(2, 3), found (0, 3)", before.At(0, 3));
  EXPECT_ERROR("(2, 3), found (1)", before.At(1));
  EXPECT_ERROR("5", x.SyncCopyFromCPU(Floats(5)));
  EXPECT_ERROR("2", NDArray(Floats(2), Shape(3), kCpu));
  EXPECT_ERROR("gpu(7)", NDArray(Shape(2), Context::gpu(7)));
  EXPECT_WORDS(MXGetLastError(), "gpu(7)");

  NDArray bytes(Shape(2), kCpu, false, 5);
  bytes = 7;
  EXPECT(bytes.Copy(Context::cpu(1)).GetDType() == 5 && bytes.At(1) == 7);
  EXPECT_ERROR("int8", bytes.SyncCopyFromCPU(Floats(2)));
  NDArray filled_later;
  before.CopyTo(&filled_later);
  Floats copied;
  filled_later.SyncCopyToCPU(&copied);
  EXPECT(copied == values(before) && filled_later.GetContext().GetDeviceType() == kCPU);
}

void files() {
  NDArray::Save("named.params", Arrays{{"arg:w", NDArray(Floats{1, 2})}});
  NDArray::Save("list.params", vector<NDArray>{NDArray(Floats{3})});
  Arrays named;
  NDArray::Load("named.params", nullptr, &named);
  EXPECT(values(named["arg:w"]) == Floats({1, 2}));
  EXPECT(NDArray::LoadToList("list.params").at(0).At(0) == 3);
  EXPECT_ERROR("list.params: expected arrays with names", NDArray::LoadToMap("list.params"));
  const string bytes = printed(ifstream("named.params").rdbuf());
  EXPECT(NDArray::LoadFromBufferToMap(bytes.data(), bytes.size()).count("arg:w") == 1);
}

void operators_on_arrays() {
  const NDArray x = matrix({1, 2, 3, 4}, 2);
  NDArray out;
  Operator("dot")(x, x).SetParam("transpose_b", true).Invoke(out);
  EXPECT_NEAR(values(out), {5, 11, 11, 25});
  Operator("clip")(out, 6, 20.5).Invoke(out);
  EXPECT_NEAR(values(out), {6, 11, 11, 20.5});
  vector<NDArray> halves;
  Operator("SliceChannel").SetInput("data", x).SetParam("num_outputs", 2).Invoke(halves);
  EXPECT_NEAR(values(Operator("Concat")(halves).SetParam("dim", 0).Invoke()[0]), {1, 3, 2, 4});
  EXPECT_NEAR(values(Operator("sum").PushInput(x).SetParam("axis", "(0, 1)").Invoke()[0]), {10});
  EXPECT_ERROR("Convolutoin", Operator("Convolutoin"));
  EXPECT_ERROR("position below 1", Operator("relu")(x, 1));
  EXPECT_ERROR("expected symbols", Operator("relu")(x).CreateSymbol());
}

Floats evaluate(const Symbol& symbol, const NDArray& x) {
  unique_ptr<Executor> executor(symbol.SimpleBind(kCpu, {{"x", x}}));
  executor->Forward(false);
  return values(executor->outputs[0]);
}

void generated_functions() {
  const Symbol x("x");
  const NDArray numbers = matrix({1, -2, 3, 4}, 2);
  EXPECT_NEAR(evaluate(12 / x - 1 + (2 - x) * x, numbers), {12, -15, 0, -6});
  EXPECT_NEAR(evaluate(_MaximumScalar(_PowerScalar(x, 2), 2) % 5, numbers), {2, 4, 4, 1});
  EXPECT_NEAR(evaluate(LeakyReLU("a", x, Symbol(), LeakyReLUActType::kLeaky), numbers),
              {1, -0.5, 3, 4});
  EXPECT_NEAR(evaluate(sum(abs(x), dmlc::optional<Shape>(Shape(1))), numbers), {3, 7});
  EXPECT_NEAR(evaluate(max(x), numbers), {4});
  EXPECT_NEAR(evaluate(slice_axis(x, 0, 1, dmlc::optional<int>()), numbers), {3, 4});
  EXPECT_NEAR(evaluate(softmax(x * 0, Symbol()), numbers), {0.5, 0.5, 0.5, 0.5});
  const Symbol columns = SliceChannel(x, 2, 1, true);
  EXPECT_NEAR(evaluate(Concat({columns[1], columns[0]}, 2, 0), numbers), {-2, 4, 1, 3});
  const Symbol flat = Reshape(SwapAxis(x, 0, 1), Shape(), false, Shape(0), false);
  EXPECT_NEAR(evaluate(Dropout(flat, 0.5), numbers), {1, 3, -2, 4});

  Symbol net = Convolution("c", x, Symbol(), Symbol(), Shape(3, 3), 6, Shape(2, 2), Shape(1, 1),
                           Shape(1, 1), 2, 512, true);
  net = Pooling("p", LRN(net, 5), Shape(3, 3), PoolingPoolType::kMax, false, false,
                PoolingPoolingConvention::kFull, Shape(2, 2));
  net = BatchNorm("n", Crop("crop", 2, net, net), Symbol(), Symbol(), Symbol(), Symbol());
  vector<Extents> in, aux, out;
  net.InferShape({}, &in, &aux, &out);
  EXPECT(in.empty());
  net.InferShape({{"x", {1, 4, 11, 11}}}, &in, &aux, &out);
  EXPECT(net.ListArguments() == Names({"x", "c_weight", "n_gamma", "n_beta"}));
  EXPECT(in[1] == Extents({6, 2, 3, 3}) && aux[1] == Extents({6}));
  EXPECT(out[0] == Extents({1, 6, 3, 3}));
  EXPECT(FullyConnected(x, Symbol(), Symbol(), 1).ListOutputs()[0] == "fullyconnected0_output");
}

void inputs_that_are_switched_off() {
  const Symbol x("x"), w("w"), b("b"), h("h"), c("c"), n("n");
  EXPECT(FullyConnected(x, w, b, 1, true).ListArguments() == Names({"x", "w"}));
  EXPECT(Deconvolution(x, w, b, Shape(2, 2), 1).ListArguments() == Names({"x", "w"}));
  EXPECT(LeakyReLU(x, w).ListArguments() == Names({"x"}));
  EXPECT(LeakyReLU(x, w, LeakyReLUActType::kPrelu).ListArguments() == Names({"x", "w"}));
  EXPECT(RNN(x, w, h, c, n, 2, 1, RNNMode::kLstm).ListArguments() == Names({"x", "w", "h", "c"}));
  EXPECT(RNN(x, w, h, c, n, 2, 1, RNNMode::kGru).ListArguments() == Names({"x", "w", "h"}));
  EXPECT_ERROR("length", softmax(x, n));
}

Symbol regression() {
  const Symbol fc = FullyConnected("fc", Symbol("data"), Symbol("w"), Symbol("b"), 1);
  return LinearRegressionOutput("loss", fc, Symbol("label"));
}

Arrays line() {
  return {{"data", matrix({1, 2}, 2)},
          {"w", matrix({3}, 1)},
          {"b", NDArray(Floats{1})},
          {"label", matrix({0, 0}, 2)}};
}

void symbols_and_executors() {
  Symbol net = Symbol::LoadJSON(regression().ToJSON());
  net.SetAttribute("mood", "calm");
  EXPECT(net.Copy().ListAttributes()["mood"] == "calm" && net.GetName() == "loss");
  EXPECT_ERROR("'fc'", net.GetInternals()["fc"]);
  const Symbol twice = square("a", square("a", Symbol("x")));
  EXPECT_NEAR(evaluate(twice.GetInternals()["a_output"], NDArray(Floats{3})), {9});
  EXPECT_ERROR("'TensorRT'", net.GetBackendSymbol("TensorRT"));
  EXPECT(net.GetBackendSymbol("MKLDNN").ListArguments() == net.ListArguments());
  EXPECT_ERROR("not implemented", contrib::InitTensorRTParams(net, nullptr, nullptr));
  EXPECT_ERROR("null", Symbol().ListArguments());
  EXPECT_ERROR("expected enough shapes", net.SimpleBind(kCpu, {}));

  Arrays args = line();
  const NDArray total(Floats{100});
  unique_ptr<Executor> executor(net.SimpleBind(kCpu, args, {{"b", total}}, {{"b", kAddTo}}));
  args["w"] = 2;
  executor->Forward(true);
  executor->Backward();
  EXPECT_NEAR(values(executor->outputs[0]), {3, 5});
  EXPECT(executor->grad_dict()["w"].At(0, 0) == 13 && total.At(0) == 108);
  EXPECT_NEAR(values(executor->grad_dict()["data"]), {0, 0});

  NDArray gradient(Shape(2), kCpu);
  Executor product(Symbol("a") * Symbol("b"), kCpu, {NDArray(Floats{1, 2}), NDArray(Floats{3, 4})},
                   {gradient, NDArray()}, {kWriteTo, kNullOp}, {});
  product.Forward(true);
  product.Backward({NDArray(Floats{1, 10})});
  EXPECT_NEAR(values(gradient), {3, 40});
  EXPECT_ERROR("4 gradient requests", net.Bind(kCpu, executor->arg_arrays, {}, {kWriteTo}, {}));

  Arrays wide = {{"data", NDArray(Shape(1, 10000), kCpu)}};
  net.InferArgsMap(kCpu, &wide, wide);
  EXPECT_NEAR({root_mean_square(wide["w"]), root_mean_square(wide["data"])}, {1, 0}, 0.03);
}

void iterators() {
  ofstream("rows.csv") << "1,2\n3,4\n5,6\n";
  MXDataIter rows("CSVIter");
  EXPECT_ERROR("CreateDataIter", rows.Next());
  rows.SetParam("data_csv", "rows.csv").SetParam("data_shape", Shape(2)).SetParam("batch_size", 2);
  MXDataIter same = rows.CreateDataIter();
  EXPECT(rows.Next() && same.Next());
  const DataBatch batch = rows.GetDataBatch();
  EXPECT(batch.pad_num == 1 && batch.data.At(0, 1) == 6 && batch.index.at(0) == 2);
  EXPECT(!rows.Next());
}

// The weight after two updates from 1, with a gradient of 2 and a rate of 0.01.
float after_two_updates(const string& name) {
  unique_ptr<Optimizer> optimizer(OptimizerRegistry::Find(name));
  const NDArray weight(Floats{1});
  for (int i = 0; i < 2; ++i) optimizer->Update(0, weight, NDArray(Floats{2}));
  return weight.At(0);
}

class Halving : public Optimizer {
  string GetType() const override { return "halving"; }
  void Update(int index, NDArray weight, NDArray /*grad*/) override {
    CreateState_(index, weight);
    weight *= 0.5;
  }
  void CreateState_(int index, NDArray /*weight*/) override {
    if (index == 13) throw test::OwnError();
  }
};

void optimizers() {
  EXPECT_NEAR({after_two_updates("sgd"), after_two_updates("ccsgd")}, {0.96, 0.96});
  EXPECT_NEAR({after_two_updates("adam"), after_two_updates("signum")}, {0.98, 0.98});
  EXPECT_NEAR({after_two_updates("adagrad")}, {1 - 0.01F - 0.02F / sqrt(8.0F)});
  EXPECT_NEAR({after_two_updates("rmsprop")}, {1 - 1.9F * 0.02F / 0.6F - 0.02F / sqrt(0.6156F)});
  EXPECT_NEAR({after_two_updates("adadelta")}, {1 - 0.01F - 2 * sqrt(2e-5F / 0.76F)});
  EXPECT(OptimizerRegistry::Find("halving") == nullptr);
  MXNETCPP_REGISTER_OPTIMIZER(halving, Halving);
  EXPECT(after_two_updates("halving") == 0.25);

  SGDOptimizer sgd;
  const NDArray weight(Floats{0});
  sgd.SetParam("lr", 1)->SetParam("momentum", 0.5)->Update(7, weight, NDArray(Floats{1}));
  sgd.SetParam("lr", 2)->SetParam("rescale_grad", 3)->Update(7, weight, NDArray(Floats{1}));
  EXPECT(weight.At(0) == -1 - (0.5 + 6));
  sgd.SetParam("momentum", 0)->Update(7, weight, NDArray(Floats{1}));
  sgd.SetParam("momentum", 0.5)->Update(7, weight, NDArray(Floats{1}));
  EXPECT(weight.At(0) == -7.5 - 6 - 6);
  EXPECT_ERROR("'fast'", sgd.SetParam("lr", "fast")->Update(7, weight, weight));
  EXPECT_ERROR("momentun", sgd.SetParam("momentun", 1)->Update(7, weight, weight));

  SGDOptimizer scheduled;
  scheduled.SetParam("lr", 8)->SetLRScheduler(
      unique_ptr<LRScheduler>(new FactorScheduler(1, 0.5, 3)));
  const NDArray sum_of_rates(Floats{0});
  const string log = logged_by([&] {
    for (int i = 0; i < 5; ++i) scheduled.Update(0, sum_of_rates, NDArray(Floats{-1}));
  });
  EXPECT(sum_of_rates.At(0) == 8 + 8 + 4 + 3 + 3 && count(log.begin(), log.end(), '\n') == 2);
  EXPECT_WORDS(log, "Update[2]: Change learning rate to 4\n");
}

float spread_of(Initializer&& initializer, const Shape& shape = Shape(300, 100)) {
  NDArray array(shape, kCpu);
  array = 7;
  initializer("fc_bias", &array);
  return root_mean_square(array);
}

void initializers() {
  EXPECT_NEAR({spread_of(Zero()), spread_of(One()), spread_of(Constant(3))}, {0, 1, 3});
  EXPECT_NEAR({spread_of(Uniform(sqrt(3.0F))), spread_of(Normal(0.6, 0.8))}, {1, 1}, 0.02);
  EXPECT_NEAR({spread_of(Xavier()), spread_of(Xavier(Xavier::uniform, Xavier::in, 3)),
               spread_of(MSRAPrelu(Xavier::out, 1)), spread_of(Xavier(), Shape(29999))},
              {sqrt(3 / 200.0F), 0.1, sqrt(1 / 300.0F), sqrt(3 / 15000.0F)}, 0.002);
  NDArray array(Shape(1, 1, 4, 4), kCpu);
  Bilinear()("any", &array);
  EXPECT_NEAR(values(array.Reshape(Shape(4, 4)).Slice(0, 1)), {0.0625, 0.1875, 0.1875, 0.0625});
  Initializer by_name;
  by_name("n_moving_var", &array);
  by_name("fc_weight", &array);
  EXPECT(root_mean_square(array) == 1 && spread_of(Initializer()) == 0);
}

class Total : public EvalMetric {
 public:
  Total() : EvalMetric("total") {}
  void Update(NDArray labels, NDArray preds) override {
    CheckLabelShapes(labels, preds);
    sum_metric += preds.At(0, 0);
    ++num_inst;
  }
};

float over_two_batches(EvalMetric&& metric, const Floats& first, const Floats& second) {
  metric.Update(NDArray(Floats{1, 0}), matrix(first, 2));
  metric.Update(NDArray(Floats{1}), matrix(second, 1));
  return metric.Get();
}

void metrics() {
  const Floats odds = {0.2, 0.8, 0.5, 0.25};
  EXPECT_NEAR({over_two_batches(Accuracy(), odds, {0.9, 0.1})}, {2 / 3.0});
  EXPECT_NEAR({over_two_batches(LogLoss(), odds, {0.9, 0.1})}, {-log(0.8F * 0.5F * 0.1F) / 3});
  EXPECT_NEAR({over_two_batches(MAE(), {2, 7}, {3}), over_two_batches(MSE(), {2, 7}, {3}),
               over_two_batches(RMSE(), {2, 7}, {3}), over_two_batches(Total(), {2, 7}, {3})},
              {3, 14.5, 3.5, 2.5});
  EXPECT_NEAR({over_two_batches(PSNR(), {256, 255}, {26.5})}, {10});
  EXPECT(std::isnan(Accuracy().Get()));
}

void monitors() {
  unique_ptr<Executor> executor(regression().SimpleBind(kCpu, line()));
  {
    Monitor monitor(2, regex("fc_output|w"));
    monitor.install(executor.get());
    const auto batch = [&] {
      monitor.tic();
      executor->Forward(true);
      monitor.toc_print();
    };
    const string log = logged_by(batch);
    EXPECT_WORDS(log, "Batch: 1 fc_output 5.7008");
    EXPECT_WORDS(log, "Batch: 1 w 3\n");
    EXPECT(count(log.begin(), log.end(), '\n') == 2 && logged_by(batch).empty());
    monitor.tic();
  }
  executor->Forward(true);
  Monitor failing(1, regex(".*"), [](const NDArray&) -> NDArray { throw test::OwnError(); });
  failing.install(executor.get());
  failing.tic();
  EXPECT_OWN_ERROR(executor->Forward(true));
}

void stores() {
  NDArray value(Shape(2), kCpu);
  KVStore::Init("w", NDArray(Floats{1, 1}));
  KVStore::Push(Names{"w", "w"}, {NDArray(Floats{1, 2}), NDArray(Floats{3, 4})});
  KVStore::Pull("w", &value);
  EXPECT_NEAR(values(value), {4, 6});
  EXPECT_ERROR("arrays for 2 keys, found 1", KVStore::Push(Names{"w", "w"}, {value}));
  EXPECT(KVStore::GetRank() == 0 && KVStore::GetNumWorkers() == 1 &&
         KVStore::GetRole() == "worker");

  KVStore::SetType("device");
  KVStore::Init(vector<int>{3, 13}, {value, value});
  KVStore::SetOptimizer(unique_ptr<Optimizer>(OptimizerRegistry::Find("sgd")), true);
  KVStore::Push(3, NDArray(Floats{100, 200}));
  KVStore::Pull(3, &value);
  EXPECT_NEAR(values(value), {3, 4});
  KVStore::SetOptimizer(unique_ptr<Optimizer>(new Halving), true);
  EXPECT_OWN_ERROR(KVStore::Push(13, value));
}

void memory_is_flat() {
  unique_ptr<Executor> executor(regression().SimpleBind(kCpu, line()));
  AdamOptimizer adam;
  MSE error;
  test::expect_flat_memory([&] {
    (matrix({1, 2}, 2) * 2).CopyTo(&executor->arg_dict()["data"]);
    executor->Forward(true);
    executor->Backward();
    adam.Update(1, executor->arg_arrays[1], executor->grad_dict()["w"]);
    error.Update(executor->arg_arrays[3], executor->outputs[0]);
  });
}

}  // namespace

int main() {
  KVStore::SetType("local");  // which keeps a handle
  return test::run({CASE(logs_and_checks), CASE(shapes_from_text), CASE(arrays), CASE(files),
                    CASE(operators_on_arrays), CASE(generated_functions),
                    CASE(inputs_that_are_switched_off), CASE(symbols_and_executors),
                    CASE(iterators), CASE(optimizers), CASE(initializers), CASE(metrics),
                    CASE(monitors), CASE(stores), CASE(memory_is_flat)});
}

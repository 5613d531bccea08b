/* Trains a small network to tell whether a point lies outside a circle (class 1) or inside it
 * (class 0), and saves PREFIX-symbol.json and PREFIX-0020.params, which predict.c can load.
 *
 *   source build/activate
 *   cc -std=c11 train.c $(pkg-config --cflags --libs moxie) -o train
 *   ./train ring
 */
#include <moxie/moxie.h>
#include <nnvm/c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCpu = 1, kPoints = 2000, kEpochs = 20 };

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "train: %s\n", MXGetLastError());
  exit(EXIT_FAILURE);
}

/* Applies an operator with at most one attribute. Its weights and label become variables such as
 * NAME_weight. The new symbol keeps its input alive, so this frees the input's handle. */
static SymbolHandle layer(SymbolHandle input, const char* op, const char* name, const char* key,
                          const char* value) {
  OpHandle creator = NULL;
  SymbolHandle node = NULL;
  check(NNGetOpHandle(op, &creator));
  check(MXSymbolCreateAtomicSymbol(creator, key ? 1 : 0, &key, &value, &node));
  check(MXSymbolCompose(node, name, 1, NULL, &input));
  check(MXSymbolFree(input));
  return node;
}

static MoxieModule create_module(void) {
  SymbolHandle net = NULL;
  check(MXSymbolCreateVariable("data", &net));
  net = layer(net, "FullyConnected", "hidden", "num_hidden", "32");
  net = layer(net, "Activation", "relu", "act_type", "relu");
  net = layer(net, "FullyConnected", "scores", "num_hidden", "2");
  net = layer(net, "SoftmaxOutput", "softmax", NULL, NULL);

  const char* data_name = "data";
  const char* label_name = "softmax_label";
  MoxieModule module = NULL;
  check(MoxieModuleCreate(net, 1, &data_name, 1, &label_name, 0, NULL, 0, NULL, NULL, &module));
  check(MXSymbolFree(net));

  /* The shape of a batch settles those of the weights. */
  const int rank = 2;
  const int64_t* shape = (const int64_t[]){50, 2};
  check(MoxieModuleBind(module, 1, &data_name, &rank, &shape, NULL));

  MoxieInitializer xavier = NULL;
  check(MoxieInitializerCreate("xavier", 0, NULL, NULL, &xavier));
  check(MoxieModuleInitParameters(module, xavier));
  check(MoxieInitializerFree(xavier));

  const char* key = "learning_rate";
  const char* value = "0.01";
  MoxieOptimizer adam = NULL;
  check(MoxieOptimizerCreate("adam", 1, &key, &value, &adam));
  check(MoxieModuleSetOptimizer(module, adam));
  check(MoxieOptimizerFree(adam));
  return module;
}

static NDArrayHandle create_array(const float* values, int64_t count, const uint32_t* shape,
                                  uint32_t rank) {
  NDArrayHandle array = NULL;
  check(MXNDArrayCreateEx(shape, rank, kCpu, 0, 0, MOXIE_FLOAT32, &array));
  check(MoxieArrayCopyFromBuffer(array, values, MOXIE_FLOAT32, count));
  return array;
}

static float random_coordinate(void) { return 2 * ((float)rand() / (float)RAND_MAX) - 1; }

/* Batches of new random points in the square from -1 to 1. */
static DataIterHandle create_points(void) {
  float points[kPoints * 2];
  float classes[kPoints];
  for (int i = 0; i < kPoints; ++i) {
    const float x = points[2 * i] = random_coordinate();
    const float y = points[2 * i + 1] = random_coordinate();
    classes[i] = x * x + y * y > 0.6F ? 1 : 0;
  }
  NDArrayHandle data = create_array(points, kPoints * 2, (const uint32_t[]){kPoints, 2}, 2);
  NDArrayHandle labels = create_array(classes, kPoints, (const uint32_t[]){kPoints}, 1);

  const char* keys[] = {"batch_size", "shuffle"};
  const char* values[] = {"50", "true"};
  DataIterHandle batches = NULL;
  check(MoxieArrayIteratorCreate(1, &data, 1, &labels, 2, keys, values, &batches));
  check(MXNDArrayFree(data));
  check(MXNDArrayFree(labels));
  return batches;
}

static double value_of(MoxieMetric metric) {
  double value = 0;
  check(MoxieMetricGet(metric, &value));
  return value;
}

static int report_epoch(void* accuracy, int64_t epoch, int64_t batches) {
  (void)batches;
  printf("epoch %d: training accuracy %.4f\n", (int)epoch + 1, value_of(accuracy));
  return MOXIE_CONTINUE;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: train PREFIX\n");
    return EXIT_FAILURE;
  }
  check(MXRandomSeed(1));
  MoxieModule module = create_module();
  DataIterHandle training = create_points();
  DataIterHandle test = create_points();
  MoxieMetric accuracy = NULL;
  check(MoxieMetricCreate("accuracy", 0, NULL, NULL, &accuracy));

  check(MoxieModuleFit(module, training, 1, &accuracy, 0, kEpochs, NULL, report_epoch, accuracy));
  check(MoxieModuleSaveCheckpoint(module, argv[1], kEpochs));
  check(MoxieModuleScore(module, test, -1, 1, &accuracy));
  printf("test accuracy %.4f\n", value_of(accuracy));

  check(MoxieMetricFree(accuracy));
  check(MXDataIterFree(test));
  check(MXDataIterFree(training));
  check(MoxieModuleFree(module));
  return EXIT_SUCCESS;
}

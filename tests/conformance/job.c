/* The job that every language does, with identical results. It runs in a folder that holds
 * net-symbol.json, and data.params with the arrays "data" (100, 1, 12, 12) and "label" (100).
 *
 * `job train NAME` writes two checkpoints of epoch 2:
 *
 *   NAME-module  Seed 7. Then batches of 32 from the arrays, shuffled, the last one padded. Then
 *                fit the symbol for 2 epochs, from Xavier's uniform/avg/3, by SGD with a rate of
 *                0.0625, a momentum of 0.875 and no weight decay.
 *   NAME-layers  Seed 7. A sequence of Conv2D (4 channels, kernel 3, relu), MaxPool2D (2), Flatten
 *                and Dense (10), not compiled, from the same Xavier. For 2 epochs, take rows 0 to
 * 24, 25 to 49 and so on: record SoftmaxCrossEntropyLoss, go backward, and step a trainer by Adam
 * with a rate of 0.015625 and no weight decay. Export it.
 *
 * `job predict NAME PREFIX...` opens epoch 2 of each checkpoint, predicts all of "data" as one
 * batch, and saves the outputs, each named as its prefix, in NAME-outputs.params. Checkpoints of
 * layers have no label.
 */
#include <moxie/moxie.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kEpochs = 2, kRows = 100, kLayerBatch = 25, kLongestPath = 256, kMostCheckpoints = 32 };

typedef const char* const Texts[];

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "job: %s\n", MXGetLastError());
  exit(EXIT_FAILURE);
}

static const char* joined(const char* prefix, const char* suffix) {
  static char path[kLongestPath];
  snprintf(path, sizeof path, "%s%s", prefix, suffix);
  return path;
}

static NDArrayHandle load_array(const char* name) {
  uint32_t count = 0;
  NDArrayHandle* arrays = NULL;
  const char** names = NULL;
  check(MXNDArrayLoad("data.params", &count, &arrays, &count, &names));
  return arrays[strcmp(names[0], name) == 0 ? 0 : 1];
}

static MoxieModule open_module(const char* prefix, int label_count) {
  SymbolHandle symbol = NULL;
  MoxieModule module = NULL;
  check(MXSymbolCreateFromFile(joined(prefix, "-symbol.json"), &symbol));
  check(MoxieModuleCreate(symbol, 1, (Texts){"data"}, label_count, (Texts){"softmax_label"}, 0,
                          NULL, 0, NULL, NULL, &module));
  return module;
}

static void train_module(NDArrayHandle data, NDArrayHandle labels, MoxieInitializer xavier,
                         const char* name) {
  DataIterHandle batches = NULL;
  MoxieOptimizer sgd = NULL;
  check(MXRandomSeed(7));
  check(MoxieArrayIteratorCreate(1, &data, 1, &labels, 2, (Texts){"batch_size", "shuffle"},
                                 (Texts){"32", "true"}, &batches));
  check(MoxieOptimizerCreate("sgd", 2, (Texts){"learning_rate", "momentum"},
                             (Texts){"0.0625", "0.875"}, &sgd));
  MoxieModule module = open_module("net", 1);
  check(MoxieModuleSetInitializer(module, xavier));
  check(MoxieModuleSetOptimizer(module, sgd));
  check(MoxieModuleFit(module, batches, 0, NULL, 0, kEpochs, NULL, NULL, NULL));
  check(MoxieModuleSaveCheckpoint(module, joined(name, "-module"), kEpochs));
}

static MoxieLayer layer(const char* kind, int option_count, Texts keys, Texts values) {
  MoxieLayer made = NULL;
  check(MoxieLayerCreate(kind, option_count, keys, values, &made));
  return made;
}

static NDArrayHandle forward(MoxieLayer called, int input_count, const NDArrayHandle* inputs) {
  int64_t count = 0;
  const NDArrayHandle* outputs = NULL;
  check(MoxieLayerForward(called, input_count, inputs, &count, &outputs));
  return outputs[0];
}

static NDArrayHandle batch_of(NDArrayHandle array, int first) {
  NDArrayHandle batch = NULL;
  check(MXNDArraySlice(array, first, first + kLayerBatch, &batch));
  return batch;
}

static void set_recording(int is_on) {
  int before = 0;
  check(MXAutogradSetIsRecording(is_on, &before));
  check(MXAutogradSetIsTraining(is_on, &before));
}

static void train_layers(NDArrayHandle data, NDArrayHandle labels, MoxieInitializer xavier,
                         const char* name) {
  check(MXRandomSeed(7));
  MoxieLayer net = layer("Sequential", 0, NULL, NULL);
  check(MoxieLayerAddChild(net, NULL,
                           layer("Conv2D", 3, (Texts){"channels", "kernel_size", "activation"},
                                 (Texts){"4", "3", "relu"})));
  check(MoxieLayerAddChild(net, NULL, layer("MaxPool2D", 0, NULL, NULL)));
  check(MoxieLayerAddChild(net, NULL, layer("Flatten", 0, NULL, NULL)));
  check(MoxieLayerAddChild(net, NULL, layer("Dense", 1, (Texts){"units"}, (Texts){"10"})));
  check(MoxieLayerInitialize(net, xavier, 0, NULL, NULL));
  MoxieLayer loss = layer("SoftmaxCrossEntropyLoss", 0, NULL, NULL);

  MoxieOptimizer adam = NULL;
  MoxieTrainer trainer = NULL;
  int64_t count = 0;
  const char* const* names = NULL;
  const MoxieParameter* parameters = NULL;
  check(MoxieOptimizerCreate("adam", 1, (Texts){"learning_rate"}, (Texts){"0.015625"}, &adam));
  check(MoxieLayerGetParameters(net, &count, &names, &parameters));
  check(MoxieTrainerCreate(adam, count, names, parameters, &trainer));

  for (int row = 0; row < kEpochs * kRows; row += kLayerBatch) {
    NDArrayHandle images = batch_of(data, row % kRows);
    NDArrayHandle classes = batch_of(labels, row % kRows);
    set_recording(1);
    NDArrayHandle losses = forward(loss, 2, (NDArrayHandle[]){forward(net, 1, &images), classes});
    set_recording(0);
    check(MXAutogradBackward(1, &losses, NULL, 0));
    check(MoxieTrainerStep(trainer, kLayerBatch, 0));
  }
  check(MoxieLayerExport(net, 1, joined(name, "-layers"), kEpochs));
}

static NDArrayHandle predict(NDArrayHandle data, const char* prefix) {
  MoxieModule module = open_module(prefix, strstr(prefix, "-module") != NULL);
  int64_t count = 0;
  const NDArrayHandle* outputs = NULL;
  check(MoxieModuleLoadCheckpoint(module, prefix, kEpochs, 0));
  check(MoxieModuleForward(module, 1, &data, 0, NULL, 0));
  check(MoxieModuleGetOutputs(module, &count, &outputs));
  return outputs[0];
}

int main(int argc, const char** argv) {
  if (argc < 3 || argc > 3 + kMostCheckpoints) return EXIT_FAILURE;
  NDArrayHandle data = load_array("data");
  if (strcmp(argv[1], "train") == 0) {
    MoxieInitializer xavier = NULL;
    check(MoxieInitializerCreate("xavier", 0, NULL, NULL, &xavier));
    train_module(data, load_array("label"), xavier, argv[2]);
    train_layers(data, load_array("label"), xavier, argv[2]);
  } else {
    NDArrayHandle outputs[kMostCheckpoints];
    for (int i = 3; i < argc; ++i) outputs[i - 3] = predict(data, argv[i]);
    check(MXNDArraySave(joined(argv[2], "-outputs.params"), argc - 3, outputs, argv + 3));
  }
  return EXIT_SUCCESS;
}

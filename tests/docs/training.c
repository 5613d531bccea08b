/* Runs the example of docs/training.md on images whose class is their one bright pixel. */
#include <moxie/moxie.h>
#include <nnvm/c_api.h>
#include <stdio.h>

enum { kCpu = 1, kImages = 128, kPixels = 28 * 28 };

static SymbolHandle layer(SymbolHandle input, const char* op, const char* name, const char* size) {
  const char* key = "num_hidden";
  OpHandle creator = NULL;
  SymbolHandle node = NULL;
  NNGetOpHandle(op, &creator);
  MXSymbolCreateAtomicSymbol(creator, size ? 1 : 0, &key, &size, &node);
  MXSymbolCompose(node, name, 1, NULL, &input);
  return node;
}

static DataIterHandle create_images(void) {
  static float pixels[kImages][kPixels];
  float classes[kImages];
  for (int i = 0; i < kImages; ++i) {
    classes[i] = (float)(i % 10);
    pixels[i][i % 10] = 4;
  }
  const uint32_t shape[] = {kImages, 1, 28, 28};
  NDArrayHandle arrays[2];
  MXNDArrayCreateEx(shape, 4, kCpu, 0, 0, MOXIE_FLOAT32, &arrays[0]);
  MXNDArrayCreateEx(shape, 1, kCpu, 0, 0, MOXIE_FLOAT32, &arrays[1]);
  MoxieArrayCopyFromBuffer(arrays[0], pixels, MOXIE_FLOAT32, (int64_t)kImages * kPixels);
  MoxieArrayCopyFromBuffer(arrays[1], classes, MOXIE_FLOAT32, kImages);
  const char* key = "batch_size";
  const char* value = "64";
  DataIterHandle images = NULL;
  MoxieArrayIteratorCreate(1, &arrays[0], 1, &arrays[1], 1, &key, &value, &images);
  return images;
}

int main(void) {
  SymbolHandle symbol = NULL;
  MXSymbolCreateVariable("data", &symbol);
  symbol = layer(layer(symbol, "FullyConnected", "fc", "10"), "SoftmaxOutput", "softmax", NULL);
  DataIterHandle iterator = create_images();

#include "training_example.inc"

  double value = 0;
  MoxieMetricGet(accuracy, &value);
  /* The message of a failure stays, so one look covers every call. */
  printf("%s\nresumed at epoch %d, accuracy %g\n", MXGetLastError(), (int)epoch, value);
  return *MXGetLastError() == '\0' && epoch == 6 && value == 1 ? 0 : 1;
}

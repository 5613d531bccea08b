/* Runs a model through the predict API of a library that is chosen at run time: libmoxie.so, or
 * MXNet's libmxnet.so. The arguments end with the shape of the input "data", whose values come from
 * stdin. The values of the first output go to stdout, one to a line.
 *
 *   cc -std=c11 predict.c -ldl -o predict
 *   echo 0.1 0.2 | ./predict build/lib/libmoxie.so ring-symbol.json ring-0020.params 1 2
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCpu = 1, kMaxRank = 8, kFirstExtent = 4 };

/* The part of mxnet/c_predict_api.h that this program uses. */
static struct {
  const char* (*last_error)(void);
  int (*create)(const char* symbol_json, const void* params, int params_size, int device_type,
                int device_id, uint32_t input_count, const char** input_names,
                const uint32_t* shape_offsets, const uint32_t* extents, void** predictor);
  int (*set_input)(void* predictor, const char* name, const float* values, uint32_t count);
  int (*forward)(void* predictor);
  int (*output_shape)(void* predictor, uint32_t index, uint32_t** extents, uint32_t* rank);
  int (*get_output)(void* predictor, uint32_t index, float* values, uint32_t count);
  int (*free)(void* predictor);
} api;

static _Noreturn void die(const char* subject, const char* problem) {
  fprintf(stderr, "predict: %s: %s\n", subject, problem);
  exit(EXIT_FAILURE);
}

static void check(int status) {
  if (status != 0) die("the library says", api.last_error());
}

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (!memory) die("calloc", strerror(errno));
  return memory;
}

/* ISO C has no cast from dlsym's result to a function pointer, so this copies it. */
static void find(void* library, const char* name, void* function_pointer) {
  void* address = dlsym(library, name);
  if (!address) die(name, "the library has no such function");
  memcpy(function_pointer, &address, sizeof address);
}

static void load_api(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) die("dlopen", dlerror());
  find(library, "MXGetLastError", &api.last_error);
  find(library, "MXPredCreate", &api.create);
  find(library, "MXPredSetInput", &api.set_input);
  find(library, "MXPredForward", &api.forward);
  find(library, "MXPredGetOutputShape", &api.output_shape);
  find(library, "MXPredGetOutput", &api.get_output);
  find(library, "MXPredFree", &api.free);
}

/* The bytes are followed by a NUL, so that they also serve as a string. */
static char* read_file(const char* path, int* size) {
  FILE* file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) die(path, strerror(errno));
  const long length = ftell(file);
  if (length < 0 || length > INT_MAX) die(path, "expected a file of less than 2 GiB");
  char* bytes = allocate((size_t)length + 1, 1);
  if (fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, length, file) != (size_t)length) {
    die(path, "cannot be read");
  }
  fclose(file);
  *size = (int)length;
  return bytes;
}

static uint32_t parse_extent(const char* text) {
  char* end = NULL;
  const long extent = strtol(text, &end, 10);
  if (*end != '\0' || extent < 1 || extent > INT_MAX) die(text, "expected a positive extent");
  return (uint32_t)extent;
}

static uint32_t element_count(const uint32_t* extents, uint32_t rank) {
  uint64_t count = 1;
  for (uint32_t axis = 0; axis < rank; ++axis) {
    count *= extents[axis];
    if (count > UINT32_MAX) die("shape", "too many elements");
  }
  return (uint32_t)count;
}

static float* read_values(uint32_t count) {
  float* values = allocate(count, sizeof *values);
  char word[64];
  uint32_t found = 0;
  while (scanf("%63s", word) == 1) {
    if (found == count) die("stdin", "more numbers than the shape holds");
    char* end = NULL;
    values[found++] = strtof(word, &end);
    if (*end != '\0') die(word, "expected a number");
  }
  if (found < count) die("stdin", "fewer numbers than the shape holds");
  return values;
}

static void* create_predictor(const char* symbol_path, const char* params_path,
                              const uint32_t* extents, uint32_t rank) {
  int symbol_size = 0;
  int params_size = 0;
  char* symbol = read_file(symbol_path, &symbol_size);
  char* params = read_file(params_path, &params_size);
  /* The shape of input i is extents[offsets[i]] up to extents[offsets[i + 1]]. */
  const char* names[] = {"data"};
  const uint32_t offsets[] = {0, rank};
  void* predictor = NULL;
  check(api.create(symbol, params, params_size, kCpu, 0, 1, names, offsets, extents, &predictor));
  free(symbol);
  free(params);
  return predictor;
}

static void print_output(void* predictor) {
  uint32_t* extents = NULL; /* belongs to the predictor */
  uint32_t rank = 0;
  check(api.output_shape(predictor, 0, &extents, &rank));
  const uint32_t count = element_count(extents, rank);
  float* values = allocate(count, sizeof *values);
  check(api.get_output(predictor, 0, values, count));
  for (uint32_t i = 0; i < count; ++i) printf("%.9g\n", values[i]);
  free(values);
}

int main(int argc, char** argv) {
  if (argc <= kFirstExtent || argc > kFirstExtent + kMaxRank) {
    die("usage", "predict LIBRARY SYMBOL.json WEIGHTS.params EXTENT... < VALUES");
  }
  uint32_t extents[kMaxRank];
  const uint32_t rank = argc - kFirstExtent;
  for (uint32_t i = 0; i < rank; ++i) extents[i] = parse_extent(argv[kFirstExtent + i]);
  const uint32_t count = element_count(extents, rank);

  load_api(argv[1]);
  void* predictor = create_predictor(argv[2], argv[3], extents, rank);
  float* input = read_values(count);
  check(api.set_input(predictor, "data", input, count));
  check(api.forward(predictor));
  print_output(predictor);

  free(input);
  check(api.free(predictor));
  return EXIT_SUCCESS;
}

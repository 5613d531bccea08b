/* Runs a model through the predict API of whichever library it is given.
 *
 * Usage: parity_predict LIBRARY SYMBOL PARAMS INPUT EXTENT...
 *
 * INPUT holds one or more batches of floats, each of the given shape. For each batch, every output
 * goes to stdout as its rank and extents (uint32) and then its values.
 */
#include <dlfcn.h>
#include <mxnet/c_predict_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { kFirstExtent = 5, kMaxRank = 8, kCpu = 1 };

static void* library;

static void require(int condition, const char* subject, const char* problem) {
  if (condition) return;
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(EXIT_FAILURE);
}

static void* find(const char* name) {
  void* function = dlsym(library, name);
  require(function != NULL, name, "not in the library");
  return function;
}

#define FIND(name) ((__typeof__(name)*)find(#name))

static void check(int status, const char* name) {
  if (status != 0) require(0, name, FIND(MXGetLastError)());
}

#define CALL(name, ...) check(FIND(name)(__VA_ARGS__), #name)

/* The contents are followed by a 0. */
static void* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  require(file != NULL && fseek(file, 0, SEEK_END) == 0, path, "cannot be opened");
  *size = (size_t)ftell(file);
  void* contents = calloc(*size + 1, 1);
  require(
      contents != NULL && fseek(file, 0, SEEK_SET) == 0 && fread(contents, 1, *size, file) == *size,
      path, "cannot be read");
  fclose(file);
  return contents;
}

static uint32_t element_count(const uint32_t* shape, uint32_t rank) {
  uint32_t count = 1;
  for (uint32_t axis = 0; axis < rank; ++axis) count *= shape[axis];
  return count;
}

/* The API has no count of outputs: the first index that it refuses is the end. */
static void write_outputs(PredictorHandle predictor) {
  uint32_t* shape = NULL;
  uint32_t rank = 0;
  for (uint32_t i = 0; FIND(MXPredGetOutputShape)(predictor, i, &shape, &rank) == 0; ++i) {
    fwrite(&rank, sizeof rank, 1, stdout);
    fwrite(shape, sizeof *shape, rank, stdout);
    const uint32_t count = element_count(shape, rank);
    float* values = calloc(count, sizeof *values);
    CALL(MXPredGetOutput, predictor, i, values, count);
    fwrite(values, sizeof *values, count, stdout);
    free(values);
  }
}

int main(int argc, char** argv) {
  require(argc > kFirstExtent && argc <= kFirstExtent + kMaxRank, "usage",
          "parity_predict LIBRARY SYMBOL PARAMS INPUT EXTENT...");
  library = dlopen(argv[1], RTLD_NOW);
  require(library != NULL, argv[1], dlerror());

  const uint32_t rank = argc - kFirstExtent;
  uint32_t shape[kMaxRank];
  for (uint32_t axis = 0; axis < rank; ++axis) {
    shape[axis] = strtoul(argv[kFirstExtent + axis], NULL, 10);
  }

  size_t size = 0;
  char* symbol = read_file(argv[2], &size);
  void* params = read_file(argv[3], &size);
  const char* name = "data";
  const uint32_t shape_bounds[] = {0, rank};
  PredictorHandle predictor = NULL;
  CALL(MXPredCreate, symbol, params, (int)size, kCpu, 0, 1, &name, shape_bounds, shape, &predictor);
  free(symbol);
  free(params);

  float* input = read_file(argv[4], &size);
  const uint32_t count = element_count(shape, rank);
  for (size_t start = 0; start + count <= size / sizeof *input; start += count) {
    CALL(MXPredSetInput, predictor, name, input + start, count);
    CALL(MXPredForward, predictor);
    write_outputs(predictor);
  }
  free(input);
  CALL(MXPredFree, predictor);
  return EXIT_SUCCESS;
}

// A host that opens the library with dlopen and treats it as real programs do. It exits with 0 if
// the library was a good guest; an alarm ends it if anything hangs.
// Usage, in a folder that it may write to: hardening_host LIBRARY CASE

#include <dlfcn.h>
#include <mxnet/c_api.h>
#include <mxnet/c_predict_api.h>
#include <nnvm/c_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Large enough to be shared among the library's threads.
enum { kCount = 1 << 19, kSecondsUntilHung = 120 };

static void* library;

#define CALL(function, ...) \
  require(((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__) == 0, #function)

static void require(bool condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

static void open_library(const char* path) {
  library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  require(library, "dlopen");
}

// Binds x + x to an array that starts with 21, and runs it without waiting.
static ExecutorHandle start_sum(void) {
  OpHandle add = NULL;
  SymbolHandle inputs[2] = {NULL, NULL};
  SymbolHandle sum = NULL;
  CALL(NNGetOpHandle, "elemwise_add", &add);
  CALL(MXSymbolCreateVariable, "x", &inputs[0]);
  inputs[1] = inputs[0];
  CALL(MXSymbolCreateAtomicSymbol, add, 0, NULL, NULL, &sum);
  CALL(MXSymbolCompose, sum, "sum", 2, NULL, inputs);

  static const float values[kCount] = {21};
  const uint32_t shape[] = {1, kCount};
  NDArrayHandle x = NULL;
  ExecutorHandle executor = NULL;
  CALL(MXNDArrayCreate, shape, 2, 1, 0, 0, &x);
  CALL(MXNDArraySyncCopyFromCPU, x, values, kCount);
  CALL(MXExecutorBind, sum, 1, 0, 1, &x, NULL, NULL, 0, NULL, &executor);
  CALL(MXExecutorForward, executor, 0);
  CALL(MXNDArrayFree, x);
  CALL(MXSymbolFree, sum);
  CALL(MXSymbolFree, inputs[0]);
  return executor;
}

static void check_sum(void) {
  ExecutorHandle executor = start_sum();
  uint32_t count = 0;
  NDArrayHandle* outputs = NULL;
  void* values = NULL;
  CALL(MXExecutorOutputs, executor, &count, &outputs);
  CALL(MXNDArrayGetData, outputs[0], &values);
  require(*(float*)values == 42, "the sum");
  CALL(MXNDArrayFree, outputs[0]);
  CALL(MXExecutorFree, executor);
}

// Leaves batches queued for the library's own threads.
static void start_reading_ahead(void) {
  FILE* file = fopen("rows.csv", "w");
  require(file, "fopen");
  for (int i = 0; i < 200000; ++i) fputs("1\n", file);
  fclose(file);
  const char* keys[] = {"data_csv", "data_shape", "batch_size", "prefetch_buffer"};
  const char* values[] = {"rows.csv", "(1,)", "10000", "16"};
  uint32_t count = 0;
  DataIterCreator* creators = NULL;
  CALL(MXListDataIters, &count, &creators);
  for (uint32_t i = 0; i < count; ++i) {
    const char* texts[2];
    const char** lists[3];
    uint32_t length = 0;
    CALL(MXDataIterGetIterInfo, creators[i], texts, texts + 1, &length, lists, lists + 1,
         lists + 2);
    if (strcmp(texts[0], "CSVIter") != 0) continue;
    DataIterHandle iterator = NULL;
    CALL(MXDataIterCreateIter, creators[i], 4, keys, values, &iterator);
    return;
  }
  require(false, "finding CSVIter");
}

static void* keep_busy(void* unused) {
  for (;;) check_sum();
  return unused;
}

// They are still at work when the process exits.
static void start_busy_threads(void) {
  for (int i = 0; i < 3; ++i) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, keep_busy, NULL) == 0, "pthread_create");
    pthread_detach(thread);
  }
}

static void fork_while_busy(int children) {
  start_busy_threads();
  for (int i = 0; i < children; ++i) {
    if (fork() != 0) {
      usleep(500);
      continue;
    }
    alarm(kSecondsUntilHung);
    // GCC 12's ThreadSanitizer forks without its allocator's locks, so the child's malloc may hang.
#ifndef __SANITIZE_THREAD__
    check_sum();
#endif
    _exit(0);
  }
  for (int i = 0; i < children; ++i) {
    int status = -1;
    require(wait(&status) > 0 && status == 0, "the child");
  }
  check_sum();
}

static void check_signals(const char* path) {
  struct sigaction before[NSIG] = {0};
  for (int signal = 1; signal < SIGSYS; ++signal) sigaction(signal, NULL, &before[signal]);
  open_library(path);
  check_sum();
  for (int signal = 1; signal < SIGSYS; ++signal) {
    struct sigaction after;
    sigaction(signal, NULL, &after);
    require(after.sa_handler == before[signal].sa_handler, "leaving signals alone");
  }
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: hardening_host LIBRARY CASE");
  alarm(kSecondsUntilHung);
  const char* path = argv[1];
  const char* name = argv[2];
  if (strcmp(name, "exit") == 0) {
    open_library(path);
    start_sum();
  } else if (strcmp(name, "wait") == 0) {
    open_library(path);
    start_sum();
    CALL(MXNDArrayWaitAll, );
  } else if (strcmp(name, "shutdown") == 0) {
    open_library(path);
    start_sum();
    CALL(MXNotifyShutdown, );
  } else if (strcmp(name, "queued") == 0) {
    open_library(path);
    start_reading_ahead();
  } else if (strcmp(name, "busy") == 0) {
    open_library(path);
    start_busy_threads();
    for (int i = 0; i < 5; ++i) check_sum();
  } else if (strcmp(name, "atexit") == 0) {
    atexit(check_sum);  // registered first, so it runs after anything that the library registers
    open_library(path);
    check_sum();
  } else if (strcmp(name, "reload") == 0) {
    for (int i = 0; i < 100; ++i) {
      open_library(path);
      check_sum();
      require(dlclose(library) == 0, "dlclose");
    }
  } else if (strcmp(name, "fork") == 0) {
    open_library(path);
    check_sum();
    start_reading_ahead();
    fork_while_busy(20);
  } else if (strcmp(name, "early-fork") == 0) {
    open_library(path);
    fork_while_busy(3);
  } else {
    require(strcmp(name, "signals") == 0, "knowing the case");
    check_signals(path);
  }
  return 0;
}

// A host that opens the library with dlopen and treats it as real programs do. It exits with 0 if
// the library was a good guest; an alarm ends it if anything hangs. Usage: abi_host LIBRARY CASE

#include <dlfcn.h>
#include <mxnet/c_api.h>
#include <mxnet/c_predict_api.h>
#include <nnvm/c_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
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

static atomic_bool should_stop;

static void* keep_busy(void* unused) {
  while (!should_stop) check_sum();
  return unused;
}

static void fork_while_busy(void) {
  check_sum();
  pthread_t thread;
  require(pthread_create(&thread, NULL, keep_busy, NULL) == 0, "pthread_create");
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) alarm(kSecondsUntilHung);
    check_sum();
    if (child == 0) _exit(0);
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child");
  }
  should_stop = true;
  pthread_join(thread, NULL);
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
  require(argc == 3, "usage: abi_host LIBRARY CASE");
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
  } else if (strcmp(name, "atexit") == 0) {
    atexit(check_sum);  // registered first, so it runs after anything that the library registers
    open_library(path);
    check_sum();
  } else if (strcmp(name, "reload") == 0) {
    for (int i = 0; i < 20; ++i) {
      open_library(path);
      check_sum();
      require(dlclose(library) == 0, "dlclose");
    }
  } else if (strcmp(name, "fork") == 0) {
    open_library(path);
    fork_while_busy();
  } else {
    require(strcmp(name, "signals") == 0, "knowing the case");
    check_signals(path);
  }
  return 0;
}

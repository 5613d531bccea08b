// Calls from the library into R.
//
// R leaves a function by longjmp on an error, an interrupt or a restart, which must not cross the
// library's frames. So such a jump is held back, the callback fails, and `check` lets the jump go
// on once the library has returned. Handlers thus get the very condition that was signalled.
#include <setjmp.h>

#include "glue.h"

static SEXP held_jump;
static bool is_jump_held = false;

void prepare_callbacks(void) { held_jump = keep(R_MakeUnwindCont()); }

SEXP check(int status) {
  if (is_jump_held) {
    is_jump_held = false;
    R_ContinueUnwind(held_jump);
  }
  if (status == 0) return R_NilValue;
  const SEXP message = PROTECT(r_text(MXGetLastError()));
  const SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("moxie"))));
  Rf_eval(PROTECT(Rf_lang2(Rf_install("fail_in_library"), message)), package);
  UNPROTECT(4);
  return R_NilValue;
}

void* keep(SEXP function) {
  R_PreserveObject(function);
  return function;
}

void release(void* function) { R_ReleaseObject(function); }

static void hold_back(void* landing, Rboolean is_jumping) {
  if (is_jumping) longjmp(*(jmp_buf*)landing, 1);
}

// `body` returns NULL to go on, and anything else to stop.
static int shielded(SEXP (*body)(void*), void* data) {
  if (is_jump_held) return -1;
  jmp_buf landing;
  if (setjmp(landing)) {
    is_jump_held = true;
    return -1;
  }
  const void* scratch = vmaxget();
  const SEXP result = R_UnwindProtect(body, data, hold_back, &landing, held_jump);
  vmaxset(scratch);
  return Rf_isNull(result) ? MOXIE_CONTINUE : MOXIE_STOP;
}

static SEXP look_for_interrupt(void* unused) {
  R_CheckUserInterrupt();
  return R_NilValue;
}

int on_interrupt(void* unused) { return shielded(look_for_interrupt, NULL); }

// The R function gets the name or else the numbers, and then two lists. FALSE asks to stop.
typedef struct Call {
  SEXP function;
  const char* name;
  int64_t numbers[2];
  Kind kind;
  int64_t counts[2];
  void* const* lent[2];
  void (*take)(SEXP result, const struct Call* call);
  void* targets[4];
} Call;

// R code may keep what it is lent, so it gets handles of its own.
static SEXP borrow(const Call* call, int list) {
  void** copies = (void**)R_alloc(call->counts[list], sizeof(void*));
  for (int64_t i = 0; i < call->counts[list]; ++i) {
    void* lent = call->lent[list][i];
    check((call->kind == ARRAY ? MXShallowCopyNDArray : MXShallowCopySymbol)(lent, &copies[i]));
  }
  return own_all(call->kind, call->counts[list], copies, NULL);
}

static SEXP evaluate(void* data) {
  const Call* call = data;
  const SEXP about = PROTECT(call->name ? r_text(call->name) : Rf_allocVector(REALSXP, 2));
  for (int i = 0; i < 2 && !call->name; ++i) REAL(about)[i] = (double)call->numbers[i];
  const SEXP first = PROTECT(borrow(call, 0));
  const SEXP second = PROTECT(borrow(call, 1));
  const SEXP expression = PROTECT(Rf_lang4(call->function, about, first, second));
  const SEXP result = PROTECT(Rf_eval(expression, R_BaseEnv));
  const bool stops = Rf_isLogical(result) && Rf_asLogical(result) == FALSE;
  if (!stops && call->take) call->take(result, call);
  UNPROTECT(5);
  return stops ? result : R_NilValue;
}

#define CALL(...) shielded(evaluate, &(Call){.function = __VA_ARGS__})

// A pair of callbacks shares one list of two functions.
int on_batch(void* functions, int64_t epoch, int64_t batches) {
  return CALL(VECTOR_ELT(functions, 0), .numbers = {epoch, batches});
}

int on_epoch(void* functions, int64_t epoch, int64_t batches) {
  return CALL(VECTOR_ELT(functions, 1), .numbers = {epoch, batches});
}

int on_start(void* functions, int64_t pass) { return CALL(VECTOR_ELT(functions, 0)); }

// From a list of the data, the labels, the padding and the bucket.
static void take_batch(SEXP batch, const Call* call) {
  for (int part = 0; part < 2; ++part) {
    const SEXP arrays = VECTOR_ELT(batch, part);
    NDArrayHandle* given = call->targets[part];
    for (int i = 0; i < Rf_length(arrays); ++i) {
      check(MXShallowCopyNDArray(handle(VECTOR_ELT(arrays, i), ARRAY), &given[i]));
    }
    *(int64_t*)call->targets[2 + part] = Rf_asInteger(VECTOR_ELT(batch, 2 + part));
  }
}

int on_next(void* functions, NDArrayHandle* data, NDArrayHandle* labels, int64_t* padding,
            int64_t* bucket) {
  return CALL(VECTOR_ELT(functions, 1), .take = take_batch,
              .targets = {data, labels, padding, bucket});
}

int on_fill(void* function, const char* name, NDArrayHandle array) {
  return CALL(function, .name = name, .counts = {1}, .lent = {&array});
}

int on_measure(void* function, int64_t label_count, const NDArrayHandle* labels,
               int64_t output_count, const NDArrayHandle* outputs, double* sum, double* count) {
  return CALL(function, .counts = {label_count, output_count}, .lent = {labels, outputs});
}

static void take_outputs(SEXP outputs, const Call* call) {
  check(MoxieLayerCallReturn(call->targets[0], HANDLES(outputs, call->kind)));
}

int on_forward(void* function, int is_symbolic, int64_t input_count, void* const* inputs,
               int64_t parameter_count, void* const* parameters, MoxieLayerCall call) {
  return CALL(function, .kind = is_symbolic ? SYMBOL : ARRAY,
              .counts = {input_count, parameter_count}, .lent = {inputs, parameters},
              .take = take_outputs, .targets = {call});
}

void on_push(int key, NDArrayHandle sum, NDArrayHandle stored, void* function) {
  CALL(function, .numbers = {key}, .counts = {1, 1}, .lent = {&sum, &stored});
  MXNDArrayFree(sum);
  MXNDArrayFree(stored);
}

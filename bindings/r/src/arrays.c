// Arrays, operators, autograd and stores.
#include "glue.h"

SEXP set_seed(SEXP seed) { return check(MXRandomSeed(Rf_asInteger(seed))); }

SEXP array_dim(SEXP array) {
  int rank = 0;
  const int* extents = NULL;
  check(MXNDArrayGetShapeEx(handle(array, ARRAY), &rank, &extents));
  return r_shape(rank, extents);
}

// The dtype, the kind of device, its number and the storage type.
SEXP array_traits(SEXP array) {
  const SEXP traits = PROTECT(Rf_allocVector(INTSXP, 4));
  check(MXNDArrayGetDType(handle(array, ARRAY), INTEGER(traits)));
  check(MXNDArrayGetContext(handle(array, ARRAY), INTEGER(traits) + 1, INTEGER(traits) + 2));
  check(MXNDArrayGetStorageType(handle(array, ARRAY), INTEGER(traits) + 3));
  UNPROTECT(1);
  return traits;
}

static bool is_float32(SEXP array) { return INTEGER(array_traits(array))[0] == MOXIE_FLOAT32; }

// These two take arrays of float32 or float64.
SEXP array_write(SEXP array, SEXP values) {
  const double* doubles = REAL_RO(PROTECT(Rf_coerceVector(values, REALSXP)));
  const R_xlen_t count = XLENGTH(values);
  if (is_float32(array)) {
    float* floats = (float*)R_alloc(count, sizeof(float));
    for (R_xlen_t i = 0; i < count; ++i) floats[i] = (float)doubles[i];
    check(MoxieArrayCopyFromBuffer(handle(array, ARRAY), floats, MOXIE_FLOAT32, count));
  } else {
    check(MoxieArrayCopyFromBuffer(handle(array, ARRAY), doubles, MOXIE_FLOAT64, count));
  }
  UNPROTECT(1);
  return array;
}

SEXP array_read(SEXP array, SEXP length) {
  const R_xlen_t count = (R_xlen_t)Rf_asReal(length);
  const SEXP values = PROTECT(Rf_allocVector(REALSXP, count));
  double* doubles = REAL(values);
  if (is_float32(array)) {
    float* floats = (float*)R_alloc(count, sizeof(float));
    check(MoxieArrayCopyToBuffer(handle(array, ARRAY), floats, MOXIE_FLOAT32, count));
    for (R_xlen_t i = 0; i < count; ++i) doubles[i] = floats[i];
  } else {
    check(MoxieArrayCopyToBuffer(handle(array, ARRAY), doubles, MOXIE_FLOAT64, count));
  }
  UNPROTECT(1);
  return values;
}

SEXP arrays_save(SEXP path, SEXP arrays) {
  return check(MXNDArraySave(text(path), HANDLES(arrays, ARRAY), keys(arrays)));
}

SEXP arrays_load(SEXP path) {
  uint32_t count = 0, name_count = 0;
  NDArrayHandle* arrays = NULL;
  const char** names = NULL;
  check(MXNDArrayLoad(text(path), &count, &arrays, &name_count, &names));
  return own_all(ARRAY, count, arrays, name_count ? names : NULL);
}

SEXP operator_invoke(SEXP name, SEXP inputs, SEXP options, SEXP outputs) {
  OpHandle op = NULL;
  check(NNGetOpHandle(text(name), &op));
  int count = Rf_length(outputs);
  NDArrayHandle* made = count ? handles(outputs, ARRAY) : NULL;
  check(MXImperativeInvoke(op, HANDLES(inputs, ARRAY), &count, &made, OPTIONS(options)));
  return Rf_length(outputs) ? outputs : own_all(ARRAY, count, made, NULL);
}

// Sets whether to record and whether to train, and returns what they were.
SEXP autograd_swap_modes(SEXP modes) {
  const SEXP before = PROTECT(Rf_allocVector(LGLSXP, 2));
  check(MXAutogradSetIsRecording(LOGICAL(modes)[0], LOGICAL(before)));
  check(MXAutogradSetIsTraining(LOGICAL(modes)[1], LOGICAL(before) + 1));
  UNPROTECT(1);
  return before;
}

SEXP autograd_attach(SEXP array, SEXP gradient, SEXP request) {
  NDArrayHandle both[] = {handle(array, ARRAY), handle(gradient, ARRAY)};
  return check(MXAutogradMarkVariables(1, both, (uint32_t*)INTEGER(request), both + 1));
}

SEXP autograd_backward(SEXP heads, SEXP gradients, SEXP retains) {
  return check(
      MXAutogradBackward(HANDLES(heads, ARRAY), handles(gradients, ARRAY), Rf_asLogical(retains)));
}

SEXP autograd_gradient(SEXP array) {
  RETURN_NEW(ARRAY, NDArrayHandle, MXNDArrayGetGrad(handle(array, ARRAY), &made));
}

SEXP store_create(SEXP type) {
  RETURN_NEW(STORE, KVStoreHandle, MXKVStoreCreate(text(type), &made));
}

SEXP store_init(SEXP store, SEXP ids, SEXP arrays) {
  return check(
      MXKVStoreInit(handle(store, STORE), Rf_length(ids), INTEGER(ids), handles(arrays, ARRAY)));
}

SEXP store_move(SEXP store, SEXP ids, SEXP arrays, SEXP is_push) {
  return check((Rf_asLogical(is_push) ? MXKVStorePush : MXKVStorePull)(
      handle(store, STORE), Rf_length(ids), INTEGER(ids), handles(arrays, ARRAY), 0));
}

SEXP store_set_updater(SEXP store, SEXP function) {
  check(MXKVStoreSetUpdater(handle(store, STORE), on_push, function));
  R_SetExternalPtrProtected(store, function);
  return R_NilValue;
}

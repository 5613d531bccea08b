// An object is an external pointer to a handle, which its finalizer frees.
//
// R saves no address, but it does save what a pointer protects. For arrays and symbols that is an
// ALTREP vector, which answers with their contents. They come back as a plain vector behind a null
// address, and the first use makes a handle of them.
#include <string.h>

#include "glue.h"
// It needs the types of the headers above.
#include <R_ext/Altrep.h>

static const char* const kClasses[KIND_COUNT] = {
    "MXNDArray", "MXSymbol",    "MXExecutor", "MXDataIter", "MXKVStore",
    "MXModule",  "MXOptimizer", "MXUpdater",  "MXMetric",   "MXInitializer",
    "MXLayer",   "MXParameter", "MXTrainer",  "MXImageList"};
static const int64_t kLeastGarbage = 128 << 20;

static SEXP tags[KIND_COUNT];
static R_altrep_class_t contents_class;

static void finalize(SEXP object) {
  void* owned = R_ExternalPtrAddr(object);
  const SEXP tag = R_ExternalPtrTag(object);
  R_ClearExternalPtr(object);
  if (!owned) return;
  if (tag == tags[ARRAY]) MXNDArrayFree(owned);
  if (tag == tags[SYMBOL]) MXSymbolFree(owned);
  if (tag == tags[EXECUTOR]) MXExecutorFree(owned);
  if (tag == tags[ITERATOR]) MXDataIterFree(owned);
  if (tag == tags[STORE]) MXKVStoreFree(owned);
  if (tag == tags[MODULE]) MoxieModuleFree(owned);
  if (tag == tags[OPTIMIZER]) MoxieOptimizerFree(owned);
  if (tag == tags[UPDATER]) MoxieUpdaterFree(owned);
  if (tag == tags[METRIC]) MoxieMetricFree(owned);
  if (tag == tags[INITIALIZER]) MoxieInitializerFree(owned);
  if (tag == tags[LAYER]) MoxieLayerFree(owned);
  if (tag == tags[PARAMETER]) MoxieParameterFree(owned);
  if (tag == tags[TRAINER]) MoxieTrainerFree(owned);
  if (tag == tags[IMAGE_LIST]) MoxieImageListFree(owned);
}

static int64_t live_bytes(void) {
  int64_t bytes = 0;
  MoxieGetLiveBytes(&bytes);
  return bytes;
}

// R cannot see the library's memory, so collect when that has grown: young objects first.
static SEXP after_collecting(SEXP result) {
  static int64_t kept = 0;
  const int64_t allowance = kept / 2 + kLeastGarbage;
  const int64_t bytes = live_bytes();
  if (bytes < kept) kept = bytes;
  if (bytes < kept + allowance) return result;
  PROTECT(result);
  R_ParseEvalString("gc(full = FALSE)", R_BaseEnv);
  if (live_bytes() > kept + allowance / 2) {
    R_gc();
    kept = live_bytes();
  }
  UNPROTECT(1);
  return result;
}

static void attach(SEXP object, Kind kind, void* owned) {
  R_SetExternalPtrAddr(object, owned);
  R_RegisterCFinalizer(object, finalize);
  if (kind != ARRAY && kind != SYMBOL) return;
  R_SetExternalPtrProtected(object, R_new_altrep(contents_class, object, R_NilValue));
}

static SEXP wrap(Kind kind, void* owned) {
  if (!owned) return R_NilValue;
  const SEXP object = PROTECT(R_MakeExternalPtr(NULL, tags[kind], R_NilValue));
  attach(object, kind, owned);
  const char* const classes[] = {kClasses[kind], "Rcpp_MXSymbol"};
  Rf_classgets(object, PROTECT(r_texts(kind == SYMBOL ? 2 : 1, classes)));
  UNPROTECT(2);
  return object;
}

SEXP own(Kind kind, void* owned) { return after_collecting(wrap(kind, owned)); }

SEXP own_all(Kind kind, int64_t count, const void* owned, const char* const* names) {
  const SEXP objects = PROTECT(Rf_allocVector(VECSXP, count));
  for (int64_t i = 0; i < count; ++i) {
    SET_VECTOR_ELT(objects, i, wrap(kind, ((void* const*)owned)[i]));
  }
  Rf_setAttrib(objects, R_NamesSymbol, PROTECT(names ? r_texts(count, names) : R_NilValue));
  UNPROTECT(2);
  return after_collecting(objects);
}

static void restore(SEXP object, Kind kind) {
  const SEXP saved = R_ExternalPtrProtected(object);
  void* made = NULL;
  if (kind == ARRAY && TYPEOF(saved) == RAWSXP && XLENGTH(saved) > 0) {
    check(MXNDArrayLoadFromRawBytes(RAW(saved), XLENGTH(saved), &made));
  } else if (kind == SYMBOL && TYPEOF(saved) == STRSXP) {
    check(MXSymbolCreateFromJSON(text(saved), &made));
  } else {
    Rf_errorcall(R_NilValue,
                 "this %s was freed, or did not survive saving: only arrays, symbols and models "
                 "do, in R's serialization version 3",
                 kClasses[kind]);
  }
  attach(object, kind, made);
}

void* handle(SEXP object, Kind kind) {
  if (TYPEOF(object) != EXTPTRSXP || R_ExternalPtrTag(object) != tags[kind]) {
    const SEXP classes = Rf_getAttrib(object, R_ClassSymbol);
    Rf_errorcall(R_NilValue, "expected an %s, found %s", kClasses[kind],
                 Rf_length(classes) ? CHAR(STRING_ELT(classes, 0)) : Rf_type2char(TYPEOF(object)));
  }
  if (!R_ExternalPtrAddr(object)) restore(object, kind);
  return R_ExternalPtrAddr(object);
}

void* handles(SEXP objects, Kind kind) {
  if (!Rf_isNewList(objects)) Rf_errorcall(R_NilValue, "expected a list of %s", kClasses[kind]);
  void** all = (void**)R_alloc(Rf_length(objects), sizeof(void*));
  for (int i = 0; i < Rf_length(objects); ++i) {
    const SEXP object = VECTOR_ELT(objects, i);
    all[i] = Rf_isNull(object) ? NULL : handle(object, kind);
  }
  return all;
}

static SEXP save_contents(SEXP contents) {
  const SEXP object = R_altrep_data1(contents);
  if (R_ExternalPtrTag(object) == tags[SYMBOL]) return symbol_json(object);
  size_t size = 0;
  const char* bytes = NULL;
  check(MXNDArraySaveRawBytes(handle(object, ARRAY), &size, &bytes));
  const SEXP saved = Rf_allocVector(RAWSXP, (R_xlen_t)size);
  memcpy(RAW(saved), bytes, size);
  return saved;
}

static SEXP load_contents(SEXP class, SEXP saved) { return saved; }
static R_xlen_t no_length(SEXP contents) { return 0; }
static void* no_data(SEXP contents, Rboolean is_writable) { return &contents_class; }

void prepare_handles(DllInfo* dll) {
  for (int kind = 0; kind < KIND_COUNT; ++kind) tags[kind] = Rf_install(kClasses[kind]);
  contents_class = R_make_altraw_class("contents", "moxie", dll);
  R_set_altrep_Serialized_state_method(contents_class, save_contents);
  R_set_altrep_Unserialize_method(contents_class, load_contents);
  R_set_altrep_Length_method(contents_class, no_length);
  R_set_altvec_Dataptr_method(contents_class, no_data);
}

SEXP free_now(SEXP object) {
  if (TYPEOF(object) == EXTPTRSXP) finalize(object);
  return R_NilValue;
}

SEXP memory_in_use(void) {
  int64_t count = 0;
  check(MoxieGetLiveHandles(&count));
  const SEXP both = Rf_allocVector(REALSXP, 2);
  REAL(both)[0] = (double)live_bytes();
  REAL(both)[1] = (double)count;
  return both;
}

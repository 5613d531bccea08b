// What the routines share. They convert arguments and results, and leave the rest to R code.
#ifndef MOXIE_R_GLUE_H_
#define MOXIE_R_GLUE_H_

#define R_NO_REMAP
#include <Rinternals.h>
#include <moxie/moxie.h>
#include <nnvm/c_api.h>

#include "routines.h"

typedef enum {
  ARRAY,
  SYMBOL,
  EXECUTOR,
  ITERATOR,
  STORE,
  MODULE,
  OPTIMIZER,
  UPDATER,
  METRIC,
  INITIALIZER,
  LAYER,
  PARAMETER,
  TRAINER,
  IMAGE_LIST,
  KIND_COUNT
} Kind;

// handles.c. Taking ownership may run finalizers, which ends the life of the library's results.
void prepare_handles(DllInfo* dll);
SEXP own(Kind kind, void* owned);
SEXP own_all(Kind kind, int64_t count, const void* owned, const char* const* names);
void* handle(SEXP object, Kind kind);
void* handles(SEXP objects, Kind kind);

// Returns the object that `call` leaves in `made`, or those that it leaves in `count` and `made`.
#define RETURN_NEW(kind, type, call) \
  type made = NULL;                  \
  check(call);                       \
  return own(kind, made)
#define RETURN_ALL(kind, count_type, type, call) \
  count_type count = 0;                          \
  type made = NULL;                              \
  check(call);                                   \
  return own_all(kind, count, made, NULL)

// values.c. What these allocate lasts until the routine returns.
const char* text(SEXP value);
const char** texts(SEXP values);
const char** keys(SEXP values);
// Of a list of integer vectors.
const int* ranks_of(SEXP shapes);
const int64_t** extents_of(SEXP shapes);
SEXP r_text(const char* value);
SEXP r_texts(int64_t count, const char* const* values);
SEXP r_shape(int rank, const int* extents);

// The library's lists: a count, and then arrays of that length.
#define HANDLES(objects, kind) Rf_length(objects), handles(objects, kind)
#define NAMED(objects, kind) Rf_length(objects), keys(objects), handles(objects, kind)
#define SHAPES(shapes) Rf_length(shapes), keys(shapes), ranks_of(shapes), extents_of(shapes)
#define TEXTS(values) Rf_length(values), texts(values)
#define OPTIONS(values) Rf_length(values), keys(values), texts(values)

// callbacks.c. `check` raises the library's error, or resumes the jump that a callback held back.
void prepare_callbacks(void);
SEXP check(int status);
void* keep(SEXP function);
void release(void* function);

int on_interrupt(void* unused);
int on_batch(void* function, int64_t epoch, int64_t batches);
int on_epoch(void* function, int64_t epoch, int64_t batches);
int on_start(void* function, int64_t pass);
int on_next(void* function, NDArrayHandle* data, NDArrayHandle* labels, int64_t* padding,
            int64_t* bucket);
int on_fill(void* function, const char* name, NDArrayHandle array);
int on_measure(void* function, int64_t label_count, const NDArrayHandle* labels,
               int64_t output_count, const NDArrayHandle* outputs, double* sum, double* count);
int on_forward(void* function, int is_symbolic, int64_t input_count, void* const* inputs,
               int64_t parameter_count, void* const* parameters, MoxieLayerCall call);
void on_push(int key, NDArrayHandle sum, NDArrayHandle stored, void* function);

#endif

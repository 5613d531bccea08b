/* Calls from the library into Perl. Nothing here may die, for that would jump over its frames. */
#ifndef MOXIE_PERL_CALLBACKS_H_
#define MOXIE_PERL_CALLBACKS_H_

#include "values.h"

/* What a callback died with, until the library returns. */
static _Thread_local SV* pending_error;

static void check(int status) {
  SV* error = pending_error;
  pending_error = NULL;
  if (error) croak_sv(sv_2mortal(error));
  if (status != 0) fail(newSVpv(MXGetLastError(), 0));
}

/* `code` is a subroutine, or a hash that may have one under `role`. Takes over the arguments.
 * Returns a reference to the results, for finish(), or NULL if the subroutine died. */
static SV* call_with(SV* code, const char* role, size_t count, SV** arguments) {
  if (SvTYPE(code) == SVt_PVHV) {
    SV** entry = hv_fetch((HV*)code, role, (I32)strlen(role), 0);
    code = entry && SvOK(*entry) ? *entry : NULL;
  }
  dSP;
  ENTER;
  SAVETMPS;
  save_scalar(PL_errgv);
  /* On a stack of its own, `last` and `goto` cannot find a way out either. */
  PUSHSTACKi(PERLSI_MAGIC);
  for (size_t i = 0; i < count; ++i) sv_2mortal(arguments[i]);
  int returned = 0;
  if (code && !pending_error) {
    PUSHMARK(SP);
    for (size_t i = 0; i < count; ++i) XPUSHs(arguments[i]);
    PUTBACK;
    returned = call_sv(code, G_ARRAY | G_EVAL);
    SPAGAIN;
    if (SvROK(ERRSV) || SvTRUE(ERRSV)) pending_error = newSVsv(ERRSV);
  }
  SV* results = pending_error ? NULL : newRV_noinc((SV*)av_make(returned, SP - returned + 1));
  POPSTACK;
  FREETMPS;
  LEAVE;
  return results;
}

#define CALL(code, role, ...) \
  call_with(code, role, sizeof((SV*[]){__VA_ARGS__}) / sizeof(SV*), (SV*[]){__VA_ARGS__})

/* Frees the results, and gives the callback's status. */
static int finish(SV* results) {
  SvREFCNT_dec(results);
  return results ? MOXIE_CONTINUE : -1;
}

static void release_code(void* code) { SvREFCNT_dec((SV*)code); }

/* A further handle to the same array or symbol, for one side to keep what the other owns. */
static void* share(void* handle, int (*copy)(void*, void**)) {
  void* shared = NULL;
  return copy(handle, &shared) == 0 ? shared : NULL;
}

static void* share_result(SV* object, int (*copy)(void*, void**)) {
  const Owner* owner = find_owner(object);
  return owner ? share(owner->handle, copy) : NULL;
}

static SV* new_lent_array(void* handle) { return new_array(share(handle, MXShallowCopyNDArray)); }

static int fill_parameter(void* code, const char* name, NDArrayHandle array) {
  return finish(CALL(code, "fill", new_string(name), new_lent_array(array)));
}

/* The Perl object keeps the sums. */
static int measure_batch(void* code, int64_t label_count, const NDArrayHandle* labels,
                         int64_t output_count, const NDArrayHandle* outputs,
                         double* sum PERL_UNUSED_DECL, double* count PERL_UNUSED_DECL) {
  return finish(CALL(code, "update", NEW_LIST(label_count, new_lent_array(labels[i])),
                     NEW_LIST(output_count, new_lent_array(outputs[i]))));
}

static int reset_metric(void* code) { return finish(call_with(code, "reset", 0, NULL)); }

static int start_pass(void* code, int64_t pass) {
  return finish(CALL(code, "start", newSViv(pass)));
}

static void share_arrays(SV* list, NDArrayHandle* arrays) {
  for (int64_t i = 0; i <= av_len((AV*)SvRV(list)); ++i) {
    arrays[i] = share_result(item_of(list, i), MXShallowCopyNDArray);
  }
}

/* The subroutine has checked what it returns: nothing, or data, labels, padding and bucket. */
static int next_batch(void* code, NDArrayHandle* data, NDArrayHandle* labels, int64_t* padding,
                      int64_t* bucket) {
  SV* results = call_with(code, "next", 0, NULL);
  if (!results) return finish(results);
  const bool has_batch = SvOK(item_of(results, 0));
  if (has_batch) {
    share_arrays(item_of(results, 0), data);
    share_arrays(item_of(results, 1), labels);
    *padding = SvIV(item_of(results, 2));
    *bucket = SvIV(item_of(results, 3));
  }
  finish(results);
  return has_batch ? MOXIE_CONTINUE : MOXIE_STOP;
}

static int make_bucket(void* code, int64_t key, SymbolHandle* symbol) {
  SV* results = CALL(code, "symbol", newSViv(key));
  if (results) *symbol = share_result(item_of(results, 0), MXShallowCopySymbol);
  return finish(results);
}

static int end_batch(void* code, int64_t epoch, int64_t batches) {
  return finish(CALL(code, "batch", newSViv(epoch), newSViv(batches)));
}

static int end_epoch(void* code, int64_t epoch, int64_t batches) {
  return finish(CALL(code, "epoch", newSViv(epoch), newSViv(batches)));
}

static void update_numbered(int key, NDArrayHandle sum, NDArrayHandle value, void* code) {
  finish(CALL(code, "update", newSViv(key), new_array(sum), new_array(value)));
}

static void update_named(const char* key, NDArrayHandle sum, NDArrayHandle value, void* code) {
  finish(CALL(code, "update", new_string(key), new_array(sum), new_array(value)));
}

static void watch_array(const char* name, NDArrayHandle array, void* code) {
  finish(CALL(code, "watch", new_string(name), new_array(array)));
}

/* Perl puts off its signal handlers until it runs a statement. */
static int handle_signals(void* unused PERL_UNUSED_DECL) {
  if (!PL_sig_pending) return 0;
  return finish(call_with((SV*)get_cv("AI::Moxie::Native::run_statement", 0), "", 0, NULL));
}

#endif

// Text and shapes, to and from R.
#include "glue.h"

const char** texts(SEXP values) {
  if (Rf_length(values) == 0) return NULL;
  if (!Rf_isString(values)) {
    Rf_errorcall(R_NilValue, "expected text, found %s", Rf_type2char(TYPEOF(values)));
  }
  const char** all = (const char**)R_alloc(Rf_length(values), sizeof(char*));
  for (int i = 0; i < Rf_length(values); ++i) {
    const SEXP value = STRING_ELT(values, i);
    if (value == NA_STRING) Rf_errorcall(R_NilValue, "expected text, found NA");
    // Unmarked bytes stay as they are, or a path would not survive the C locale.
    all[i] = Rf_getCharCE(value) == CE_NATIVE ? CHAR(value) : Rf_translateCharUTF8(value);
  }
  return all;
}

const char* text(SEXP value) {
  const char** all = texts(value);
  if (!all || Rf_length(value) != 1) {
    Rf_errorcall(R_NilValue, "expected one string, found %d", Rf_length(value));
  }
  return all[0];
}

const char** keys(SEXP values) { return texts(Rf_getAttrib(values, R_NamesSymbol)); }

SEXP r_texts(int64_t count, const char* const* values) {
  const SEXP all = PROTECT(Rf_allocVector(STRSXP, count));
  for (int64_t i = 0; i < count; ++i) SET_STRING_ELT(all, i, Rf_mkCharCE(values[i], CE_UTF8));
  UNPROTECT(1);
  return all;
}

const int* ranks_of(SEXP shapes) {
  int* ranks = (int*)R_alloc(Rf_length(shapes), sizeof(int));
  for (int i = 0; i < Rf_length(shapes); ++i) ranks[i] = Rf_length(VECTOR_ELT(shapes, i));
  return ranks;
}

const int64_t** extents_of(SEXP shapes) {
  const int64_t** all = (const int64_t**)R_alloc(Rf_length(shapes), sizeof(int64_t*));
  for (int i = 0; i < Rf_length(shapes); ++i) {
    const SEXP given = VECTOR_ELT(shapes, i);
    int64_t* shape = (int64_t*)R_alloc(Rf_length(given), sizeof(int64_t));
    for (int axis = 0; axis < Rf_length(given); ++axis) shape[axis] = INTEGER(given)[axis];
    all[i] = shape;
  }
  return all;
}

SEXP r_text(const char* value) { return r_texts(1, &value); }

// R's first axis varies fastest, and the library's last.
SEXP r_shape(int rank, const int* extents) {
  const SEXP shape = Rf_allocVector(INTSXP, rank < 0 ? 0 : rank);
  for (int axis = 0; axis < rank; ++axis) INTEGER(shape)[axis] = extents[rank - 1 - axis];
  return shape;
}

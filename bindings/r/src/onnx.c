// Models, to and from ONNX files.
#include "glue.h"

SEXP onnx_import(SEXP path) {
  SymbolHandle symbol = NULL;
  int64_t count = 0;
  const char* const* names = NULL;
  const NDArrayHandle* arrays = NULL;
  const SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2));
  check(MoxieOnnxImport(text(path), &symbol, &count, &names, &arrays));
  SET_VECTOR_ELT(parts, 1, own_all(ARRAY, count, arrays, names));
  SET_VECTOR_ELT(parts, 0, own(SYMBOL, symbol));
  UNPROTECT(1);
  return parts;
}

SEXP onnx_export(SEXP path, SEXP symbol, SEXP arrays, SEXP shapes) {
  return check(MoxieOnnxExport(text(path), handle(symbol, SYMBOL), NAMED(arrays, ARRAY),
                               SHAPES(shapes), NULL));
}

// Symbols and executors.
#include "glue.h"

SEXP symbol_variable(SEXP name) {
  RETURN_NEW(SYMBOL, SymbolHandle, MXSymbolCreateVariable(text(name), &made));
}

SEXP symbol_group(SEXP symbols) {
  RETURN_NEW(SYMBOL, SymbolHandle, MXSymbolCreateGroup(HANDLES(symbols, SYMBOL), &made));
}

SEXP symbol_operator(SEXP name, SEXP options) {
  OpHandle op = NULL;
  check(NNGetOpHandle(text(name), &op));
  RETURN_NEW(SYMBOL, SymbolHandle, MXSymbolCreateAtomicSymbol(op, OPTIONS(options), &made));
}

SEXP symbol_compose(SEXP symbol, SEXP name, SEXP inputs) {
  const char* given = Rf_isNull(name) ? NULL : text(name);
  check(MXSymbolCompose(handle(symbol, SYMBOL), given, NAMED(inputs, SYMBOL)));
  return symbol;
}

SEXP symbol_load(SEXP path) {
  RETURN_NEW(SYMBOL, SymbolHandle, MXSymbolCreateFromFile(text(path), &made));
}

SEXP symbol_parse(SEXP json) {
  RETURN_NEW(SYMBOL, SymbolHandle, MXSymbolCreateFromJSON(text(json), &made));
}

SEXP symbol_save(SEXP symbol, SEXP path) {
  return check(MXSymbolSaveToFile(handle(symbol, SYMBOL), text(path)));
}

static SEXP describe(SEXP symbol, int (*get)(SymbolHandle, const char**)) {
  const char* description = NULL;
  check(get(handle(symbol, SYMBOL), &description));
  return r_text(description);
}

SEXP symbol_json(SEXP symbol) { return describe(symbol, MXSymbolSaveToJSON); }
SEXP symbol_listing(SEXP symbol) { return describe(symbol, MXSymbolPrint); }

static SEXP list(SEXP symbol, int (*get)(SymbolHandle, uint32_t*, const char***), int width) {
  uint32_t count = 0;
  const char** names = NULL;
  check(get(handle(symbol, SYMBOL), &count, &names));
  return r_texts((int64_t)count * width, names);
}

SEXP symbol_arguments(SEXP symbol) { return list(symbol, MXSymbolListArguments, 1); }
SEXP symbol_states(SEXP symbol) { return list(symbol, MXSymbolListAuxiliaryStates, 1); }
SEXP symbol_outputs(SEXP symbol) { return list(symbol, MXSymbolListOutputs, 1); }
SEXP symbol_attributes(SEXP symbol) { return list(symbol, MXSymbolListAttrShallow, 2); }
SEXP symbol_all_attributes(SEXP symbol) { return list(symbol, MXSymbolListAttr, 2); }

SEXP symbol_annotate(SEXP symbol, SEXP key, SEXP value) {
  return check(MXSymbolSetAttr(handle(symbol, SYMBOL), text(key), text(value)));
}

static SEXP derive(SEXP symbol, int (*get)(SymbolHandle, SymbolHandle*)) {
  RETURN_NEW(SYMBOL, SymbolHandle, get(handle(symbol, SYMBOL), &made));
}

SEXP symbol_copy(SEXP symbol) { return derive(symbol, MXSymbolCopy); }
SEXP symbol_internals(SEXP symbol) { return derive(symbol, MXSymbolGetInternals); }
SEXP symbol_children(SEXP symbol) { return derive(symbol, MXSymbolGetChildren); }

SEXP symbol_output(SEXP symbol, SEXP index) {
  RETURN_NEW(SYMBOL, SymbolHandle,
             MXSymbolGetOutput(handle(symbol, SYMBOL), Rf_asInteger(index), &made));
}

// Gives the shapes of the arguments, outputs and states, or NULL if all are wanted but not known.
SEXP symbol_infer(SEXP symbol, SEXP names, SEXP starts, SEXP extents, SEXP is_partial) {
  uint32_t counts[3];
  const int* ranks[3];
  const int** shapes[3];
  int is_complete = 0;
  check((Rf_asLogical(is_partial) ? MXSymbolInferShapePartialEx : MXSymbolInferShapeEx)(
      handle(symbol, SYMBOL), TEXTS(names), (uint32_t*)INTEGER(starts), INTEGER(extents),
      &counts[0], &ranks[0], &shapes[0], &counts[1], &ranks[1], &shapes[1], &counts[2], &ranks[2],
      &shapes[2], &is_complete));
  if (!is_complete) return R_NilValue;
  const SEXP groups = PROTECT(Rf_allocVector(VECSXP, 3));
  for (int g = 0; g < 3; ++g) {
    const SEXP group = SET_VECTOR_ELT(groups, g, Rf_allocVector(VECSXP, counts[g]));
    for (uint32_t i = 0; i < counts[g]; ++i) {
      SET_VECTOR_ELT(group, i, r_shape(ranks[g][i], shapes[g][i]));
    }
  }
  UNPROTECT(1);
  return groups;
}

// In the DOT language or, with NULL for options, as a table.
SEXP symbol_draw(SEXP symbol, SEXP shapes, SEXP options) {
  SymbolHandle drawn = handle(symbol, SYMBOL);
  const char* drawing = NULL;
  check(Rf_isNull(options) ? MoxieSymbolToTable(drawn, SHAPES(shapes), &drawing)
                           : MoxieSymbolToDot(drawn, SHAPES(shapes), OPTIONS(options), &drawing));
  return r_text(drawing);
}

SEXP executor_bind(SEXP symbol, SEXP device, SEXP arguments, SEXP gradients, SEXP requests,
                   SEXP states) {
  RETURN_NEW(EXECUTOR, ExecutorHandle,
             MXExecutorBind(handle(symbol, SYMBOL), INTEGER(device)[0], INTEGER(device)[1],
                            HANDLES(arguments, ARRAY), handles(gradients, ARRAY),
                            (uint32_t*)INTEGER(requests), HANDLES(states, ARRAY), &made));
}

SEXP executor_forward(SEXP executor, SEXP is_training) {
  return check(MXExecutorForward(handle(executor, EXECUTOR), Rf_asLogical(is_training)));
}

SEXP executor_backward(SEXP executor, SEXP gradients) {
  return check(MXExecutorBackward(handle(executor, EXECUTOR), HANDLES(gradients, ARRAY)));
}

SEXP executor_outputs(SEXP executor) {
  RETURN_ALL(ARRAY, uint32_t, NDArrayHandle*,
             MXExecutorOutputs(handle(executor, EXECUTOR), &count, &made));
}

// Layers, their parameters, and trainers.
#include "glue.h"

SEXP layer_create(SEXP name, SEXP options) {
  RETURN_NEW(LAYER, MoxieLayer, MoxieLayerCreate(text(name), OPTIONS(options), &made));
}

SEXP layer_of_symbol(SEXP symbol, SEXP inputs) {
  RETURN_NEW(LAYER, MoxieLayer,
             MoxieLayerCreateFromSymbol(handle(symbol, SYMBOL), TEXTS(inputs), &made));
}

// A function often refers to its own layer, and `keep` would make both live for ever. So R's
// objects hold it: the layer does, and a parent holds the layer.
SEXP layer_of_function(SEXP function) {
  MoxieLayer made = NULL;
  check(MoxieLayerCreateCustom(on_forward, function, NULL, &made));
  const SEXP layer = own(LAYER, made);
  R_SetExternalPtrProtected(layer, Rf_list1(function));
  return layer;
}

SEXP layer_add_child(SEXP layer, SEXP name, SEXP child) {
  const char* given = *text(name) ? text(name) : NULL;
  check(MoxieLayerAddChild(handle(layer, LAYER), given, handle(child, LAYER)));
  R_SetExternalPtrProtected(layer, Rf_cons(child, R_ExternalPtrProtected(layer)));
  return R_NilValue;
}

SEXP layer_set_parameter(SEXP layer, SEXP name, SEXP parameter) {
  return check(
      MoxieLayerSetParameter(handle(layer, LAYER), text(name), handle(parameter, PARAMETER)));
}

SEXP layer_parameters(SEXP layer) {
  int64_t count = 0;
  const char* const* names = NULL;
  const MoxieParameter* parameters = NULL;
  check(MoxieLayerGetParameters(handle(layer, LAYER), &count, &names, &parameters));
  return own_all(PARAMETER, count, parameters, names);
}

SEXP layer_initialize(SEXP layer, SEXP initializer, SEXP options) {
  return check(MoxieLayerInitialize(handle(layer, LAYER), handle(initializer, INITIALIZER),
                                    OPTIONS(options)));
}

SEXP layer_compile(SEXP layer, SEXP is_compiled) {
  return check(MoxieLayerSetCompiled(handle(layer, LAYER), Rf_asLogical(is_compiled)));
}

SEXP layer_forward(SEXP layer, SEXP inputs, SEXP is_symbolic) {
  const Kind kind = Rf_asLogical(is_symbolic) ? SYMBOL : ARRAY;
  RETURN_ALL(kind, int64_t, void* const*,
             (kind == SYMBOL ? MoxieLayerForwardSymbols : MoxieLayerForward)(
                 handle(layer, LAYER), HANDLES(inputs, kind), &count, &made));
}

SEXP layer_compose(SEXP layer, SEXP inputs, SEXP parameters) {
  RETURN_ALL(SYMBOL, int64_t, const SymbolHandle*,
             MoxieLayerCompose(handle(layer, LAYER), "", HANDLES(inputs, SYMBOL),
                               HANDLES(parameters, SYMBOL), &count, &made));
}

SEXP layer_save(SEXP layer, SEXP path) {
  return check(MoxieLayerSaveParameters(handle(layer, LAYER), text(path)));
}

SEXP layer_load(SEXP layer, SEXP path, SEXP flags) {
  return check(MoxieLayerLoadParameters(handle(layer, LAYER), text(path), Rf_asInteger(flags)));
}

SEXP layer_export(SEXP layer, SEXP input_count, SEXP prefix, SEXP epoch) {
  return check(MoxieLayerExport(handle(layer, LAYER), Rf_asInteger(input_count), text(prefix),
                                Rf_asInteger(epoch)));
}

SEXP parameter_create(SEXP options) {
  RETURN_NEW(PARAMETER, MoxieParameter, MoxieParameterCreate(OPTIONS(options), &made));
}

SEXP parameter_set_options(SEXP parameter, SEXP options) {
  return check(MoxieParameterSetOptions(handle(parameter, PARAMETER), OPTIONS(options)));
}

SEXP parameter_option(SEXP parameter, SEXP key) {
  const char* value = NULL;
  check(MoxieParameterGetOption(handle(parameter, PARAMETER), text(key), &value));
  return r_text(value);
}

SEXP parameter_array(SEXP parameter, SEXP is_gradient) {
  RETURN_NEW(ARRAY, NDArrayHandle,
             (Rf_asLogical(is_gradient) ? MoxieParameterGetGradient : MoxieParameterGetValue)(
                 handle(parameter, PARAMETER), &made));
}

SEXP parameter_set_value(SEXP parameter, SEXP value) {
  return check(MoxieParameterSetValue(handle(parameter, PARAMETER), handle(value, ARRAY)));
}

SEXP trainer_create(SEXP optimizer, SEXP parameters) {
  RETURN_NEW(TRAINER, MoxieTrainer,
             MoxieTrainerCreate(handle(optimizer, OPTIMIZER), NAMED(parameters, PARAMETER), &made));
}

SEXP trainer_step(SEXP trainer, SEXP batch_size, SEXP ignores_stale) {
  return check(MoxieTrainerStep(handle(trainer, TRAINER), Rf_asInteger(batch_size),
                                Rf_asLogical(ignores_stale)));
}

SEXP trainer_move_state(SEXP trainer, SEXP path, SEXP is_saving) {
  return check((Rf_asLogical(is_saving) ? MoxieTrainerSaveState : MoxieTrainerLoadState)(
      handle(trainer, TRAINER), text(path)));
}

// Initializers, optimizers, metrics and modules.
#include "glue.h"

SEXP initializer_create(SEXP name, SEXP options) {
  RETURN_NEW(INITIALIZER, MoxieInitializer,
             MoxieInitializerCreate(text(name), OPTIONS(options), &made));
}

SEXP initializer_of_function(SEXP function) {
  RETURN_NEW(INITIALIZER, MoxieInitializer,
             MoxieInitializerCreateCustom(on_fill, keep(function), release, &made));
}

SEXP initializer_apply(SEXP initializer, SEXP name, SEXP array) {
  return check(
      MoxieInitializerApply(handle(initializer, INITIALIZER), text(name), handle(array, ARRAY)));
}

SEXP optimizer_create(SEXP name, SEXP options) {
  RETURN_NEW(OPTIMIZER, MoxieOptimizer, MoxieOptimizerCreate(text(name), OPTIONS(options), &made));
}

SEXP optimizer_set_rate(SEXP optimizer, SEXP rate) {
  return check(MoxieOptimizerSetLearningRate(handle(optimizer, OPTIMIZER), Rf_asReal(rate)));
}

SEXP optimizer_scheduled_rate(SEXP optimizer, SEXP update) {
  double rate = 0;
  check(MoxieOptimizerGetScheduledRate(handle(optimizer, OPTIMIZER), Rf_asInteger(update), &rate));
  return Rf_ScalarReal(rate);
}

SEXP updater_create(SEXP optimizer) {
  RETURN_NEW(UPDATER, MoxieUpdater, MoxieUpdaterCreate(handle(optimizer, OPTIMIZER), &made));
}

SEXP updater_update(SEXP updater, SEXP index, SEXP weight, SEXP gradient) {
  check(MoxieUpdaterUpdate(handle(updater, UPDATER), Rf_asInteger(index), handle(weight, ARRAY),
                           handle(gradient, ARRAY), 1));
  return weight;
}

SEXP metric_create(SEXP name, SEXP options) {
  RETURN_NEW(METRIC, MoxieMetric, MoxieMetricCreate(text(name), OPTIONS(options), &made));
}

SEXP metric_of_function(SEXP function) {
  RETURN_NEW(
      METRIC, MoxieMetric,
      MoxieMetricCreateCustom("custom", on_measure, NULL, NULL, keep(function), release, &made));
}

SEXP metric_update(SEXP metric, SEXP labels, SEXP outputs) {
  return check(MoxieMetricUpdate(handle(metric, METRIC), HANDLES(labels, ARRAY),
                                 HANDLES(outputs, ARRAY), 0));
}

SEXP metric_value(SEXP metric) {
  double value = 0;
  check(MoxieMetricGet(handle(metric, METRIC), &value));
  return Rf_ScalarReal(value);
}

SEXP module_create(SEXP symbol, SEXP data, SEXP labels, SEXP fixed, SEXP options) {
  RETURN_NEW(MODULE, MoxieModule,
             MoxieModuleCreate(handle(symbol, SYMBOL), TEXTS(data), TEXTS(labels), TEXTS(fixed),
                               OPTIONS(options), &made));
}

// A bucket's key is its place among the symbols, of which the module has the first.
SEXP module_with_buckets(SEXP module, SEXP symbols) {
  SymbolHandle* all = handles(symbols, SYMBOL);
  MoxieModule made = NULL;
  check(MoxieModuleCreateBucketing(handle(module, MODULE), 0, NULL, NULL, NULL, &made));
  const SEXP result = PROTECT(own(MODULE, made));
  for (int i = 1; i < Rf_length(symbols); ++i) check(MoxieModuleAddBucket(made, i, all[i]));
  UNPROTECT(1);
  return result;
}

SEXP module_set_parameters(SEXP module, SEXP arrays, SEXP flags) {
  return check(
      MoxieModuleSetParameters(handle(module, MODULE), NAMED(arrays, ARRAY), Rf_asInteger(flags)));
}

SEXP module_parameters(SEXP module) {
  int64_t count = 0;
  const char* const* names = NULL;
  const NDArrayHandle* arrays = NULL;
  check(MoxieModuleGetParameters(handle(module, MODULE), &count, &names, &arrays));
  return own_all(ARRAY, count, arrays, names);
}

SEXP module_prepare(SEXP module, SEXP initializer, SEXP optimizer, SEXP decaying) {
  MoxieModule prepared = handle(module, MODULE);
  const char** names = texts(decaying);
  for (int i = 0; i < Rf_length(decaying); ++i) {
    check(MoxieModuleSetDecayMultiplier(prepared, names[i], 1));
  }
  check(MoxieModuleSetInitializer(prepared, handle(initializer, INITIALIZER)));
  return check(MoxieModuleSetOptimizer(prepared, handle(optimizer, OPTIMIZER)));
}

SEXP module_fit(SEXP module, SEXP iterator, SEXP metrics, SEXP first, SEXP last, SEXP functions) {
  const MoxieFitCallback after_batch = Rf_isNull(VECTOR_ELT(functions, 0)) ? NULL : on_batch;
  return check(MoxieModuleFit(handle(module, MODULE), handle(iterator, ITERATOR),
                              HANDLES(metrics, METRIC), Rf_asInteger(first),
                              (int64_t)Rf_asInteger(last) + 1, after_batch, on_epoch, functions));
}

SEXP module_score(SEXP module, SEXP iterator, SEXP metrics) {
  return check(MoxieModuleScore(handle(module, MODULE), handle(iterator, ITERATOR), -1,
                                HANDLES(metrics, METRIC)));
}

SEXP module_predict(SEXP module, SEXP iterator) {
  RETURN_ALL(
      ARRAY, int64_t, const NDArrayHandle*,
      MoxieModulePredict(handle(module, MODULE), handle(iterator, ITERATOR), -1, &count, &made));
}

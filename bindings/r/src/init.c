#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "glue.h"

#define ENTRY(name, count) {#name, (DL_FUNC)(void (*)(void))(name), count},
static const R_CallMethodDef kRoutines[] = {ROUTINES(ENTRY){NULL, NULL, 0}};

attribute_visible void R_init_moxie(DllInfo* dll) {
  R_registerRoutines(dll, NULL, kRoutines, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  prepare_handles(dll);
  prepare_callbacks();
  MoxieSetInterruptCheck(on_interrupt, NULL);
}

// The profiler.
#include "glue.h"

SEXP profiler_configure(SEXP options) { return check(MXSetProfilerConfig(OPTIONS(options))); }

SEXP profiler_run(SEXP state) { return check(MXSetProfilerState(Rf_asInteger(state))); }

SEXP profiler_finish(void) { return check(MXDumpProfile(1)); }

// Also clears them.
SEXP profiler_tables(void) {
  const char* tables = NULL;
  check(MXAggregateProfileStatsPrint(&tables, 1));
  return r_text(tables);
}

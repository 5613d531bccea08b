/* What Moxie adds to MXNet's C ABI: training, summaries and profiles. See docs/training.md.
 *
 * Every function returns 0, or -1 with a message in MXGetLastError().
 *
 * - A list is a count followed by one or more C arrays of that length, which may be NULL if the
 *   count is 0. Options are a list of keys and values, as text; an unknown key is an error.
 * - Returned text and lists belong to the library, and last until the thread's next call into it.
 * - Every returned handle belongs to the caller, who frees it. An object keeps alive what it needs,
 *   so handles may be freed in any order.
 * - Callbacks run on the calling thread, and may call any function of the library.
 */
#ifndef MOXIE_MOXIE_H_
#define MOXIE_MOXIE_H_

#include "array.h"
#include "initializer.h"
#include "iterator.h"
#include "loops.h"
#include "metric.h"
#include "module.h"
#include "optimizer.h"
#include "report.h"
#include "runtime.h"

#endif

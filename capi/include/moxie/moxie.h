/* What Moxie adds to MXNet's C ABI: training, summaries and profiles. See docs/training.md.
 *
 * Every function returns 0, or -1 with a message in MXGetLastError().
 *
 * - A list is a count followed by one or more C arrays of that length, which may be NULL if the
 *   count is 0. Options are a list of keys and values, as text; an unknown key is an error.
 * - Returned text and lists belong to the library, and last until the thread's next call into it.
 * - Every returned handle belongs to the caller, who frees it. An object keeps alive what it needs,
 *   so handles may be freed in any order.
 * - Callbacks run on the calling thread, and may call any function of the library, except that
 *   an iterator's may not use that iterator. One that returns anything but 0 makes the function
 *   that called it fail, unless it is said to be able to return MOXIE_STOP.
 * - An object that keeps callbacks takes `user_data` for them and a `release` function, which may
 *   be NULL. That is called once: when the callbacks are no longer needed, or if creation fails.
 */
#ifndef MOXIE_MOXIE_H_
#define MOXIE_MOXIE_H_

#include "array.h"
#include "checkpoint.h"
#include "distributed.h"
#include "images.h"
#include "initializer.h"
#include "iterator.h"
#include "layers.h"
#include "loops.h"
#include "metric.h"
#include "models.h"
#include "module.h"
#include "module_kinds.h"
#include "optimizer.h"
#include "registry.h"
#include "report.h"
#include "runtime.h"
#include "tables.h"

#endif

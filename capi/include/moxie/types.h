/* What the other headers share. Part of moxie/moxie.h. */
#ifndef MOXIE_TYPES_H_
#define MOXIE_TYPES_H_

#include <mxnet/c_api.h>
#include <stdint.h>

#define MOXIE_API __attribute__((visibility("default")))

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct MoxieInitializerObject* MoxieInitializer;
typedef struct MoxieOptimizerObject* MoxieOptimizer;
typedef struct MoxieUpdaterObject* MoxieUpdater;
typedef struct MoxieMetricObject* MoxieMetric;
typedef struct MoxieModuleObject* MoxieModule;

/* Element types. The numbers are those of MXNDArrayGetDType. */
enum {
  MOXIE_FLOAT32 = 0,
  MOXIE_FLOAT64 = 1,
  MOXIE_FLOAT16 = 2,
  MOXIE_UINT8 = 3,
  MOXIE_INT32 = 4,
  MOXIE_INT8 = 5,
  MOXIE_INT64 = 6,
  MOXIE_BOOL = 7,
  MOXIE_BFLOAT16 = 12
};

/* Flags of MoxieModuleSetParameters. */
enum {
  MOXIE_ALLOW_MISSING = 1, /* parameters that are not given stay as they are */
  MOXIE_ALLOW_EXTRA = 2    /* names that are not parameters are ignored */
};

/* What a callback returns. Any other value makes the function that called it fail. */
enum { MOXIE_CONTINUE = 0, MOXIE_STOP = 1 };

/* The bucket of a batch that has none. Keys are at least 0. */
enum { MOXIE_NO_BUCKET = -1 };

typedef void (*MoxieRelease)(void* user_data);

/* `batches` is how many batches of the epoch are done. */
typedef int (*MoxieFitCallback)(void* user_data, int64_t epoch, int64_t batches);

/* NOLINTEND(modernize-use-using, performance-enum-size) */

#endif

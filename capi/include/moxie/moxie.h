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

#include <mxnet/c_api.h>
#include <stdint.h>

#define MOXIE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct MoxieInitializerObject* MoxieInitializer;
typedef struct MoxieOptimizerObject* MoxieOptimizer;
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

/* `batches` is how many batches of the epoch are done. */
typedef int (*MoxieFitCallback)(void* user_data, int64_t epoch, int64_t batches);

/* NOLINTEND(modernize-use-using, performance-enum-size) */

/* ---- The library ---- */

/* Moxie's own version, such as "0.1.0". The text lasts for ever. */
MOXIE_API int MoxieGetVersion(const char** version);
/* The bytes of array and working memory in use, without those that wait in the pool. */
MOXIE_API int MoxieGetLiveBytes(int64_t* bytes);
/* The handles, of every kind, that have not been freed. */
MOXIE_API int MoxieGetLiveHandles(int64_t* count);

/* ---- Arrays ---- */

/* `dtype` and `count` (in elements) describe the buffer, and must be the array's. */
MOXIE_API int MoxieArrayCopyFromBuffer(NDArrayHandle array, const void* buffer, int dtype,
                                       int64_t count);
MOXIE_API int MoxieArrayCopyToBuffer(NDArrayHandle array, void* buffer, int dtype, int64_t count);

/* Batches from the first axis of arrays, for the MXDataIter functions and for modules.
 * Options: batch_size, shuffle, last_batch_handle. */
MOXIE_API int MoxieArrayIteratorCreate(int64_t data_count, const NDArrayHandle* data,
                                       int64_t label_count, const NDArrayHandle* labels,
                                       int64_t option_count, const char* const* keys,
                                       const char* const* values, DataIterHandle* iterator);

/* ---- Initializers, such as "xavier"; docs/training.md lists them ---- */

MOXIE_API int MoxieInitializerCreate(const char* name, int64_t option_count,
                                     const char* const* keys, const char* const* values,
                                     MoxieInitializer* initializer);
MOXIE_API int MoxieInitializerFree(MoxieInitializer initializer);
/* Fills the array as the end of the name asks: a weight by the initializer; a bias, beta or
 * moving_mean with 0; a gamma or moving_var with 1. */
MOXIE_API int MoxieInitializerApply(MoxieInitializer initializer, const char* parameter_name,
                                    NDArrayHandle array);

/* ---- Optimizers, such as "sgd" and "adam"; docs/training.md lists them ---- */

/* Options of all: learning_rate, wd, rescale_grad (by default 1 / batch size), clip_gradient,
 * and lr_scheduler with its own. A schedule starts from the rate that is got and set here. */
MOXIE_API int MoxieOptimizerCreate(const char* name, int64_t option_count, const char* const* keys,
                                   const char* const* values, MoxieOptimizer* optimizer);
MOXIE_API int MoxieOptimizerFree(MoxieOptimizer optimizer);
MOXIE_API int MoxieOptimizerGetLearningRate(MoxieOptimizer optimizer, double* rate);
/* Takes effect with the next update of every module that uses the optimizer. */
MOXIE_API int MoxieOptimizerSetLearningRate(MoxieOptimizer optimizer, double rate);

/* ---- Metrics, such as "accuracy" and "mse"; docs/training.md lists them ---- */

MOXIE_API int MoxieMetricCreate(const char* name, int64_t option_count, const char* const* keys,
                                const char* const* values, MoxieMetric* metric);
MOXIE_API int MoxieMetricFree(MoxieMetric metric);
MOXIE_API int MoxieMetricReset(MoxieMetric metric);
/* Adds a batch, whose last `padding` rows do not count. Labels pair with outputs in order. */
MOXIE_API int MoxieMetricUpdate(MoxieMetric metric, int64_t label_count,
                                const NDArrayHandle* labels, int64_t output_count,
                                const NDArrayHandle* outputs, int64_t padding);
/* The value since the last reset; NaN if nothing was counted. */
MOXIE_API int MoxieMetricGet(MoxieMetric metric, double* value);

/* ---- Modules: a symbol with its parameters ---- */

/* Every variable that is neither data nor a label is a parameter; fixed ones are not trained.
 * Options: device, such as "cpu(0)". */
MOXIE_API int MoxieModuleCreate(SymbolHandle symbol, int64_t data_count,
                                const char* const* data_names, int64_t label_count,
                                const char* const* label_names, int64_t fixed_count,
                                const char* const* fixed_names, int64_t option_count,
                                const char* const* keys, const char* const* values,
                                MoxieModule* module);
MOXIE_API int MoxieModuleFree(MoxieModule module);

/* Gives the shapes of the data, and of any labels that do not follow from them, which settle those
 * of the parameters. `dtypes` may be NULL. Batches of other sizes need no new call, and a module
 * that has been given all its parameters needs none at all. */
MOXIE_API int MoxieModuleBind(MoxieModule module, int64_t input_count, const char* const* names,
                              const int* ranks, const int64_t* const* shapes, const int* dtypes);

/* Fills the parameters that have no value yet. A variable's __init__ annotation comes first. */
MOXIE_API int MoxieModuleInitParameters(MoxieModule module, MoxieInitializer initializer);
/* Copies the arrays in. Names may start with "arg:" or "aux:", as MXNDArrayLoad gives them. */
MOXIE_API int MoxieModuleSetParameters(MoxieModule module, int64_t count, const char* const* names,
                                       const NDArrayHandle* arrays, int flags);
/* Copies of the parameters, named "arg:NAME" and "aux:NAME", as MXNDArraySave takes them. */
MOXIE_API int MoxieModuleGetParameters(MoxieModule module, int64_t* count,
                                       const char* const** names, const NDArrayHandle** arrays);

/* Writes PREFIX-symbol.json and PREFIX-EPOCH.params, with the epoch in four digits. */
MOXIE_API int MoxieModuleSaveCheckpoint(MoxieModule module, const char* prefix, int64_t epoch);
/* Sets the parameters from PREFIX-EPOCH.params. `flags` are those of MoxieModuleSetParameters. */
MOXIE_API int MoxieModuleLoadCheckpoint(MoxieModule module, const char* prefix, int64_t epoch,
                                        int flags);

/* The optimizer's state, such as momenta, belongs to the module, and starts afresh here. */
MOXIE_API int MoxieModuleSetOptimizer(MoxieModule module, MoxieOptimizer optimizer);

/* Data and labels are in the order of their names. Inference needs no labels. */
MOXIE_API int MoxieModuleForward(MoxieModule module, int64_t data_count, const NDArrayHandle* data,
                                 int64_t label_count, const NDArrayHandle* labels, int is_training);
/* Takes one gradient for each output, or none if the symbol ends in a loss. */
MOXIE_API int MoxieModuleBackward(MoxieModule module, int64_t gradient_count,
                                  const NDArrayHandle* output_gradients);
MOXIE_API int MoxieModuleUpdate(MoxieModule module);
/* Forward, backward and update at once, which is faster and needs less memory. */
MOXIE_API int MoxieModuleStep(MoxieModule module, int64_t data_count, const NDArrayHandle* data,
                              int64_t label_count, const NDArrayHandle* labels);
/* The outputs of the last forward or step. The next one may overwrite them. */
MOXIE_API int MoxieModuleGetOutputs(MoxieModule module, int64_t* count,
                                    const NDArrayHandle** outputs);

/* Trains for the epochs in [begin_epoch, end_epoch), each a whole pass over the iterator. Metrics
 * are reset before each epoch and updated before each batch callback. Callbacks may be NULL; to
 * validate, call MoxieModuleScore from the second. Fails if the outputs become NaN. */
MOXIE_API int MoxieModuleFit(MoxieModule module, DataIterHandle iterator, int64_t metric_count,
                             const MoxieMetric* metrics, int64_t begin_epoch, int64_t end_epoch,
                             MoxieFitCallback after_batch, MoxieFitCallback after_epoch,
                             void* user_data);
/* These two rewind the iterator, and stop after `max_batches` unless that is negative.
 * The first resets the metrics and leaves the result in them. */
MOXIE_API int MoxieModuleScore(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                               int64_t metric_count, const MoxieMetric* metrics);
/* One new array for each output, with the rows of all batches and no padding. */
MOXIE_API int MoxieModulePredict(MoxieModule module, DataIterHandle iterator, int64_t max_batches,
                                 int64_t* count, const NDArrayHandle** outputs);

/* ---- Looking inside. JSON objects may gain keys. ---- */

/* Describes a symbol for the given shapes of its inputs, of which there may be none:
 *
 *   {"nodes": [{"name": "fc1", "operator": "FullyConnected", "attributes": {"num_hidden": "10"},
 *               "inputs": [{"node": 0, "output": 0}, ...], "shapes": [[64, 10]],
 *               "parameters": 7850, "flops": 1003520}, ...],
 *    "outputs": [{"name": "fc1_output", "node": 3, "output": 0}],
 *    "parameters": 7850, "flops": 1003520}
 *
 * Nodes come after their inputs, to which they refer by index. A variable has a null operator and a
 * "role": "data", "label", "weight" or "state". An operator's "parameters" counts the elements of
 * the weights that it is the first to use, and a variable's is 0. What cannot be inferred is null;
 * shapes that contradict the symbol are an error. */
MOXIE_API int MoxieSymbolSummarize(SymbolHandle symbol, int64_t input_count,
                                   const char* const* names, const int* ranks,
                                   const int64_t* const* shapes, const char** json);

/* Times every kernel of every executor, predictor and module. Starting clears the last profile;
 * starting and stopping both wait for queued work. */
MOXIE_API int MoxieProfileStart(void);
MOXIE_API int MoxieProfileStop(void);
/* One row for each kernel of each node, in the order of their first runs. Seconds and FLOPs are
 * sums over the calls:
 *
 *   [{"node": "conv1", "kernel": "winograd", "calls": 10, "seconds": 0.02, "flops": 2.3e9}, ...] */
MOXIE_API int MoxieProfileGet(const char** json);

#ifdef __cplusplus
}
#endif

#endif /* MOXIE_MOXIE_H_ */

/* Layers that run as they are called, their parameters, and trainers. docs/layers.md lists the
 * layers and their options. Part of moxie/moxie.h. */
#ifndef MOXIE_LAYERS_H_
#define MOXIE_LAYERS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef struct MoxieLayerObject* MoxieLayer;
typedef struct MoxieParameterObject* MoxieParameter;
typedef struct MoxieTrainerObject* MoxieTrainer;
typedef struct MoxieLayerCallObject* MoxieLayerCall;

/* A forward pass, which ends with MoxieLayerCallReturn. Inputs and parameters are symbols if
 * `is_symbolic`, and otherwise arrays. The parameters are the layer's own, in the order in which
 * they were first set. All handles are lent for the call. */
typedef int (*MoxieLayerCallback)(void* user_data, int is_symbolic, int64_t input_count,
                                  void* const* inputs, int64_t parameter_count,
                                  void* const* parameters, MoxieLayerCall call);
/* NOLINTEND(modernize-use-using) */

/* A layer or loss by the name of Gluon's class, such as "Dense", "Sequential" or "L2Loss". */
MOXIE_API int MoxieLayerCreate(const char* name, int64_t option_count, const char* const* keys,
                               const char* const* values, MoxieLayer* layer);
/* Every variable that is not an input becomes a parameter. The layer starts out compiled. */
MOXIE_API int MoxieLayerCreateFromSymbol(SymbolHandle symbol, int64_t input_count,
                                         const char* const* input_names, MoxieLayer* layer);
/* `forward` gets symbols only when the layer is compiled, exported or called on symbols, or when
 * one of its own parameters has no shape yet. */
MOXIE_API int MoxieLayerCreateCustom(MoxieLayerCallback forward, void* user_data,
                                     MoxieRelease release, MoxieLayer* layer);
/* Gives the outputs of a callback, of the same kind as its inputs. They stay the caller's. */
MOXIE_API int MoxieLayerCallReturn(MoxieLayerCall call, int64_t count, void* const* outputs);
MOXIE_API int MoxieLayerFree(MoxieLayer layer);

/* For a sequential, concurrent or custom layer. A NULL name stands for the child's position. */
MOXIE_API int MoxieLayerAddChild(MoxieLayer layer, const char* name, MoxieLayer child);
/* Replaces one of the layer's own parameters, and so shares it, or adds one to a custom layer. */
MOXIE_API int MoxieLayerSetParameter(MoxieLayer layer, const char* name, MoxieParameter parameter);
/* Its own and its children's, with names like "0.weight". A shared one comes under each name. */
MOXIE_API int MoxieLayerGetParameters(MoxieLayer layer, int64_t* count, const char* const** names,
                                      const MoxieParameter** parameters);
/* Fills the parameters, each as soon as its shape is known. A NULL initializer is "uniform".
 * Options: force_reinit, without which initialized parameters are left alone, and device. */
MOXIE_API int MoxieLayerInitialize(MoxieLayer layer, MoxieInitializer initializer,
                                   int64_t option_count, const char* const* keys,
                                   const char* const* values);
/* Converts the parameters, for data of a type such as "float64". */
MOXIE_API int MoxieLayerCast(MoxieLayer layer, const char* dtype);
/* Gluon's hybridize: the layer runs as one program, compiled for each set of shapes. */
MOXIE_API int MoxieLayerSetCompiled(MoxieLayer layer, int is_compiled);

/* Records and trains as the thread's autograd modes say. Threads may call one layer at once. */
MOXIE_API int MoxieLayerForward(MoxieLayer layer, int64_t input_count, const NDArrayHandle* inputs,
                                int64_t* output_count, const NDArrayHandle** outputs);
/* The same on symbols of one output each. Outside a callback, the parameters' variables have a
 * prefix such as "layer3.", so that several layers can go into one symbol. */
MOXIE_API int MoxieLayerForwardSymbols(MoxieLayer layer, int64_t input_count,
                                       const SymbolHandle* inputs, int64_t* output_count,
                                       const SymbolHandle** outputs);
/* The same with your own symbols for the parameters, in the order of MoxieLayerGetParameters.
 * Unless `name` is empty, it names the node of the first output and starts the names of the others.
 */
MOXIE_API int MoxieLayerCompose(MoxieLayer layer, const char* name, int64_t input_count,
                                const SymbolHandle* inputs, int64_t parameter_count,
                                const SymbolHandle* parameters, int64_t* output_count,
                                const SymbolHandle** outputs);
/* The whole layer, with variables named as its parameters. One input is named "data", and several
 * "data0", "data1" and so on. */
MOXIE_API int MoxieLayerGetSymbol(MoxieLayer layer, int64_t input_count, SymbolHandle* symbol);

/* The files of Gluon's save_parameters and load_parameters. Loading also reads the parameters of
 * an export, and takes MOXIE_ALLOW_MISSING and MOXIE_ALLOW_EXTRA. */
MOXIE_API int MoxieLayerSaveParameters(MoxieLayer layer, const char* path);
MOXIE_API int MoxieLayerLoadParameters(MoxieLayer layer, const char* path, int flags);
/* Writes that symbol and its parameters as a checkpoint. */
MOXIE_API int MoxieLayerExport(MoxieLayer layer, int64_t input_count, const char* prefix,
                               int64_t epoch);

/* Options: shape (-1 for an extent to infer), dtype, init, grad_req, lr_mult and wd_mult. */
MOXIE_API int MoxieParameterCreate(int64_t option_count, const char* const* keys,
                                   const char* const* values, MoxieParameter* parameter);
MOXIE_API int MoxieParameterFree(MoxieParameter parameter);
/* Changes the options that are given. A shape must agree with what is known. Another dtype
 * converts the value into a new array. */
MOXIE_API int MoxieParameterSetOptions(MoxieParameter parameter, int64_t option_count,
                                       const char* const* keys, const char* const* values);
/* As it would be set. A shape of unknown rank, or an unknown dtype, is "None". */
MOXIE_API int MoxieParameterGetOption(MoxieParameter parameter, const char* key,
                                      const char** value);
/* As MoxieLayerInitialize. The initializer sees `name`. */
MOXIE_API int MoxieParameterInitialize(MoxieParameter parameter, const char* name,
                                       MoxieInitializer initializer, int64_t option_count,
                                       const char* const* keys, const char* const* values);
/* A new variable, with the parameter's options as its annotations. */
MOXIE_API int MoxieParameterCreateVariable(MoxieParameter parameter, const char* name,
                                           SymbolHandle* variable);
/* These two give the arrays themselves. It is an error if there is no value yet. */
MOXIE_API int MoxieParameterGetValue(MoxieParameter parameter, NDArrayHandle* value);
MOXIE_API int MoxieParameterGetGradient(MoxieParameter parameter, NDArrayHandle* gradient);
/* Copies the array, which also settles the shape. */
MOXIE_API int MoxieParameterSetValue(MoxieParameter parameter, NDArrayHandle value);

/* The names are for messages. The state belongs to a parameter's position in the list. */
MOXIE_API int MoxieTrainerCreate(MoxieOptimizer optimizer, int64_t count, const char* const* names,
                                 const MoxieParameter* parameters, MoxieTrainer* trainer);
MOXIE_API int MoxieTrainerFree(MoxieTrainer trainer);
/* Updates the parameters, with gradients times rescale_grad / `batch_size`. A gradient that no
 * backward pass has written since the last step is an error, unless such ones are ignored. */
MOXIE_API int MoxieTrainerStep(MoxieTrainer trainer, int64_t batch_size, int ignores_stale);
MOXIE_API int MoxieTrainerSaveState(MoxieTrainer trainer, const char* path);
MOXIE_API int MoxieTrainerLoadState(MoxieTrainer trainer, const char* path);

#ifdef __cplusplus
}
#endif

#endif

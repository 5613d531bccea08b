/* Whole models: to and from ONNX, and to 8 bits. Part of moxie/moxie.h.
 *
 * A model is a symbol and a list of arrays, named "arg:NAME" and "aux:NAME" as MXNDArrayLoad gives
 * them. Names that are passed in may lack those prefixes. */
#ifndef MOXIE_MODELS_H_
#define MOXIE_MODELS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads an ONNX file, and any external data in its folder. Inputs and weights keep their names. */
MOXIE_API int MoxieOnnxImport(const char* path, SymbolHandle* symbol, int64_t* count,
                              const char* const** names, const NDArrayHandle** arrays);
/* Writes what inference computes. The inputs are as for MoxieModuleBind, except that an extent of
 * -1 stays open. Those that are left out follow from the rest, or from their __shape__. */
MOXIE_API int MoxieOnnxExport(const char* path, SymbolHandle symbol, int64_t count,
                              const char* const* names, const NDArrayHandle* arrays,
                              int64_t input_count, const char* const* input_names, const int* ranks,
                              const int64_t* const* shapes, const int* dtypes);

/* Gives the module's model with its dense layers and ungrouped convolutions in 8 bits. It resets
 * the iterator, and takes the activations' ranges from its first batches. Options: batches  how
 * many to use at most; 10 exclude  layers that stay in float32, as "(conv0, fc1)" */
MOXIE_API int MoxieModuleQuantize(MoxieModule module, DataIterHandle iterator, int64_t option_count,
                                  const char* const* keys, const char* const* values,
                                  SymbolHandle* symbol, int64_t* count, const char* const** names,
                                  const NDArrayHandle** arrays);

/* Writes PREFIX-symbol.json and PREFIX-EPOCH.params. Neither is replaced until both are whole. */
MOXIE_API int MoxieCheckpointSave(const char* prefix, int64_t epoch, SymbolHandle symbol,
                                  int64_t count, const char* const* names,
                                  const NDArrayHandle* arrays);

#ifdef __cplusplus
}
#endif

#endif

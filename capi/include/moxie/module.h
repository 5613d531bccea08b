/* Modules: a symbol with its parameters. Part of moxie/moxie.h. */
#ifndef MOXIE_MODULE_H_
#define MOXIE_MODULE_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every variable that is neither data nor a label is a parameter; fixed ones are not trained.
 * Options: device, such as "cpu(0)" or "cpu(0), cpu(1)"; work_load_list; grad_req;
 * inputs_need_grad; precision (float32, float16 or bfloat16). */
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

/* The optimizer's state, such as momenta, belongs to the module, and starts afresh here. */
MOXIE_API int MoxieModuleSetOptimizer(MoxieModule module, MoxieOptimizer optimizer);
/* A new handle for the module's optimizer, or NULL if it has none. */
MOXIE_API int MoxieModuleGetOptimizer(MoxieModule module, MoxieOptimizer* optimizer);
/* What multiplies one parameter's learning rate and weight decay, in place of its __lr_mult__ and
 * __wd_mult__ annotations. */
MOXIE_API int MoxieModuleSetRateMultiplier(MoxieModule module, const char* name, double lr_mult);
MOXIE_API int MoxieModuleSetDecayMultiplier(MoxieModule module, const char* name, double wd_mult);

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

/* The gradients of the trained parameters: the arrays that MoxieModuleBackward fills and
 * MoxieModuleUpdate reads, so they can be clipped in between. A step need not fill them. */
MOXIE_API int MoxieModuleGetGradients(MoxieModule module, int64_t* count, const char* const** names,
                                      const NDArrayHandle** gradients);
/* With inputs_need_grad: the gradient of each data array in the last backward or step. */
MOXIE_API int MoxieModuleGetInputGradients(MoxieModule module, int64_t* count,
                                           const NDArrayHandle** gradients);

#ifdef __cplusplus
}
#endif

#endif

/* The operators and iterators, described for generators of bindings. Part of moxie/moxie.h. */
#ifndef MOXIE_REGISTRY_H_
#define MOXIE_REGISTRY_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives {"operators": [...], "iterators": [...]}, each sorted by name. The text lasts for ever.
 * Objects may gain keys.
 *
 *   {"name": "BatchNorm", "aliases": ["_npx_batch_norm"], "doc": "...", "implemented": true,
 *    "arguments": [...], "outputs": ["output"], "hidden_outputs": ["mean", "var"],
 *    "count_attribute": null}
 *
 * An iterator has only "name", "doc", "implemented" and "arguments". Using what is not implemented
 * is an error, and its arguments and outputs mean nothing. Attributes may drop inputs (no_bias),
 * and change the outputs or show hidden ones (num_outputs, output_mean_var). A binding sets the
 * "count_attribute" to the number of inputs, whether or not it is among the arguments.
 *
 * Arguments are in the order in which bindings take them, and are of three kinds:
 *
 *   {"name": "moving_mean", "kind": "input", "doc": "...", "auxiliary": true}
 *   {"name": "data", "kind": "input_list", "doc": "..."}
 *   {"name": "eps", "kind": "attribute", "doc": "...", "type": "float", "nullable": false,
 *    "required": false, "default": 0.001, "default_text": "0.001",
 *    "choices": null, "minimum": 0, "maximum": null}
 *
 * An auxiliary input is changed by the call, and symbols list it as an auxiliary state.
 *
 * "type" is "bool", "int32", "int64", "float", "string", "dtype" (a name such as "float32"), "ints"
 * or "floats". A nullable attribute also takes the text "None", which is null as a "default" and is
 * not among the "choices". A required one has neither "default" nor "default_text", which is how
 * the default would be passed. JSON has no infinity or NaN, so those are "inf", "-inf" and "nan".
 * The bounds are inclusive, and hold for each element of a tuple. */
MOXIE_API int MoxieGetOperators(const char** json);

#ifdef __cplusplus
}
#endif

#endif

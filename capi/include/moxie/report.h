/* Summaries and profiles, in JSON whose objects may gain keys. Part of moxie/moxie.h. */
#ifndef MOXIE_REPORT_H_
#define MOXIE_REPORT_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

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
/* The same as a graph in Graphviz's language. Options: title; direction, which is TB, BT, LR or RL;
 * hide_weights, true by default; and node.NAME, which sets Graphviz's attribute NAME of each node.
 */
MOXIE_API int MoxieSymbolToDot(SymbolHandle symbol, int64_t input_count, const char* const* names,
                               const int* ranks, const int64_t* const* shapes, int64_t option_count,
                               const char* const* keys, const char* const* values,
                               const char** dot);
/* The same as a table for people to read, whose layout may change. */
MOXIE_API int MoxieSymbolToTable(SymbolHandle symbol, int64_t input_count, const char* const* names,
                                 const int* ranks, const int64_t* const* shapes, const char** text);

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

#endif

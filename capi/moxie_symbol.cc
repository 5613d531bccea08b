#include "moxie_objects.h"
#include "profiler/drawing.h"
#include "profiler/summary.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

Json summary_of(SymbolHandle symbol, int64_t input_count, const char* const* names,
                const int* ranks, const int64_t* const* shapes) {
  const Graph graph(snapshot_of(symbol));
  return summarize(graph, input_types_of(input_count, names, ranks, shapes, nullptr));
}

}  // namespace

int MoxieSymbolSummarize(SymbolHandle symbol, int64_t input_count, const char* const* names,
                         const int* ranks, const int64_t* const* shapes, const char** json) {
  return guard([&] {
    const Json summary = summary_of(symbol, input_count, names, ranks, shapes);
    required(json, "json") = keep_text<struct Summary>(to_text(summary));
  });
}

int MoxieSymbolToDot(SymbolHandle symbol, int64_t input_count, const char* const* names,
                     const int* ranks, const int64_t* const* shapes, int64_t option_count,
                     const char* const* keys, const char* const* values, const char** dot) {
  return guard([&] {
    const Json summary = summary_of(symbol, input_count, names, ranks, shapes);
    required(dot, "dot") =
        keep_text<struct Summary>(summary_dot(summary, attributes_of(option_count, keys, values)));
  });
}

int MoxieSymbolToTable(SymbolHandle symbol, int64_t input_count, const char* const* names,
                       const int* ranks, const int64_t* const* shapes, const char** text) {
  return guard([&] {
    const Json summary = summary_of(symbol, input_count, names, ranks, shapes);
    required(text, "text") = keep_text<struct Summary>(summary_table(summary));
  });
}

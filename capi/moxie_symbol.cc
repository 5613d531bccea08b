#include "moxie_objects.h"
#include "profiler/summary.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieSymbolSummarize(SymbolHandle symbol, int64_t input_count, const char* const* names,
                         const int* ranks, const int64_t* const* shapes, const char** json) {
  return guard([&] {
    const Graph graph(snapshot_of(symbol));
    const auto inputs = input_types_of(input_count, names, ranks, shapes, nullptr);
    required(json, "json") = keep_text<struct Summary>(summary_json(graph, inputs));
  });
}

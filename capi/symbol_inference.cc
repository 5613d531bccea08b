// Inference of shapes and dtypes.

#include "base/text.h"
#include "graph/inference.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

enum class Goal { kComplete, kPartial };

// The facts about a symbol's arguments, outputs and auxiliary states, in that order.
template <class Fact>
struct Inferred {
  std::array<std::vector<Fact>, 3> lists;
  bool is_complete = false;
};

// For each entry, what the caller said about it: by name, or by position among the arguments.
template <class Fact>
std::vector<Fact> given_facts(const Graph& graph, const char** keys, std::vector<Fact> given,
                              const Fact& unknown) {
  std::vector<Fact> facts(graph.entry_count(), unknown);
  // Python means "by position" with a list of keys whose first is null.
  if (given.empty() || !keys || !keys[0]) {
    MOXIE_REQUIRE(given.size() <= graph.arguments().size(),
                  "expected facts about at most {} arguments, found {}", graph.arguments().size(),
                  given.size());
    for (size_t i = 0; i < given.size(); ++i)
      facts[graph.entry_id(*graph.arguments()[i])] = given[i];
    return facts;
  }
  const ByName<Fact> named = with_names(keys, std::move(given));
  require_variables(graph, named);
  return facts_by_entry(graph, named, unknown);
}

template <class Fact>
Inferred<Fact> infer(SymbolHandle handle, const char** keys, std::vector<Fact> given) {
  const Graph graph(snapshot_of(handle));
  Inferred<Fact> result;
  std::vector<Fact> facts;
  if constexpr (std::is_same_v<Fact, Shape>) {
    facts = infer_shapes(graph, given_facts(graph, keys, std::move(given), Shape::unknown()));
    result.is_complete = std::ranges::all_of(facts, &Shape::is_complete);
  } else {
    facts = infer_types(graph, given_facts(graph, keys, std::move(given), DType::kUnknown));
    result.is_complete = std::ranges::count(facts, DType::kUnknown) == 0;
  }
  auto& [arguments, outputs, states] = result.lists;
  for (const Node* node : graph.arguments()) arguments.push_back(facts[graph.entry_id(*node)]);
  for (const Entry& entry : graph.symbol().outputs())
    outputs.push_back(facts[graph.entry_id(entry)]);
  for (const Node* node : graph.auxiliary_states()) states.push_back(facts[graph.entry_id(*node)]);
  return result;
}

// Where the caller wants one list of shapes.
template <class Count, class Rank, class Extent>
struct ShapeResults {
  Count* count;
  const Rank** ranks;
  const Extent*** extents;
};

template <class Rank, class Extent>
struct ShapeList {
  std::vector<Rank> ranks;
  std::vector<std::array<Extent, kMaxRank>> extents;
  std::vector<const Extent*> pointers;
};

template <class Count, class Rank, class Extent>
void return_shapes(const Inferred<Shape>& inferred, Goal goal,
                   std::initializer_list<ShapeResults<Count, Rank, Extent>> results,
                   int* complete) {
  auto& kept = keep<Inferred<Shape>>(std::array<ShapeList<Rank, Extent>, 3>());
  for (size_t k = 0; k < kept.size(); ++k) {
    for (const Shape& shape : inferred.lists[k]) {
      kept[k].ranks.push_back(rank_for_caller<Rank>(shape));
      kept[k].extents.push_back(extents_for_caller<Extent>(shape));
    }
    for (const auto& extents : kept[k].extents) kept[k].pointers.push_back(extents.data());
    const auto& result = results.begin()[k];
    required(result.count, "shape_size") = inferred.lists[k].size();
    required(result.ranks, "shape_ndim") = kept[k].ranks.data();
    required(result.extents, "shape_data") = kept[k].pointers.data();
  }
  required(complete, "complete") = inferred.is_complete || goal == Goal::kPartial;
}

struct TypeResults {
  uint32_t* count;
  const int** codes;
};

void return_types(const Inferred<DType>& inferred, Goal goal,
                  std::initializer_list<TypeResults> results, int* complete) {
  auto& kept = keep<Inferred<DType>>(std::array<std::vector<int>, 3>());
  for (size_t k = 0; k < kept.size(); ++k) {
    for (const DType dtype : inferred.lists[k]) kept[k].push_back(static_cast<int>(dtype));
    required(results.begin()[k].count, "type_size") = kept[k].size();
    required(results.begin()[k].codes, "type_data") = kept[k].data();
  }
  required(complete, "complete") = inferred.is_complete || goal == Goal::kPartial;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
// The six functions differ only in their goal and in the widths of their integers.
#define MOXIE_INFER_SHAPES(function, goal, Offset, Count, Rank, Extent)                            \
  int function(SymbolHandle sym, uint32_t num_args, const char** keys, const Offset* arg_ind_ptr,  \
               const Extent* arg_shape_data, Count* in_shape_size, const Rank** in_shape_ndim,     \
               const Extent*** in_shape_data, Count* out_shape_size, const Rank** out_shape_ndim,  \
               const Extent*** out_shape_data, Count* aux_shape_size, const Rank** aux_shape_ndim, \
               const Extent*** aux_shape_data, int* complete) {                                    \
    return guard([&] {                                                                             \
      return_shapes<Count, Rank, Extent>(                                                          \
          infer(sym, keys, shapes_of(num_args, arg_ind_ptr, arg_shape_data)), goal,                \
          {{in_shape_size, in_shape_ndim, in_shape_data},                                          \
           {out_shape_size, out_shape_ndim, out_shape_data},                                       \
           {aux_shape_size, aux_shape_ndim, aux_shape_data}},                                      \
          complete);                                                                               \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

MOXIE_INFER_SHAPES(MXSymbolInferShape, Goal::kComplete, uint32_t, uint32_t, uint32_t, uint32_t)
MOXIE_INFER_SHAPES(MXSymbolInferShapeEx, Goal::kComplete, uint32_t, uint32_t, int, int)
MOXIE_INFER_SHAPES(MXSymbolInferShapeEx64, Goal::kComplete, int64_t, size_t, int, int64_t)
MOXIE_INFER_SHAPES(MXSymbolInferShapePartial, Goal::kPartial, uint32_t, uint32_t, uint32_t,
                   uint32_t)
MOXIE_INFER_SHAPES(MXSymbolInferShapePartialEx, Goal::kPartial, uint32_t, uint32_t, int, int)
MOXIE_INFER_SHAPES(MXSymbolInferShapePartialEx64, Goal::kPartial, int64_t, size_t, int, int64_t)

int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char** keys,
                      const int* arg_type_data, uint32_t* in_type_size, const int** in_type_data,
                      uint32_t* out_type_size, const int** out_type_data, uint32_t* aux_type_size,
                      const int** aux_type_data, int* complete) {
  return guard([&] {
    return_types(infer(sym, keys, dtypes_of(num_args, arg_type_data)), Goal::kComplete,
                 {{in_type_size, in_type_data},
                  {out_type_size, out_type_data},
                  {aux_type_size, aux_type_data}},
                 complete);
  });
}

int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                             const int* arg_type_data, uint32_t* in_type_size,
                             const int** in_type_data, uint32_t* out_type_size,
                             const int** out_type_data, uint32_t* aux_type_size,
                             const int** aux_type_data, int* complete) {
  return guard([&] {
    return_types(infer(sym, keys, dtypes_of(num_args, arg_type_data)), Goal::kPartial,
                 {{in_type_size, in_type_data},
                  {out_type_size, out_type_data},
                  {aux_type_size, aux_type_data}},
                 complete);
  });
}

// Symbols and executors.
#include <algorithm>

#include "conversions.h"

namespace moxie::jni {
namespace {

template <auto kList>
Natives::Method list_method(const char* name) {
  return method(
      name, [](Handle symbol) { return get_list<Strings, uint32_t, const char**>(kList, symbol); });
}

template <class Function, class... Args>
std::optional<std::string> get_optional(Function function, const Args&... args) {
  const char* text = nullptr;
  return get<int>(function, args..., &text) ? std::optional<std::string>(text) : std::nullopt;
}

void* compose(void* op, const std::string& name, Handles inputs, const Texts& input_names,
              const Texts& keys, const Texts& values) {
  void* const symbol = get(MXSymbolCreateAtomicSymbol, op, keys.size(), keys.data(), values.data());
  const int status = MXSymbolCompose(symbol, name.c_str(), inputs.size(),
                                     input_names.data_or_null(), inputs.data());
  if (status != 0) MXSymbolFree(symbol);
  check(status);
  return symbol;
}

// Of the arguments, the outputs and the auxiliary states. What is unknown has zeros or no extents.
std::tuple<Shapes, Shapes, Shapes> infer_shapes(Handle symbol, const Texts& names,
                                                const Shapes& known) {
  const PackedShapes<int64_t, int64_t> given(known);
  size_t counts[3];
  const int* ranks[3];
  const int64_t** extents[3];
  get<int>(MXSymbolInferShapePartialEx64, symbol, names.size(), names.data(), given.offsets.data(),
           given.extents.data(), &counts[0], &ranks[0], &extents[0], &counts[1], &ranks[1],
           &extents[1], &counts[2], &ranks[2], &extents[2]);
  const auto part = [&](int k) {
    Shapes shapes;
    for (size_t i = 0; i < counts[k]; ++i) {
      shapes.emplace_back(extents[k][i], extents[k][i] + std::max(ranks[k][i], 0));
    }
    return shapes;
  };
  return {part(0), part(1), part(2)};
}

std::tuple<Ints, Ints, Ints> infer_types(Handle symbol, const Texts& names, const Ints& known) {
  uint32_t counts[3];
  const int* codes[3];
  get<int>(MXSymbolInferTypePartial, symbol, names.size(), names.data(), known.data(), &counts[0],
           &codes[0], &counts[1], &codes[1], &counts[2], &codes[2]);
  const auto part = [&](int k) { return Ints(codes[k], codes[k] + counts[k]); };
  return {part(0), part(1), part(2)};
}

// The executor alone, and then its arguments, their gradients and its auxiliary states.
struct Bound {
  auto results() const {
    return std::tuple(NewHandles{executor}, NewHandles(arguments, arguments + count),
                      NewHandles(gradients, gradients + count),
                      NewHandles(states, states + state_count));
  }

  void* executor = nullptr;
  uint32_t count = 0;
  uint32_t state_count = 0;
  void** arguments = nullptr;
  void** gradients = nullptr;
  void** states = nullptr;
};

void show_to_monitor(const char* name, NDArrayHandle array, void* monitor) {
  in_callback([&] { call(monitor, "show", std::string(name), share_arrays(&array, 1)[0]); });
  MXNDArrayFree(array);
}

const Natives natives(
    kNative,
    {
        method("symbolVariable",
               [](const std::string& name) { return get(MXSymbolCreateVariable, name.c_str()); }),
        method("symbolGroup",
               [](Handles parts) { return get(MXSymbolCreateGroup, parts.size(), parts.data()); }),
        method("symbolCreate",
               [](void* op, const std::string& name, Handles inputs, const Texts& input_names,
                  const Texts& keys, const Texts& values) {
                 return compose(op, name, std::move(inputs), input_names, keys, values);
               }),
        method("symbolCompose",
               [](Handle symbol, Handles inputs, const Texts& names) {
                 check(MXSymbolCompose(symbol, "", inputs.size(), names.data(), inputs.data()));
               }),
        method("symbolCopy", [](Handle symbol) { return get(MXSymbolCopy, symbol); }),
        method("symbolShare", [](Handle symbol) { return get(MXShallowCopySymbol, symbol); }),
        method("symbolLoad",
               [](const std::string& path) { return get(MXSymbolCreateFromFile, path.c_str()); }),
        method("symbolParse",
               [](const std::string& json) { return get(MXSymbolCreateFromJSON, json.c_str()); }),
        method("symbolSave",
               [](Handle symbol, const std::string& path) {
                 check(MXSymbolSaveToFile(symbol, path.c_str()));
               }),
        method("symbolToDot",
               [](Handle symbol, const Texts& names, const Shapes& shapes, const Texts& keys,
                  const Texts& values) -> std::string {
                 const RankedShapes given(shapes);
                 return get<const char*>(MoxieSymbolToDot, symbol, names.size(), names.data(),
                                         given.ranks.data(), given.extents.data(), keys.size(),
                                         keys.data(), values.data());
               }),
        method("symbolToTable",
               [](Handle symbol, const Texts& names, const Shapes& shapes) -> std::string {
                 const RankedShapes given(shapes);
                 return get<const char*>(MoxieSymbolToTable, symbol, names.size(), names.data(),
                                         given.ranks.data(), given.extents.data());
               }),
        method("symbolToJson",
               [](Handle symbol) -> std::string {
                 return get<const char*>(MXSymbolSaveToJSON, symbol);
               }),
        method("symbolDescribe",
               [](Handle symbol) -> std::string {
                 return get<const char*>(MXSymbolPrint, symbol);
               }),
        method("symbolName", [](Handle symbol) { return get_optional(MXSymbolGetName, symbol); }),
        method("symbolAttribute",
               [](Handle symbol, const std::string& key) {
                 return get_optional(MXSymbolGetAttr, symbol, key.c_str());
               }),
        method("symbolSetAttribute",
               [](Handle symbol, const std::string& key, const std::string& value) {
                 check(MXSymbolSetAttr(symbol, key.c_str(), value.c_str()));
               }),
        method("symbolAttributes",
               [](Handle symbol, bool of_all_nodes) {
                 uint32_t count = 0;
                 const char** pairs = get<const char**>(
                     of_all_nodes ? MXSymbolListAttr : MXSymbolListAttrShallow, symbol, &count);
                 return Strings(pairs, pairs + size_t{2} * count);
               }),
        list_method<MXSymbolListArguments>("symbolArguments"),
        list_method<MXSymbolListOutputs>("symbolOutputs"),
        list_method<MXSymbolListAuxiliaryStates>("symbolAuxiliaryStates"),
        method("symbolInputs",
               [](Handle symbol) {
                 return get_list<Strings, uint32_t, const char**>(NNSymbolListInputNames, symbol,
                                                                  0);
               }),
        method("symbolOutput",
               [](Handle symbol, int i) { return get(MXSymbolGetOutput, symbol, i); }),
        method("symbolInternals", [](Handle symbol) { return get(MXSymbolGetInternals, symbol); }),
        method("symbolChildren", [](Handle symbol) { return get(MXSymbolGetChildren, symbol); }),
        method("symbolInferShapes",
               [](Handle symbol, const Texts& names, const Shapes& shapes) {
                 return infer_shapes(symbol, names, shapes);
               }),
        method("symbolInferTypes",
               [](Handle symbol, const Texts& names, const Ints& dtypes) {
                 return infer_types(symbol, names, dtypes);
               }),

        method("executorBind",
               [](Handle symbol, int device_type, int device_id, const Texts& groups,
                  const Ints& group_types, const Ints& group_ids, Handles arguments,
                  Handles gradients, const Ints& requests, Handles states) {
                 std::vector<uint32_t> codes(requests.begin(), requests.end());
                 return get(MXExecutorBindX, symbol, device_type, device_id, groups.size(),
                            groups.data(), group_types.data(), group_ids.data(), arguments.size(),
                            arguments.data(), gradients.data(), codes.data(), states.size(),
                            states.data());
               }),
        method("executorSimpleBind",
               [](Handle symbol, int device_type, int device_id, const Texts& requests,
                  const Texts& names, const Shapes& shapes, const Ints& dtypes) {
                 const PackedShapes<uint32_t, int64_t> given(shapes);
                 int no_buffer = -1;
                 Bound b;
                 check(MXExecutorSimpleBindEx64(
                     symbol, device_type, device_id, 0, nullptr, nullptr, nullptr, requests.size(),
                     nullptr, requests.data_or_null(), names.size(), names.data(),
                     given.extents.data(), given.offsets.data(), names.size(), names.data(),
                     dtypes.data(), 0, nullptr, nullptr, 0, nullptr, &no_buffer, nullptr, nullptr,
                     nullptr, nullptr, &b.count, &b.arguments, &b.gradients, &b.state_count,
                     &b.states, nullptr, &b.executor));
                 return b.results();
               }),
        method("executorReshape",
               [](Handle executor, int device_type, int device_id, bool partial, bool may_grow,
                  const Texts& names, const Shapes& shapes) {
                 const PackedShapes<uint32_t, int> given(shapes);
                 Bound b;
                 check(MXExecutorReshapeEx(partial, may_grow, device_type, device_id, 0, nullptr,
                                           nullptr, nullptr, names.size(), names.data(),
                                           given.extents.data(), given.offsets.data(), &b.count,
                                           &b.arguments, &b.gradients, &b.state_count, &b.states,
                                           executor, &b.executor));
                 return b.results();
               }),
        method("executorForward",
               [](Handle executor, bool is_training) {
                 check(MXExecutorForward(executor, is_training));
               }),
        method("executorBackward",
               [](Handle executor, Handles heads) {
                 check(MXExecutorBackward(executor, heads.size(), heads.data()));
               }),
        method("executorOutputs",
               [](Handle executor) {
                 return get_list<NewHandles, uint32_t, void**>(MXExecutorOutputs, executor);
               }),
        method("executorDescribe",
               [](Handle executor) -> std::string {
                 return get<const char*>(MXExecutorPrint, executor);
               }),
        method("executorSetMonitor",
               [](Handle executor, Handle monitor, bool shows_inputs) {
                 check(MXExecutorSetMonitorCallbackEX(
                     executor, monitor.token ? show_to_monitor : nullptr, monitor, shows_inputs));
               }),
    });

}  // namespace
}  // namespace moxie::jni

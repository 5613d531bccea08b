// Calls of the ABI that take more than a line. C++11: both APIs use it, each with its own classes.
#pragma once

#include <moxie/cpp/handle.h>
#include <nnvm/c_api.h>

#include <algorithm>
#include <mutex>

namespace moxie {
inline namespace v1 {
namespace detail {

using Extents = std::vector<int64_t>;
using Names = std::vector<std::string>;
using RawHandles = std::vector<void*>;

inline OpHandle operator_named(const std::string& name) {
  return ask<OpHandle>(NNGetOpHandle, c_string(name));
}

// Writes to `outputs`, or if there are none gives new arrays.
template <class Array>
std::vector<Array> invoke(const std::string& op, RawHandles inputs, const Options& attributes,
                          RawHandles outputs = {}) {
  auto list = columns_of(attributes);
  int count = static_cast<int>(outputs.size());
  NDArrayHandle* results = outputs.empty() ? nullptr : outputs.data();
  check(MXImperativeInvoke(operator_named(op), static_cast<int>(inputs.size()), inputs.data(),
                           &count, &results, list.size, list.keys.data(), list.values.data()));
  return adopt<Array>(results, outputs.empty() ? count : 0);
}

// "fullyconnected0", "fullyconnected1" and so on.
inline std::string fresh_name(std::string op) {
  static std::mutex mutex;
  static std::map<std::string, int64_t> counts;
  for (char& letter : op) letter = std::tolower(letter, std::locale::classic());
  const std::lock_guard<std::mutex> lock(mutex);
  return op + std::to_string(counts[op]++);
}

// Without `keys`, the inputs are in the operator's order.
template <class Symbol>
Symbol compose(const std::string& op, const std::string& name, RawHandles inputs,
               const Options& attributes, const Names& keys = {}) {
  Symbol node(ask_with<SymbolHandle>(attributes, MXSymbolCreateAtomicSymbol, operator_named(op)));
  check(MXSymbolCompose(node.handle(), c_string(name.empty() ? fresh_name(op) : name),
                        static_cast<uint32_t>(inputs.size()),
                        keys.empty() ? nullptr : c_strings(keys).data(), inputs.data()));
  return node;
}

template <class Function, class... Arguments>
Names names_from(Function function, Arguments... arguments) {
  uint32_t count = 0;
  const auto names = ask<const char**>(function, arguments..., &count);
  return {names, names + count};
}

inline uint32_t output_index(const Names& outputs, const std::string& name) {
  const auto found = std::find(outputs.begin(), outputs.end(), name);
  if (found == outputs.end()) fail("expected one of the outputs ", outputs, ", found '", name, "'");
  return static_cast<uint32_t>(found - outputs.begin());
}

inline std::string symbol_name(SymbolHandle symbol) {
  const char* name = nullptr;
  return ask<int>(MXSymbolGetName, symbol, &name) != 0 ? name : "";
}

// Named shapes, packed as inference and predictors take them.
template <class Extent>
struct PackedShapes {
  template <class Shapes>
  explicit PackedShapes(const Shapes& shapes) : size(static_cast<uint32_t>(shapes.size())) {
    for (const auto& shape : shapes) {
      keys.push_back(c_string(shape.first));
      for (const int64_t extent : shape.second) {
        extents.push_back(static_cast<Extent>(extent));
        if (extents.back() != extent) fail(shape.first, ": the extent ", extent, " is impossible");
      }
      offsets.push_back(static_cast<Extent>(extents.size()));
    }
  }

  uint32_t size;
  std::vector<const char*> keys;
  std::vector<Extent> offsets{0};
  std::vector<Extent> extents;
};

template <class Extent>
struct Inferred {
  std::vector<std::vector<Extent>> arguments, outputs, auxiliary;
  bool is_complete;
};

template <class Extent, class Shapes>
Inferred<Extent> infer_shapes(SymbolHandle symbol, const Shapes& known) {
  struct List {
    std::vector<std::vector<Extent>> shapes() const {
      std::vector<std::vector<Extent>> all;
      for (size_t i = 0; i < size; ++i) {
        all.emplace_back(extents[i], extents[i] + std::max(ranks[i], 0));
      }
      return all;
    }
    size_t size;
    const int* ranks;
    const int64_t** extents;
  } in{}, out{}, aux{};
  PackedShapes<int64_t> given(known);
  const int complete =
      ask<int>(MXSymbolInferShapeEx64, symbol, given.size, given.keys.data(), given.offsets.data(),
               given.extents.data(), &in.size, &in.ranks, &in.extents, &out.size, &out.ranks,
               &out.extents, &aux.size, &aux.ranks, &aux.extents);
  return {in.shapes(), out.shapes(), aux.shapes(), complete != 0};
}

template <class Extent, class Shapes>
Inferred<Extent> infer_all_shapes(SymbolHandle symbol, const Shapes& known) {
  Inferred<Extent> inferred = infer_shapes<Extent>(symbol, known);
  if (inferred.is_complete) return inferred;
  Names given;
  for (const auto& shape : known) given.push_back(shape.first);
  fail("expected enough shapes to infer those of ", names_from(MXSymbolListArguments, symbol),
       ", found only those of ", given);
}

inline Extents shape_of(NDArrayHandle array) {
  int rank = 0;
  const auto extents = ask<const int64_t*>(MXNDArrayGetShapeEx64, array, &rank);
  return {extents, extents + std::max(rank, 0)};
}

// The contents of a .params file. There are no names if it holds a plain list.
template <class Array>
struct Loaded {
  template <class Function, class... Source>
  explicit Loaded(Function load, Source... source) {
    uint32_t count = 0;
    NDArrayHandle* handles = nullptr;
    names = names_from(load, source..., &count, &handles);
    arrays = adopt<Array>(handles, count);
  }

  std::map<std::string, Array> named(const std::string& source) const {
    if (names.size() != arrays.size()) fail(source, ": expected arrays with names, found a list");
    return by_name(names, arrays);
  }

  Names names;
  std::vector<Array> arrays;
};

template <class Array>
void save_named(const std::string& path, const std::map<std::string, Array>& arrays) {
  auto list = named_handles(arrays);
  check(MXNDArraySave(c_string(path), list.size, list.values.data(), list.keys.data()));
}

inline DataIterCreator iterator_named(const std::string& kind) {
  uint32_t count = 0;
  const auto creators = ask<DataIterCreator*>(MXListDataIters, &count);
  Names known;
  for (uint32_t i = 0; i < count; ++i) {
    const char *name = nullptr, *doc = nullptr;
    const char** ignored = nullptr;
    uint32_t size = 0;
    check(MXDataIterGetIterInfo(creators[i], &name, &doc, &size, &ignored, &ignored, &ignored));
    if (name == kind) return creators[i];
    known.emplace_back(name);
  }
  fail("expected one of the iterators ", known, ", found '", kind, "'");
}

}  // namespace detail
}  // namespace v1
}  // namespace moxie

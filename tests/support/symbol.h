// Wrappers for symbols and executors.
#pragma once

#include "support/abi.h"

namespace test {

using NamedShapes = std::map<std::string, Shape>;
using NamedDTypes = std::map<std::string, int>;

// Named shapes as the ABI takes them. The keys point into the argument.
template <class Extent, class Offset = uint32_t>
struct PackedShapes {
  explicit PackedShapes(const NamedShapes& shapes) : count(shapes.size()) {
    for (const auto& [name, shape] : shapes) {
      keys.push_back(name.c_str());
      extents.insert(extents.end(), shape.begin(), shape.end());
      offsets.push_back(extents.size());
    }
  }
  uint32_t count;
  std::vector<const char*> keys;
  std::vector<Extent> extents;
  std::vector<Offset> offsets{0};
};

struct PackedDTypes {
  explicit PackedDTypes(const NamedDTypes& dtypes) : count(dtypes.size()) {
    for (const auto& [name, dtype] : dtypes) {
      keys.push_back(name.c_str());
      codes.push_back(dtype);
    }
  }
  uint32_t count;
  std::vector<const char*> keys;
  std::vector<int> codes;
};

template <class Fact>
struct Inferred {
  std::vector<Fact> arguments;
  std::vector<Fact> outputs;
  std::vector<Fact> auxiliary_states;
  bool complete = false;
};

class Symbol : public Handle<MXSymbolFree> {
 public:
  using Handle::Handle;

  static Symbol variable(const std::string& name) {
    return make<Symbol>(MXSymbolCreateVariable, name.c_str());
  }
  static Symbol atomic(const std::string& op, const Attributes& attributes = {}) {
    KeyValues text(attributes);
    return make<Symbol>(MXSymbolCreateAtomicSymbol, operator_named(op), text.count,
                        text.keys.data(), text.values.data());
  }
  // Inputs that are left out become the variables NAME_INPUT.
  static Symbol apply(const std::string& op, const std::string& name,
                      const std::vector<Symbol>& inputs, const Attributes& attributes = {}) {
    const Symbol symbol = atomic(op, attributes);
    ok(MXSymbolCompose(symbol.get(), name.c_str(), inputs.size(), nullptr,
                       handles_of(inputs).data()));
    return symbol;
  }
  static Symbol group(const std::vector<Symbol>& members) {
    return make<Symbol>(MXSymbolCreateGroup, uint32_t(members.size()), handles_of(members).data());
  }
  static Symbol from_json(const std::string& json) {
    return make<Symbol>(MXSymbolCreateFromJSON, json.c_str());
  }
  static Symbol load(const std::string& path) {
    return make<Symbol>(MXSymbolCreateFromFile, path.c_str());
  }

  std::string json() const {
    const char* text = nullptr;
    ok(MXSymbolSaveToJSON(get(), &text));
    return text;
  }
  Names arguments() const { return list(MXSymbolListArguments); }
  Names auxiliary_states() const { return list(MXSymbolListAuxiliaryStates); }
  Names outputs() const { return list(MXSymbolListOutputs); }
  Symbol output(uint32_t index) const { return make<Symbol>(MXSymbolGetOutput, get(), index); }
  Symbol internals() const { return make<Symbol>(MXSymbolGetInternals, get()); }

  void set(const std::string& key, const std::string& value) const {
    ok(MXSymbolSetAttr(get(), key.c_str(), value.c_str()));
  }
  // With MXSymbolListAttr, those of every node.
  Attributes attributes(decltype(MXSymbolListAttr) function = MXSymbolListAttrShallow) const {
    const Names texts = list(function, 2);
    Attributes attributes;
    for (size_t i = 0; i < texts.size(); i += 2) attributes[texts[i]] = texts[i + 1];
    return attributes;
  }

  // An unknown rank comes back as an empty shape.
  Inferred<Shape> infer_shapes(const NamedShapes& known, bool partial = false) const {
    PackedShapes<int64_t, int64_t> given(known);
    size_t counts[3];
    const int* ranks[3];
    const int64_t** extents[3];
    int complete = 0;
    ok((partial ? MXSymbolInferShapePartialEx64 : MXSymbolInferShapeEx64)(
        get(), given.count, given.keys.data(), given.offsets.data(), given.extents.data(), counts,
        ranks, extents, counts + 1, ranks + 1, extents + 1, counts + 2, ranks + 2, extents + 2,
        &complete));
    std::vector<Shape> lists[3];
    for (int k = 0; k < 3; ++k) {
      for (size_t i = 0; i < counts[k]; ++i) {
        lists[k].emplace_back(extents[k][i], extents[k][i] + std::max(ranks[k][i], 0));
      }
    }
    return {lists[0], lists[1], lists[2], complete != 0};
  }

  Inferred<int> infer_types(const NamedDTypes& known, bool partial = false) const {
    PackedDTypes given(known);
    uint32_t counts[3];
    const int* codes[3];
    int complete = 0;
    ok((partial ? MXSymbolInferTypePartial : MXSymbolInferType)(
        get(), given.count, given.keys.data(), given.codes.data(), counts, codes, counts + 1,
        codes + 1, counts + 2, codes + 2, &complete));
    const auto part = [&](int k) { return std::vector<int>(codes[k], codes[k] + counts[k]); };
    return {part(0), part(1), part(2), complete != 0};
  }

 private:
  Names list(decltype(MXSymbolListArguments) function, size_t texts_per_item = 1) const {
    uint32_t count = 0;
    const char** texts = nullptr;
    ok(function(get(), &count, &texts));
    return {texts, texts + count * texts_per_item};
  }
};

enum Request : uint32_t { kNoGradient = 0, kWriteGradient = 1, kAddGradient = 3 };

// The arrays are in the symbol's order. A gradient that is not computed has a null handle.
struct Executor : Handle<MXExecutorFree> {
  using Handle::Handle;

  Arrays arguments;
  Arrays gradients;
  Arrays auxiliary_states;

  // `gradients` is empty, or has an entry for each argument.
  static Executor bind(const Symbol& symbol, const Arrays& arguments, Arrays gradients = {},
                       Request request = kWriteGradient, const Arrays& auxiliary_states = {}) {
    gradients.resize(arguments.size());
    std::vector<uint32_t> requests(arguments.size(), request);
    auto executor =
        make<Executor>(MXExecutorBind, symbol.get(), device_kind, 0, uint32_t(arguments.size()),
                       handles_of(arguments).data(), handles_of(gradients).data(), requests.data(),
                       uint32_t(auxiliary_states.size()), handles_of(auxiliary_states).data());
    executor.arguments = arguments;
    executor.gradients = gradients;
    executor.auxiliary_states = auxiliary_states;
    return executor;
  }

  // Calls bind(argument count, arguments, gradients, state count, states, executor), all pointers
  // to results, and takes over the handles.
  template <class Bind>
  static Executor receive(const Bind& bind) {
    uint32_t counts[2];
    void** lists[3];
    auto executor = make<Executor>(bind, counts, lists, lists + 1, counts + 1, lists + 2);
    executor.arguments = adopt<Array>(lists[0], counts[0]);
    executor.gradients = adopt<Array>(lists[1], counts[0]);
    executor.auxiliary_states = adopt<Array>(lists[2], counts[1]);
    return executor;
  }

  static Executor simple_bind(const Symbol& symbol, const NamedShapes& shapes,
                              const char* request = "null", const NamedDTypes& dtypes = {}) {
    PackedShapes<int64_t> given(shapes);
    PackedDTypes types(dtypes);
    int no_buffer = -1;
    return receive(
        [&](auto count, auto arguments, auto gradients, auto state_count, auto states, auto out) {
          return MXExecutorSimpleBindEx64(
              symbol.get(), device_kind, 0, 0, nullptr, nullptr, nullptr, 0, nullptr, &request,
              given.count, given.keys.data(), given.extents.data(), given.offsets.data(),
              types.count, types.keys.data(), types.codes.data(), 0, nullptr, nullptr, 0, nullptr,
              &no_buffer, nullptr, nullptr, nullptr, nullptr, count, arguments, gradients,
              state_count, states, nullptr, out);
        });
  }

  Arrays outputs() const {
    uint32_t count = 0;
    void** handles = nullptr;
    ok(MXExecutorOutputs(get(), &count, &handles));
    return adopt<Array>(handles, count);
  }
  Arrays forward(bool is_training = false) const {
    ok(MXExecutorForward(get(), is_training));
    return outputs();
  }
  void backward(const Arrays& head_gradients = {}) const {
    ok(MXExecutorBackward(get(), head_gradients.size(), handles_of(head_gradients).data()));
  }
};

}  // namespace test

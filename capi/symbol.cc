// Building, saving and looking into symbols.

#include <fmt/ranges.h>

#include "base/text.h"
#include "formats/amp_casts.h"
#include "formats/symbol_json.h"
#include "graph/graph.h"
#include "graph/subgraph.h"
#include "mxnet/c_api.h"
#include "nnvm/c_api.h"
#include "objects.h"
#include "operator.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

std::vector<Symbol> symbols_of(const SymbolHandle* handles, uint32_t count, std::string_view name) {
  std::vector<Symbol> symbols;
  for (SymbolHandle handle : list_of(handles, count, name)) {
    symbols.push_back(object_of<SymbolObject>(handle)->symbol);
  }
  return symbols;
}

// The key under which a node keeps what a user set.
std::string key_to_store(std::string_view key) {
  const std::string_view hidden = hidden_suffix(key);
  MOXIE_REQUIRE(hidden.empty() || hidden == key,
                "attribute {}: set '{}' on a variable, and pass that variable as the input",
                quoted(key), hidden);
  return stored_key(key);
}

void create_atomic(const void* creator, const AttributeMap& given, SymbolHandle* out) {
  AttributeMap attributes;
  for (const auto& [key, value] : given) attributes[key_to_store(key)] = value;
  return_symbol(out, Symbol::atomic(operator_of(creator), std::move(attributes)));
}

void compose(SymbolHandle handle, const char* name, uint32_t count, const char** keys,
             SymbolHandle* arguments) {
  with_symbol(handle, [&](Symbol& symbol) {
    symbol.compose(name ? name : "", symbols_of(arguments, count, "args"),
                   strings_of(keys, keys ? count : 0, "keys"));
  });
}

template <class Kind>
void return_names(std::vector<std::string> names, uint32_t* out_size, const char*** out) {
  required(out_size, "out_size") = names.size();
  required(out, "out_str_array") = keep_strings<Kind>(std::move(names));
}

template <const std::vector<const Node*>& (Graph::*kList)() const>
void list_variables(SymbolHandle handle, uint32_t* out_size, const char*** out) {
  struct ThisList;
  with_symbol(handle, [&](const Symbol& symbol) {
    return_names<ThisList>(names_of((Graph(symbol).*kList)()), out_size, out);
  });
}

std::optional<std::string> attribute_of(const Symbol& symbol, std::string_view key) {
  const Node* const node = symbol.head();
  if (!node) return std::nullopt;
  if (key == "name") return node->name;
  if (key == "op_name") return node->op ? node->op->name() : "null";
  if (key == "_value_index") {
    std::vector<uint32_t> indices;
    for (const Entry& output : symbol.outputs()) indices.push_back(output.index);
    return fmt::to_string(fmt::join(indices, ", "));
  }
  for (const std::string& spelling : {std::string(key), stored_key(key)}) {
    const auto found = node->attributes.find(spelling);
    if (found != node->attributes.end()) return found->second;
  }
  return std::nullopt;
}

template <class Kind>
void return_attribute(SymbolHandle handle, std::string_view key, const char** out, int* success) {
  with_symbol(handle, [&](const Symbol& symbol) {
    const std::optional<std::string> value = attribute_of(symbol, key);
    required(out, "out") = value ? keep_text<Kind>(*value) : nullptr;
    required(success, "success") = value.has_value();
  });
}

// Hidden keys are listed in both spellings.
void append_attributes(const Node& node, const std::string& prefix,
                       std::vector<std::string>& pairs) {
  for (const auto& [key, value] : node.attributes) {
    pairs.insert(pairs.end(), {prefix + key, value});
    if (!is_annotation(key)) continue;
    const std::string bare = key.substr(2, key.size() - 4);
    if (stored_key(bare) == key) pairs.insert(pairs.end(), {prefix + bare, value});
  }
}

void return_pairs(std::vector<std::string> pairs, uint32_t* out_size, const char*** out) {
  required(out_size, "out_size") = pairs.size() / 2;
  required(out, "out") = keep_strings<AttributeMap>(std::move(pairs));
}

std::string listing_of(const Symbol& symbol) {
  const Graph graph(symbol);
  std::string text;
  for (const NodePtr& node : graph.nodes()) {
    text += node->describe() + "\n";
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      text += fmt::format("  {} <- {}\n", node->operation->signature().inputs[i].name,
                          output_name(node->inputs[i]));
    }
    for (const auto& [key, value] : node->attributes) text += fmt::format("  {}={}\n", key, value);
  }
  return text + fmt::format("outputs: {}\n", fmt::join(symbol.output_names(), ", "));
}

std::vector<Entry> variables_of(const Symbol& symbol) {
  const Graph graph(symbol);
  std::vector<Entry> variables;
  for (const NodePtr& node : graph.nodes()) {
    if (node->is_variable()) variables.push_back({node});
  }
  return variables;
}

void return_entries(SymbolHandle handle, SymbolHandle** inputs, int* input_size,
                    std::vector<Entry> (*find)(const Symbol&)) {
  SymbolHandle*& result = required(inputs, "inputs");
  int& count = required(input_size, "input_size");
  with_symbol(handle, [&](const Symbol& whole) {
    std::vector<SymbolHandle> handles;
    for (const Entry& entry : find(whole)) return_symbol(&handles.emplace_back(), Symbol({entry}));
    count = static_cast<int>(handles.size());
    result = keep<struct InputSymbols>(std::move(handles)).data();
  });
}

}  // namespace

int MXSymbolCreateVariable(const char* name, SymbolHandle* out) {
  return guard([&] { return_symbol(out, Symbol::variable(std::string(text_of(name, "name")))); });
}

int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out) {
  return guard([&] {
    const SymbolLock lock;
    return_symbol(out, Symbol::group(symbols_of(symbols, num_symbols, "symbols")));
  });
}

int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param, const char** keys,
                               const char** vals, SymbolHandle* out) {
  return guard([&] { create_atomic(creator, attributes_of(num_param, keys, vals), out); });
}

int NNSymbolCreateAtomicSymbol(OpHandle op, nn_uint num_param, const char** keys, const char** vals,
                               SymbolHandle* out) {
  return guard([&] { create_atomic(op, attributes_of(num_param, keys, vals), out); });
}

int MXSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args, const char** keys,
                    SymbolHandle* args) {
  return guard([&] { compose(sym, name, num_args, keys, args); });
}

int NNSymbolCompose(SymbolHandle sym, const char* name, nn_uint num_args, const char** keys,
                    SymbolHandle* args) {
  return guard([&] { compose(sym, name, num_args, keys, args); });
}

int MXSymbolCopy(SymbolHandle symbol, SymbolHandle* out) {
  return guard([&] { return_symbol(out, snapshot_of(symbol)); });
}

int MXShallowCopySymbol(SymbolHandle src, SymbolHandle* out) {
  return guard(
      [&] { with_symbol(src, [&](const Symbol& symbol) { return_symbol(out, symbol); }); });
}

int MXSymbolFree(SymbolHandle symbol) {
  return guard([&] { free_handle<SymbolObject>(symbol); });
}

int NNSymbolFree(SymbolHandle symbol) {
  return guard([&] { free_handle<SymbolObject>(symbol); });
}

int MXSymbolCreateFromFile(const char* fname, SymbolHandle* out) {
  return guard([&] { return_symbol(out, load_symbol(std::string(text_of(fname, "fname")))); });
}

int MXSymbolCreateFromJSON(const char* json, SymbolHandle* out) {
  return guard([&] { return_symbol(out, parse_symbol(text_of(json, "json"), "the symbol JSON")); });
}

int MXSymbolSaveToFile(SymbolHandle symbol, const char* fname) {
  return guard([&] { save_symbol(std::string(text_of(fname, "fname")), snapshot_of(symbol)); });
}

int MXSymbolSaveToJSON(SymbolHandle symbol, const char** out_json) {
  return guard([&] {
    required(out_json, "out_json") = keep_text<struct Json>(to_json(snapshot_of(symbol)));
  });
}

int MXSymbolPrint(SymbolHandle symbol, const char** out_str) {
  return guard([&] {
    required(out_str, "out_str") = keep_text<struct Listing>(listing_of(snapshot_of(symbol)));
  });
}

int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle) {
  return guard([&] { return_symbol(ret_sym_handle, without_amp_casts(snapshot_of(sym_handle))); });
}

int MXSymbolGetName(SymbolHandle symbol, const char** out, int* success) {
  return guard([&] { return_attribute<struct Name>(symbol, "name", out, success); });
}

int MXSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success) {
  return guard([&] { return_attribute<Attribute>(symbol, text_of(key, "key"), out, success); });
}

int MXSymbolSetAttr(SymbolHandle symbol, const char* key, const char* value) {
  return guard([&] {
    with_symbol(symbol, [&](Symbol& target) {
      target.set_attribute(key_to_store(text_of(key, "key")), std::string(text_of(value, "value")));
    });
  });
}

int MXSymbolListAttr(SymbolHandle symbol, uint32_t* out_size, const char*** out) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) {
      const Graph graph(whole);
      std::vector<std::string> pairs;
      for (const NodePtr& node : graph.nodes()) append_attributes(*node, node->name + "$", pairs);
      return_pairs(std::move(pairs), out_size, out);
    });
  });
}

int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t* out_size, const char*** out) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) {
      std::vector<std::string> pairs;
      if (!whole.outputs().empty()) append_attributes(*whole.outputs()[0].node, "", pairs);
      return_pairs(std::move(pairs), out_size, out);
    });
  });
}

int MXSymbolListArguments(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return guard([&] { list_variables<&Graph::arguments>(symbol, out_size, out_str_array); });
}

int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t* out_size,
                                const char*** out_str_array) {
  return guard([&] { list_variables<&Graph::auxiliary_states>(symbol, out_size, out_str_array); });
}

int NNSymbolListInputNames(SymbolHandle symbol, int option, nn_uint* out_size,
                           const char*** out_str_array) {
  return guard([&] {
    constexpr std::array kLists = {list_variables<&Graph::variables>,
                                   list_variables<&Graph::arguments>,
                                   list_variables<&Graph::auxiliary_states>};
    if (option < 0 || option > 2) refuse("expected option 0, 1 or 2, found {}", option);
    kLists[option](symbol, out_size, out_str_array);
  });
}

int MXSymbolListOutputs(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) {
      return_names<struct Outputs>(whole.output_names(), out_size, out_str_array);
    });
  });
}

int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) {
      required(output_count, "output_count") = whole.outputs().size();
    });
  });
}

int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) { return_symbol(out, whole.output(index)); });
  });
}

int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) { return_symbol(out, whole.internals()); });
  });
}

int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out) {
  return guard([&] {
    with_symbol(symbol, [&](const Symbol& whole) { return_symbol(out, whole.children()); });
  });
}

int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle** inputs, int* input_size) {
  return guard([&] { return_entries(sym, inputs, input_size, variables_of); });
}

int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle** inputs, int* input_size) {
  return guard([&] { return_entries(sym, inputs, input_size, cut_subgraph); });
}

int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle) {
  return guard([&] {
    with_symbol(sym_handle, [&](const Symbol& whole) {
      const Node* const head = whole.head();
      if (!head || head->is_variable()) {
        refuse("expected the outputs of one operator, found {}",
               head ? head->describe() : "a group");
      }
      const auto node = std::make_shared<Node>(*head);
      node->name.clear();
      node->inputs.clear();
      node->control_dependencies.clear();
      return_symbol(ret_sym_handle, Symbol({{node}}).internals());
    });
  });
}

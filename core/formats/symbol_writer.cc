// The layout is MXNet's to the byte, so that a file's checksum does not depend on who saved it.
#include <utility>

#include "base/file.h"
#include "base/settings.h"
#include "formats/symbol_json.h"
#include "formats/symbol_upgrade.h"
#include "graph/graph.h"

namespace moxie {
namespace {

constexpr size_t kMostItemsOnOneLine = 10;

// MXNet reads no other escapes.
std::string json_string(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t";
  constexpr std::string_view kEscapes = "\"\\nrt";
  std::string result = "\"";
  for (const char c : text) {
    const size_t special = kSpecial.find(c);
    if (special != std::string_view::npos) result += '\\';
    result += special == std::string_view::npos ? c : kEscapes[special];
  }
  return result + '"';
}

class GraphWriter {
 public:
  std::string write(const Symbol& symbol) && {
    open('{', true);
    write_members(Graph(symbol));
    key("attrs");
    open('{', numpy_shapes());
    if (numpy_shapes()) write_number("is_np_shape", static_cast<int>(numpy_shape_mode()));
    write_number("mxnet_version", kSymbolVersion);
    close('}');
    close('}');
    return std::move(text_);
  }

 private:
  struct Scope {
    bool has_lines;
    bool is_empty = true;
  };

  void open(char bracket, bool has_lines) {
    text_ += bracket;
    scopes_.push_back({has_lines});
  }

  void close(char bracket) {
    const Scope scope = scopes_.back();
    scopes_.pop_back();
    if (scope.has_lines && !scope.is_empty) new_line();
    text_ += bracket;
  }

  void new_line() {
    text_ += '\n';
    text_.append(2 * scopes_.size(), ' ');
  }

  void start_item() {
    if (!std::exchange(scopes_.back().is_empty, false)) text_ += ", ";
    if (scopes_.back().has_lines) new_line();
  }

  void key(std::string_view name) {
    start_item();
    text_ += json_string(name) + ": ";
  }

  void write_text(std::string_view name, std::string_view value) {
    key(name);
    text_ += json_string(value);
  }

  void write_number(std::string_view name, int value) {
    key(name);
    text_ += fmt::format("[\"int\", {}]", value);
  }

  template <class Item, class WriteItem>
  void write_list(std::string_view name, const std::vector<Item>& items, size_t most_on_one_line,
                  const WriteItem& write_item) {
    key(name);
    open('[', items.size() > most_on_one_line);
    for (const Item& item : items) {
      start_item();
      write_item(item);
    }
    close(']');
  }

  template <class Pointer>
  void write_node_ids(std::string_view name, const std::vector<Pointer>& nodes,
                      const Graph& graph) {
    write_list(name, nodes, kMostItemsOnOneLine,
               [&](const Pointer& node) { text_ += std::to_string(graph.node_id(*node)); });
  }

  void write_entries(std::string_view name, const std::vector<Entry>& entries, const Graph& graph) {
    write_list(name, entries, kMostItemsOnOneLine, [&](const Entry& entry) {
      text_ += fmt::format("[{}, {}, {}]", graph.node_id(*entry.node), entry.index, entry.version);
    });
  }

  void write_node(const Node& node, const Graph& graph) {
    open('{', true);
    write_text("op", node.is_variable() ? "null" : node.op->name());
    write_text("name", node.name);
    if (!node.attributes.empty()) {
      key("attrs");
      open('{', node.attributes.size() > 1);
      for (const auto& [name, value] : node.attributes) write_text(name, value);
      close('}');
    }
    write_entries("inputs", node.inputs, graph);
    if (!node.control_dependencies.empty()) {
      write_node_ids("control_deps", node.control_dependencies, graph);
    }
    if (!node.subgraphs.empty()) {
      write_list("subgraphs", node.subgraphs, 0, [&](const Symbol& subgraph) {
        open('{', true);
        write_members(Graph(subgraph));
        close('}');
      });
    }
    close('}');
  }

  void write_members(const Graph& graph) {
    write_list("nodes", graph.nodes(), 0, [&](const NodePtr& node) { write_node(*node, graph); });
    write_node_ids("arg_nodes", graph.variables(), graph);
    std::vector<size_t> first_entries;
    for (const NodePtr& node : graph.nodes()) first_entries.push_back(graph.entry_id(*node));
    first_entries.push_back(graph.entry_count());
    write_list("node_row_ptr", first_entries, kMostItemsOnOneLine,
               [&](size_t entry) { text_ += std::to_string(entry); });
    write_entries("heads", graph.symbol().outputs(), graph);
  }

  std::string text_;
  std::vector<Scope> scopes_;
};

}  // namespace

std::string to_json(const Symbol& symbol) { return GraphWriter().write(symbol); }

void save_symbol(const std::string& path, const Symbol& symbol) {
  in_file(path, [&] {
    AtomicFile file(path);
    file.write(to_json(symbol));
    file.commit();
  });
}

}  // namespace moxie

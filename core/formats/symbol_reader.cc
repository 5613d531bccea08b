#include "base/json.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/settings.h"
#include "base/text.h"
#include "formats/file_kind.h"
#include "formats/symbol_json.h"
#include "formats/symbol_upgrade.h"

namespace moxie {
namespace {

using Json = nlohmann::json;

void require_json(std::string_view start) {
  refuse_other_kinds(start, FileKind::kJson, "a symbol in JSON");
}

// MXNet copies the bytes of a name into the file as they are, even control characters and text
// that is not UTF-8, which a JSON parser refuses. So inside strings each such byte goes through the
// parser as a NUL, which no name can hold, and two hex digits.
constexpr std::string_view kNulEscape = "\\u0000";

std::string hide_raw_bytes(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  bool in_string = false;
  bool is_escaped = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // The parser would take a NUL byte for the end of the text.
    MOXIE_REQUIRE(byte != 0 && (byte != '\\' || is_escaped || text.substr(i, 6) != kNulEscape),
                  "expected a symbol in JSON, found a NUL at byte offset {}", i);
    if (in_string && (byte >= 0x80 || (byte < ' ' && byte != '\n'))) {
      result += fmt::format("{}{:02x}", kNulEscape, byte);
    } else {
      result += text[i];
    }
    if (byte == '"' && !is_escaped) in_string = !in_string;
    is_escaped = in_string && byte == '\\' && !is_escaped;
  }
  return result;
}

std::string restore_raw_bytes(const std::string& text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\0') {
      result += text[i];
      continue;
    }
    result += static_cast<char>(std::stoi(text.substr(i + 1, 2), nullptr, 16));
    i += 2;
  }
  return result;
}

Json parse_json(std::string_view text) {
  MOXIE_REQUIRE(!trim(text).empty(), "expected a symbol in JSON, found nothing");
  const std::string prepared = hide_raw_bytes(text);
  try {
    return Json::parse(prepared);
  } catch (const Json::out_of_range&) {
    fail("invalid JSON: a number is too large");
  } catch (const Json::parse_error& error) {
    MOXIE_REQUIRE(error.byte <= prepared.size(),
                  "the JSON is truncated: it ends unfinished at byte offset {}", text.size());
    // Without the library's code in front, or the raw text that it appends.
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    fail("invalid JSON: {}", message.substr(0, message.find("; last read")));
  }
}

// For "expected ..., found ...".
std::string describe(const Json& value) {
  return value.is_number() ? value.dump() : fmt::format("a JSON {}", value.type_name());
}

const Json& member(const Json& object, const char* key) {
  MOXIE_REQUIRE(object.is_object(), "expected an object with the key '{}', found {}", key,
                describe(object));
  const auto found = object.find(key);
  MOXIE_REQUIRE(found != object.end(), "the key '{}' is missing", key);
  return *found;
}

const Json::array_t& list_in(const Json& object, const char* key) {
  const Json& value = member(object, key);
  MOXIE_REQUIRE(value.is_array(), "expected a list for '{}', found {}", key, describe(value));
  return value.get_ref<const Json::array_t&>();
}

std::string text_of(const Json& value, std::string_view key) {
  MOXIE_REQUIRE(value.is_string(), "expected a string for {}, found {}", moxie::quoted(key),
                describe(value));
  return restore_raw_bytes(value.get_ref<const std::string&>());
}

uint32_t index_below(uint64_t limit, const Json& value, std::string_view what) {
  MOXIE_REQUIRE(value.is_number_unsigned() && value.get<uint64_t>() < limit,
                "expected {} below {}, found {}", what, limit, describe(value));
  return value.get<uint32_t>();
}

int64_t version_of(const Json& graph) {
  const auto attributes = graph.find("attrs");
  if (attributes == graph.end() || !attributes->contains("mxnet_version")) {
    return kUnstatedSymbolVersion;
  }
  const Json::array_t& version = list_in(*attributes, "mxnet_version");
  MOXIE_REQUIRE(version.size() == 2, "expected [\"int\", VERSION] for 'mxnet_version'");
  return index_below(UINT32_MAX, version[1], "an 'mxnet_version'");
}

bool has_numpy_shapes(const Json& graph) {
  const auto attributes = graph.find("attrs");
  return attributes != graph.end() && attributes->contains("is_np_shape") &&
         attributes->at("is_np_shape") != Json::array({"int", 0});
}

AttributeMap attributes_of(const Json& node) {
  AttributeMap attributes;
  // From the oldest spelling to the newest, which wins.
  for (const char* spelling : {"param", "attr", "attrs"}) {
    const auto found = node.find(spelling);
    if (found == node.end()) continue;
    MOXIE_REQUIRE(found->is_object(), "expected an object for '{}', found {}", spelling,
                  describe(*found));
    for (const auto& [hidden_key, value] : found->items()) {
      const std::string key = restore_raw_bytes(hidden_key);
      attributes[key] = text_of(value, key);
    }
  }
  return attributes;
}

class GraphReader {
 public:
  // `size` is that of the whole file so far, subgraphs included.
  GraphReader(int64_t version, bool has_numpy_shapes, int64_t& size)
      : version_(version), has_numpy_shapes_(has_numpy_shapes), size_(size) {}

  Symbol read(const Json& graph) {
    for (const Json& json : list_in(graph, "nodes")) {
      const auto node = std::make_shared<Node>();
      const auto where = [&] {
        return fmt::format("node {}{}", nodes_.size(),
                           node->name.empty() ? "" : " " + moxie::quoted(node->name));
      };
      in_context(where, [&] { read_node(json, *node); });
      nodes_.push_back(node);
    }
    for (const Json& index : list_in(graph, "arg_nodes")) {
      const Node& node = *in_context([] { return "'arg_nodes'"; }, [&] { return node_at(index); });
      MOXIE_REQUIRE(node.is_variable(), "expected variables in 'arg_nodes', found {}",
                    node.describe());
    }
    return Symbol(read_entries(graph, "heads"));
  }

 private:
  void read_node(const Json& json, Node& node) const {
    node.name = text_of(member(json, "name"), "name");
    for (const auto& item : json.items()) {
      MOXIE_REQUIRE(std::ranges::find(node_keys_, item.key()) != node_keys_.end(),
                    "unknown key {}{}", moxie::quoted(item.key()), suggest(item.key(), node_keys_));
    }
    const std::string op = text_of(member(json, "op"), "op");
    if (op != "null") node.op = &operator_named(op);
    node.attributes = attributes_of(json);
    node.inputs = read_entries(json, "inputs");
    if (json.contains("control_deps")) {
      for (const Json& index : list_in(json, "control_deps")) {
        node.control_dependencies.push_back(node_at(index));
      }
    }
    if (json.contains("subgraphs")) {
      for (const Json& subgraph : list_in(json, "subgraphs")) {
        node.subgraphs.push_back(in_context(
            [&] { return fmt::format("subgraph {}", node.subgraphs.size()); },
            [&] { return GraphReader(kSymbolVersion, has_numpy_shapes_, size_).read(subgraph); }));
      }
    }
    const size_t stored_inputs = node.inputs.size();
    upgrade_and_configure(node, version_);
    // A few bytes can ask for thousands of outputs or, in an old file, of variables.
    size_ += node.output_count() + node.inputs.size() - stored_inputs;
    require_within(Limit::kGraphNodes, size_);
    if (numpy_shapes() && !has_numpy_shapes_) upgrade_shape_annotation(node);
  }

  // Only nodes that have been read can be named, so there can be no cycle.
  NodePtr node_at(const Json& index) const {
    return nodes_[index_below(nodes_.size(), index, "the index of an earlier node,")];
  }

  Entry read_entry(const Json& json) const {
    MOXIE_REQUIRE(json.is_array() && (json.size() == 2 || json.size() == 3),
                  "expected [node, output] or [node, output, version]");
    Entry entry{node_at(json[0])};
    entry.index = index_below(entry.node->output_count(), json[1], "an output index");
    if (json.size() == 3) entry.version = index_below(UINT32_MAX, json[2], "a version");
    return entry;
  }

  std::vector<Entry> read_entries(const Json& object, const char* key) const {
    std::vector<Entry> entries;
    for (const Json& json : list_in(object, key)) {
      entries.push_back(in_context([&] { return fmt::format("{}[{}]", key, entries.size()); },
                                   [&] { return read_entry(json); }));
    }
    return entries;
  }

  int64_t version_;
  bool has_numpy_shapes_;
  int64_t& size_;
  std::vector<NodePtr> nodes_;
  std::vector<std::string> node_keys_ = {"op",           "name",      "inputs",
                                         "attrs",        "attr",      "param",
                                         "control_deps", "subgraphs", "backward_source_id"};
};

Symbol read_symbol(std::string_view text) {
  require_json(text);
  require_within(Limit::kGraphNodes, require_json_within_limits(text));
  const Json graph = parse_json(text);
  int64_t size = 0;
  return GraphReader(version_of(graph), has_numpy_shapes(graph), size).read(graph);
}

}  // namespace

Symbol parse_symbol(std::string_view text, std::string_view source) {
  return in_context([&] { return source; }, [&] { return read_symbol(text); });
}

Symbol load_symbol(const std::string& path) {
  return in_file(path, [&] {
    InputFile file(path);
    std::string text(kSignatureBytes, '\0');
    text.resize(file.read(text.data(), text.size()));
    require_json(text);
    require_within(Limit::kJsonBytes, file.size());
    require_within(Limit::kFileBytes, file.size());
    const size_t start = text.size();
    text.resize(std::max<size_t>(start, file.size()));
    text.resize(start + file.read(text.data() + start, text.size() - start));
    return read_symbol(text);
  });
}

}  // namespace moxie

#include "extensions/backends.h"

#include <fmt/ranges.h>

#include "base/process.h"
#include "formats/symbol_json.h"
#include "graph/inference.h"
#include "graph/partition.h"

namespace moxie::extensions {
namespace {

constexpr const char* kShapeKey = "__ext_shape__";
constexpr const char* kDtypeKey = "__ext_dtype__";

struct Strategy {
  const char* name = nullptr;
  UserFunction list_supported = nullptr;
  UserFunction create_selector = nullptr;
  UserFunction review = nullptr;
  const char* op = nullptr;
};

// A pass, or else a partitioner.
struct Backend {
  const Library* library;
  UserFunction pass = nullptr;
  std::vector<Strategy> strategies;
};

struct Backends {
  ProcessMutex mutex;
  ByName<Backend> by_name;
};

// Calls a function whose last parameters are the request's arguments and states, and then `tail`.
template <class... Tail>
void with_parameters(const BackendRequest& request, const auto& call, Tail... tail) {
  std::vector<const char*> names[2];
  std::vector<Array> arrays[2];
  for (const int side : {0, 1}) {
    for (const auto& [name, array] : side == 0 ? request.arguments : request.auxiliary_states) {
      names[side].push_back(name.c_str());
      arrays[side].emplace_back(array).escape();
    }
  }
  const Tensors a(arrays[0]);
  const Tensors b(arrays[1]);
  call(names[0].data(), a.count, a.data.data(), a.shapes.data(), a.ranks.data(), a.dtypes.data(),
       a.versions.data(), a.device_kinds.data(), a.device_ids.data(), names[1].data(), b.count,
       b.data.data(), b.shapes.data(), b.ranks.data(), b.dtypes.data(), b.versions.data(),
       b.device_kinds.data(), b.device_ids.data(), tail...);
}

void allocate_parameter(const void* result, const int64_t* extents, int rank, const char* device,
                        int device_id, int dtype, const char* name, int is_argument, void** data) {
  MOXIE_REQUIRE(device == std::string_view("cpu"), ErrorKind::kNotImplemented,
                "extensions are not implemented on GPUs");
  Optimized& optimized = **static_cast<Optimized* const*>(result);
  const Array array =
      Array::zeros({Shape(extents, extents + rank), dtype_from_code(dtype)},
                   Device::from_codes(static_cast<int>(DeviceKind::kCpu), device_id));
  (is_argument ? optimized.new_arguments : optimized.new_auxiliary_states)[name] = array;
  *data = array.escape();
}

Optimized run_pass(const Backend& backend, const std::string& name, const Symbol& symbol,
                   const BackendRequest& request) {
  Optimized optimized;
  Optimized* const result = &optimized;
  const Texts options(request.options);
  const std::string before = to_json(symbol);
  char* after = nullptr;
  const auto call = [&](auto... rest) {
    backend.library->run("the pass", "_passCallGraphPass", backend.pass, before.c_str(), &after,
                         options.keys.data(), options.values.data(), options.count, name.c_str(),
                         rest...);
  };
  with_parameters(request, call, &allocate_parameter, static_cast<const void*>(&result));
  const std::string text = after;
  backend.library->release(after);
  optimized.symbol = parse_symbol(text, "the graph that the pass gave");
  return optimized;
}

// What is known of each entry, in the words of lib_api.h.
class Types {
 public:
  Types(const Graph& graph, const BackendRequest& request) {
    if (!request.infers) return;
    ByName<Shape> shapes = request.shapes;
    ByName<DType> dtypes = request.dtypes;
    for (const auto* arrays : {&request.arguments, &request.auxiliary_states}) {
      for (const auto& [name, array] : *arrays) {
        shapes[name] = array.shape();
        dtypes[name] = array.dtype();
      }
    }
    const auto all_shapes = infer_shapes(graph, facts_by_entry(graph, shapes, Shape::unknown()));
    const auto all_dtypes = infer_types(graph, facts_by_entry(graph, dtypes, DType::kUnknown));
    for (const NodePtr& node : graph.nodes()) {
      std::vector<TensorType>& own = by_node_[node];
      for (size_t i = 0, entry = graph.entry_id(*node); i < node->output_count(); ++i, ++entry) {
        own.push_back({all_shapes[entry], all_dtypes[entry]});
      }
      annotate(*node, own);
    }
  }
  Types(const Types&) = delete;

  // Gives a new node its next output.
  void copy(const Entry& from, const NodePtr& to) {
    const auto found = by_node_.find(from.node);
    if (found != by_node_.end()) by_node_[to].push_back(found->second[from.index]);
  }

  void describe(const Entry& source, Node& variable) const {
    const auto found = by_node_.find(source.node);
    if (found != by_node_.end()) annotate(variable, {found->second[source.index]});
  }

  void remove_annotations() const {
    for (const auto& [node, types] : by_node_) {
      for (const char* key : {kShapeKey, kDtypeKey}) node->attributes.erase(key);
    }
  }

 private:
  static void annotate(Node& node, const std::vector<TensorType>& types) {
    std::vector<std::string> shapes;
    std::vector<int> dtypes;
    for (const auto& [shape, dtype] : types) {
      shapes.push_back(shape.has_rank() ? fmt::format("[{}]", fmt::join(shape, ",")) : "[None]");
      dtypes.push_back(static_cast<int>(dtype));
    }
    node.attributes[kShapeKey] = fmt::format("[{}]", fmt::join(shapes, ","));
    node.attributes[kDtypeKey] = fmt::format("[{}]", fmt::join(dtypes, ","));
  }

  std::map<NodePtr, std::vector<TensorType>> by_node_;
};

class LibraryPartitioner final : public Partitioner {
 public:
  LibraryPartitioner(const Library& library, const Strategy& strategy, const Symbol& symbol,
                     const BackendRequest& request)
      : library_(library),
        strategy_(strategy),
        request_(request),
        options_(request.options),
        graph_(symbol),
        types_(graph_, request) {
    const std::string json = to_json(symbol);
    if (!strategy.list_supported) {
      library.run("createSelector", "_partCallCreateSelector", strategy.create_selector,
                  json.c_str(), &selector_, options_.keys.data(), options_.values.data(),
                  options_.count);
      MOXIE_REQUIRE(selector_, "expected createSelector to give a selector, found null");
      return;
    }
    groups_.resize(graph_.nodes().size(), kUnsupported);
    library.run("supportedOps", "_partCallSupportedOps", strategy.list_supported, json.c_str(),
                static_cast<int>(groups_.size()), groups_.data(), options_.keys.data(),
                options_.values.data(), options_.count);
  }
  LibraryPartitioner(const LibraryPartitioner&) = delete;
  ~LibraryPartitioner() override { types_.remove_annotations(); }

  bool starts(const Node& node) override {
    if (!selector_) return groups_[id_of(node)] != kUnsupported;
    library_.call("_partCallReset", selector_);
    return asks("_partCallSelect", id_of(node));
  }

  bool extends(const Node& member, const Node& neighbour, bool is_input) override {
    if (selector_) {
      return asks(is_input ? "_partCallSelectInput" : "_partCallSelectOutput", id_of(member),
                  id_of(neighbour));
    }
    const int group = groups_[id_of(neighbour)];
    return group == kAnyGroup || group == groups_[id_of(member)];
  }

  std::vector<const Node*> filter(std::vector<const Node*> members) override {
    if (!selector_) return members;
    std::vector<int> ids;
    for (const Node* member : members) ids.push_back(id_of(*member));
    int* kept = nullptr;
    int count = 0;
    library_.call("_partCallFilter", selector_, ids.data(), static_cast<int>(ids.size()), &kept,
                  &count);
    ids.assign(kept, kept + count);
    library_.release(kept);
    members.clear();
    for (const int id : ids) members.push_back(graph_.nodes().at(id).get());
    return members;
  }

  NodePtr replace(const Symbol& part, std::span<const Entry> sources) override {
    const Graph inner(part);
    auto source = sources.begin();
    for (const NodePtr& node : inner.nodes()) {
      if (node->is_variable()) describe_input(node, *source++);
    }
    const int number = part_count_++;
    const std::optional<AttributeMap> attributes = review(part, number);
    if (!attributes) return nullptr;
    const auto node = std::make_shared<Node>();
    node->name = fmt::format("_op{}", number);
    node->op = &operator_named(strategy_.op);
    node->attributes = *attributes;
    node->subgraphs = {part};
    node->configure();
    MOXIE_REQUIRE(node->op->subgraph_count() == 1 &&
                      node->operation->signature().inputs.size() == sources.size(),
                  "expected {} to be a subgraph operator", quoted(strategy_.op));
    for (const Entry& output : part.outputs()) {
      for (const NodePtr& original : graph_.nodes()) {
        if (original->operation == output.node->operation)
          types_.copy({original, output.index}, node);
      }
    }
    return node;
  }

 private:
  static constexpr int kUnsupported = -2;
  static constexpr int kAnyGroup = -1;

  int id_of(const Node& node) const { return static_cast<int>(graph_.node_id(node)); }

  template <class... Ids>
  bool asks(const char* function, Ids... ids) const {
    int answer = 0;
    library_.call(function, selector_, ids..., &answer);
    return answer != 0;
  }

  void describe_input(const NodePtr& variable, const Entry& source) {
    const bool is_variable = source.node->is_variable();
    const bool is_state = std::ranges::count(graph_.auxiliary_states(), source.node.get()) > 0;
    variable->attributes["isArg"] = is_variable ? "True" : "False";
    variable->attributes["isAux"] = is_state ? "True" : "False";
    if (is_variable) variable->attributes["argName"] = source.node->name;
    types_.describe(source, *variable);
  }

  // The attributes of the new node, or nothing if the library declines.
  std::optional<AttributeMap> review(const Symbol& part, int number) const {
    if (!strategy_.review) return AttributeMap();
    const std::string json = to_json(part);
    int accepts = 0;
    char** keys = nullptr;
    char** values = nullptr;
    int count = 0;
    with_parameters(request_, [&](auto... rest) {
      library_.run("reviewSubgraph", "_partCallReviewSubgraph", strategy_.review, json.c_str(),
                   number, &accepts, options_.keys.data(), options_.values.data(), options_.count,
                   &keys, &values, &count, rest...);
    });
    AttributeMap attributes;
    for (int i = 0; i < count; ++i) {
      attributes[keys[i]] = values[i];
      for (char* text : {keys[i], values[i]}) library_.release(text);
    }
    for (char** list : {keys, values}) library_.release(list);
    return accepts ? std::optional(attributes) : std::nullopt;
  }

  const Library& library_;
  const Strategy& strategy_;
  const BackendRequest& request_;
  Texts options_;
  Graph graph_;  // as the library has seen it
  Types types_;
  void* selector_ = nullptr;  // the interface has no way to free it
  std::vector<int> groups_;
  int part_count_ = 0;
};

std::optional<Backend> backend_named(std::string_view name) {
  auto& backends = immortal<Backends>();
  const std::lock_guard lock(backends.mutex);
  if (const auto found = backends.by_name.find(name); found != backends.by_name.end()) {
    return found->second;
  }
  std::vector<std::string> names = {"default", "MKLDNN"};
  if (std::ranges::count(names, name) > 0) return std::nullopt;
  for (const auto& entry : backends.by_name) names.push_back(entry.first);
  fail("expected the back end {}, or one of an extension that has been loaded, found {}",
       fmt::join(names, " or "), quoted(name));
}

}  // namespace

void add_backends_of(const Library& library) {
  ByName<Backend> found;
  const char* name = nullptr;
  for (int i = 0; i < library.call<int>("_partRegSize"); ++i) {
    Backend backend{&library};
    backend.strategies.resize(library.call<int>("_partRegGetCount", i, &name));
    for (int k = 0; Strategy& each : backend.strategies) {
      library.call("_partRegGet", i, k++, &each.name, &each.list_supported, &each.create_selector,
                   &each.review, &each.op);
      MOXIE_REQUIRE(each.list_supported || each.create_selector,
                    "partitioner {}: expected supportedOps or createSelector for the strategy {}",
                    quoted(name), quoted(each.name));
    }
    found[name] = std::move(backend);
  }
  for (int i = 0; i < library.call<int>("_passRegSize"); ++i) {
    Backend backend{&library};
    library.call("_passRegGet", i, &backend.pass, &name);
    MOXIE_REQUIRE(backend.pass, "pass {}: expected a body, found none", quoted(name));
    found[name] = std::move(backend);
  }
  auto& backends = immortal<Backends>();
  const std::lock_guard lock(backends.mutex);
  for (auto& [key, backend] : found) backends.by_name[key] = std::move(backend);
}

Optimized optimize_for(Symbol symbol, std::string_view name, const BackendRequest& request) {
  Graph(symbol).require_composed();
  const std::optional<Backend> backend = backend_named(name);
  if (!backend) return {symbol};
  return in_context(
      [&] { return "back end " + quoted(name); },
      [&]() -> Optimized {
        if (backend->pass) return run_pass(*backend, std::string(name), symbol, request);
        const auto dedup = request.options.find("dedup_subgraph");
        const bool shares = dedup != request.options.end() && parse_boolean(dedup->second);
        for (const Strategy& strategy : backend->strategies) {
          LibraryPartitioner partitioner(*backend->library, strategy, symbol, request);
          partition(symbol, partitioner, shares);
        }
        return {symbol};
      });
}

}  // namespace moxie::extensions

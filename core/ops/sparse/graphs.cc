// Operators on a graph that is a csr matrix, whose entry (u, v) is the number of the edge from u to
// v.
#include <cmath>
#include <map>
#include <numeric>

#include "array/rows.h"
#include "base/random.h"
#include "ops/eager.h"
#include "ops/primitives/elementwise.h"
#include "ops/sparse/sparse_only.h"
#include "ops/tensor/common.h"
#include "ops/tensor/lists.h"

namespace moxie {
namespace {

using enum StorageType;

struct GraphOperation : SparseOnly {
  static void declare_count(Declaration& op, const int& count, int least) {
    op.attribute("num_args", count, "The number of inputs.")
        .required()
        .range(least, Declaration::kMaxPorts / 8.0);
    op.reads_elements();
  }

  void name_ports(Signature& signature, int inputs) const {
    signature.inputs.resize(inputs);
    for (int i = 0; i < inputs; ++i) signature.inputs[i] = {fmt::format("arg{}", i)};
    if (storage().size() > 1) number_outputs(signature, storage().size());
  }
};

SparseParts edges_of(const Array& graph) { return parts_of(stored_as(graph, kCsr)); }

Indices vertices_in(const Array& array, int64_t extent) {
  Indices vertices = whole_numbers_in(array);
  for (const int64_t vertex : vertices) {
    MOXIE_REQUIRE(vertex >= 0 && vertex < extent, "expected vertices from 0 to {}, found {}",
                  extent - 1, vertex);
  }
  return vertices;
}

void require_shape(ShapeFacts& shapes, size_t input, int rank) {
  shapes.set_input(input, Shape::of_rank(rank));
}

// Chosen entries of a graph, row after row.
class Selection {
 public:
  void add(int64_t entry, int64_t column) {
    entries_.push_back(entry);
    columns_.push_back(column);
  }
  void end_row() { starts_.push_back(std::ssize(columns_)); }

  // With the numbers that the edges had, or with new ones from 0 on.
  Array matrix(const TensorType& type, const Array& old_numbers = {}) const {
    Indices starts = starts_;
    starts.resize(type.shape[0] + 1, starts.back());
    Indices numbers(entries_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto pattern = std::make_shared<const Pattern>(columns_, std::move(starts));
    pattern->check(kCsr, type.shape);
    const Array values =
        old_numbers.is_none() ? index_array(numbers) : pick_rows(old_numbers, entries_);
    return sparse_array(kCsr, type.shape, {pattern, as_dtype(values, type.dtype)});
  }

 private:
  Indices starts_{0};
  Indices columns_;
  Indices entries_;
};

// The edges to `vertices` from `rows`, with each end renumbered by its place among those.
Selection edges_among(const Pattern& pattern, const Indices& rows, const Indices& vertices) {
  MOXIE_REQUIRE(std::ranges::adjacent_find(vertices, std::greater_equal()) == vertices.end(),
                "expected ascending vertices");
  Selection selection;
  for (const int64_t row : rows) {
    for (int64_t k = pattern.run_start(row); k < pattern.run_start(row + 1); ++k) {
      const auto found = std::ranges::lower_bound(vertices, pattern.indices[k]);
      if (found == vertices.end() || *found != pattern.indices[k]) continue;
      selection.add(k, found - vertices.begin());
    }
    selection.end_row();
  }
  return selection;
}

struct EdgeId : GraphOperation {
  void declare(Declaration& op) override {
    op.name("_contrib_edge_id");
    op.doc("For each i, the entry (u[i], v[i]) of a csr matrix, or -1 if that is not stored.");
    op.input("data", "A csr matrix.");
    op.input("u", "Rows.");
    op.input("v", "As many columns.");
    op.reads_elements();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    require_shape(shapes, 0, 2);
    require_shape(shapes, 1, 1);
    shapes.set_input(2, shapes.input(1));
    shapes.set_output(0, shapes.input(2));
  }
  void infer_types(TypeFacts& types) const override { types.unify(1); }
  StorageTypes storage() const override { return {kDense}; }

  std::vector<Array> run(const SparseCall& call) const override {
    const auto [pattern, values] = edges_of(call.inputs[0]);
    const Indices rows = vertices_in(call.inputs[1], call.inputs[0].shape()[0]);
    Indices places = vertices_in(call.inputs[2], call.inputs[0].shape()[1]);
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto found = std::ranges::equal_range(pattern->run(rows[i]), places[i]);
      places[i] = found.empty() ? -1 : found.data() - pattern->indices.data();
    }
    const Array operands[] = {pick_rows(values, places), index_array(places)};
    return evaluate_eagerly(Device{}, operands, [](const Values& in) {
      return Values{select(cast(less(in[1], 0), in[0].dtype()), -1, in[0])};
    });
  }
};

struct Adjacency : GraphOperation {
  void declare(Declaration& op) override {
    op.name("_contrib_dgl_adjacency");
    op.doc("A csr matrix of float32 that has a 1 wherever the data stores an entry.");
    op.input("data", "A csr matrix.");
    op.reads_elements();
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    require_shape(shapes, 0, 2);
    shapes.unify();
  }
  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kFloat32); }
  StorageTypes storage() const override { return {kCsr}; }

  std::vector<Array> run(const SparseCall& call) const override {
    const PatternPtr pattern = edges_of(call.inputs[0]).pattern;
    const Array ones = invoke("ones_like", {Array({{pattern->size()}, DType::kFloat32})})[0];
    return {sparse_array(kCsr, call.types[0].shape, {pattern, ones})};
  }
};

// Its outputs are graphs with newly numbered edges and then, if wanted, with the old numbers.
struct Renumbering : GraphOperation {
  int num_args = 0;
  bool return_mapping = false;

  virtual size_t graph_count() const = 0;

  void declare_options(Declaration& op) const {
    declare_count(op, num_args, 2);
    op.attribute("return_mapping", return_mapping, "Also give each graph with the old numbers.")
        .required();
  }

  // The last inputs are the vertices of each graph.
  void configure(Signature& signature) override {
    name_ports(signature, num_args);
    for (size_t i = 0; i < graph_count(); ++i) {
      signature.inputs[num_args - graph_count() + i].name = fmt::format("varray{}", i);
    }
  }

  void infer_types(TypeFacts& types) const override {
    for (size_t i = 0; i < types.output_count(); ++i) types.set_output(i, types.input(0));
  }

  StorageTypes storage() const override {
    return StorageTypes(graph_count() * (return_mapping ? 2 : 1), kCsr);
  }

  void set_size(ShapeFacts& shapes, size_t graph, int64_t size) const {
    for (size_t i = graph; i < shapes.output_count(); i += graph_count()) {
      shapes.set_output(i, {size, size});
    }
  }

  void put(std::vector<Array>& results, const SparseCall& call, size_t graph,
           const Selection& selection, const Array& old_numbers) const {
    results.resize(call.types.size());
    results[graph] = selection.matrix(call.types[graph]);
    if (!return_mapping) return;
    results[graph_count() + graph] = selection.matrix(call.types[graph], old_numbers);
  }
};

struct InducedSubgraph : Renumbering {
  void declare(Declaration& op) override {
    op.name("_contrib_dgl_subgraph");
    op.doc("For each set of vertices, the graph of the edges among them, numbered anew from 0.");
    op.input("graph", "A square csr matrix.");
    op.variadic_input("data", "Vectors of ascending vertices.");
    declare_options(op);
  }

  size_t graph_count() const override { return num_args - 1; }

  void configure(Signature& signature) override {
    Renumbering::configure(signature);
    signature.inputs[0].name = "graph";
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    require_shape(shapes, 0, 2);
    for (size_t i = 0; i < graph_count(); ++i) {
      require_shape(shapes, 1 + i, 1);
      set_size(shapes, i, shapes.input(1 + i)[0]);
    }
  }

  std::vector<Array> run(const SparseCall& call) const override {
    const auto [pattern, values] = edges_of(call.inputs[0]);
    std::vector<Array> results;
    for (size_t i = 0; i < graph_count(); ++i) {
      const Indices vertices = vertices_in(call.inputs[1 + i], pattern->run_count());
      put(results, call, i, edges_among(*pattern, vertices, vertices), values);
    }
    return results;
  }
};

struct Compaction : Renumbering {
  Dims graph_sizes;

  void declare(Declaration& op) override {
    op.name("_contrib_dgl_graph_compact");
    op.doc("Takes the empty rows and columns out of sampled graphs, and numbers their edges anew.");
    op.variadic_input("graph_data", "The graphs that a sampler gave, and then their vertices.");
    declare_options(op);
    op.attribute("graph_sizes", graph_sizes, "The number of vertices of each graph.")
        .required()
        .at_least(0);
  }

  size_t graph_count() const override { return graph_sizes.size(); }

  void configure(Signature& signature) override {
    MOXIE_REQUIRE(num_args == 2 * graph_sizes.size(),
                  "expected a graph and its vertices for each of {} sizes, found {} inputs",
                  graph_sizes.size(), num_args);
    Renumbering::configure(signature);
    for (size_t i = 0; i < graph_count(); ++i) signature.inputs[i].name = fmt::format("graph{}", i);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    for (size_t i = 0; i < graph_count(); ++i) {
      require_shape(shapes, i, 2);
      require_shape(shapes, graph_count() + i, 1);
      set_size(shapes, i, graph_sizes[i]);
    }
  }

  std::vector<Array> run(const SparseCall& call) const override {
    std::vector<Array> results;
    for (size_t i = 0; i < graph_count(); ++i) {
      const auto [pattern, values] = edges_of(call.inputs[i]);
      const Array listed = stored_as(call.inputs[graph_count() + i], kDense);
      MOXIE_REQUIRE(graph_sizes[i] <= pattern->run_count(),
                    "expected a size of at most {}, the graph's rows, found {}",
                    pattern->run_count(), graph_sizes[i]);
      const Indices vertices = vertices_in(listed.slice(0, graph_sizes[i]), INT64_MAX);
      Indices rows(vertices.size());
      std::iota(rows.begin(), rows.end(), 0);
      put(results, call, i, edges_among(*pattern, rows, vertices), values);
    }
    return results;
  }
};

struct NeighbourSampler : GraphOperation {
  int num_args = 0;
  int64_t num_hops = 1;
  int64_t num_neighbor = 2;
  int64_t max_num_vertices = 100;

  explicit NeighbourSampler(bool is_weighted) : is_weighted_(is_weighted) {}

  void declare(Declaration& op) override {
    op.name(fmt::format("_contrib_dgl_csr_neighbor_{}uniform_sample", is_weighted_ ? "non_" : ""));
    op.doc(fmt::format(
        "Walks outward from each set of seeds along randomly chosen edges. It gives, for all sets "
        "in turn: the vertices that were reached, ascending, with their count in the last place; a "
        "csr matrix with a row of edges for each of them; {}and the hops to each.",
        is_weighted_ ? "their probabilities; " : ""));
    op.input("csr_matrix", "A square csr matrix.");
    if (is_weighted_) op.input("probability", "The weight of each vertex.");
    op.variadic_input("seed_arrays", "Vectors of vertices.");
    declare_count(op, num_args, first_seeds() + 1);
    op.attribute("num_hops", num_hops, "How far to walk.").at_least(0);
    op.attribute("num_neighbor", num_neighbor, "The most edges to take from a vertex.").at_least(0);
    op.attribute("max_num_vertices", max_num_vertices, "The most vertices to reach.")
        .range(1, INT32_MAX);
  }

  void configure(Signature& signature) override { name_ports(signature, num_args); }

  void infer_shapes(ShapeFacts& shapes) const override {
    require_shape(shapes, 0, 2);
    const int64_t vertices = std::max(shapes.input(0)[0], shapes.input(0)[1]);
    shapes.set_input(0, {vertices, vertices});
    if (is_weighted_) shapes.set_input(1, {vertices});
    for (size_t i = first_seeds(); i < shapes.input_count(); ++i) require_shape(shapes, i, 1);
    for (size_t i = 0; i < shapes.output_count(); ++i) {
      const size_t kind = i / set_count();
      shapes.set_output(i, kind == kEdges ? Shape{max_num_vertices, vertices}
                                          : Shape{max_num_vertices + (kind == kVertices ? 1 : 0)});
    }
  }

  void infer_types(TypeFacts& types) const override {
    for (size_t i = 0; i < types.output_count(); ++i) {
      const size_t kind = i / set_count();
      const bool is_weight = is_weighted_ && kind == kWeights;
      types.set_output(i, kind == kEdges ? types.input(0)
                          : is_weight    ? DType::kFloat32
                                         : DType::kInt64);
    }
  }

  StorageTypes storage() const override {
    StorageTypes storage(set_count() * (is_weighted_ ? 4 : 3), kDense);
    std::fill_n(storage.begin() + kEdges * set_count(), set_count(), kCsr);
    return storage;
  }

  std::vector<Array> run(const SparseCall& call) const override {
    const auto [pattern, values] = edges_of(call.inputs[0]);
    std::vector<float> weights(is_weighted_ ? pattern->run_count() : 0);
    const Array given =
        is_weighted_ ? as_dtype(stored_as(call.inputs[1], kDense), DType::kFloat32) : Array();
    if (is_weighted_) given.copy_to_host(weights.data(), std::ssize(weights));

    std::vector<Array> results(call.types.size());
    for (size_t set = 0; set < set_count(); ++set) {
      Selection selection;
      Indices vertices;
      Indices hops;
      const Indices seeds = vertices_in(call.inputs[first_seeds() + set], pattern->run_count());
      for (const auto& [vertex, visit] : walk(*pattern, seeds, weights)) {
        vertices.push_back(vertex);
        hops.push_back(visit.hops);
        for (const int64_t entry : visit.entries) selection.add(entry, pattern->indices[entry]);
        selection.end_row();
      }
      const int64_t count = std::ssize(vertices);
      vertices.resize(max_num_vertices, -1);
      hops.resize(max_num_vertices, -1);
      const auto place = [&](size_t kind) { return kind * set_count() + set; };
      if (is_weighted_) results[place(kWeights)] = pick_rows(given, vertices);
      vertices.push_back(count);
      results[place(kVertices)] = index_array(vertices);
      results[place(kEdges)] = selection.matrix(call.types[place(kEdges)], values);
      results[place(is_weighted_ ? kWeights + 1 : kWeights)] = index_array(hops);
    }
    return results;
  }

 private:
  static constexpr size_t kVertices = 0;
  static constexpr size_t kEdges = 1;
  static constexpr size_t kWeights = 2;

  struct Visit {
    int64_t hops;
    Indices entries;
  };

  int first_seeds() const { return is_weighted_ ? 2 : 1; }
  size_t set_count() const { return num_args - first_seeds(); }

  // Without replacement: each edge waits an exponential time, and the first ones are taken.
  Indices draw_edges(const Pattern& pattern, int64_t vertex, const std::vector<float>& weights,
                     const RandomKey& key) const {
    std::vector<std::pair<double, int64_t>> waits;
    for (int64_t k = pattern.run_start(vertex); k < pattern.run_start(vertex + 1); ++k) {
      const double rate = weights.empty() ? 1 : weights[pattern.indices[k]];
      const double wait = -std::log((philox(key, k)[0] + 0.5) * 0x1p-32);
      waits.emplace_back(rate > 0 ? wait / rate : INFINITY, k);
    }
    const auto end = waits.begin() + std::min(num_neighbor, std::ssize(waits));
    std::ranges::nth_element(waits, end);
    Indices entries;
    for (auto each = waits.begin(); each != end; ++each) entries.push_back(each->second);
    std::ranges::sort(entries);
    return entries;
  }

  std::map<int64_t, Visit> walk(const Pattern& pattern, const Indices& seeds,
                                const std::vector<float>& weights) const {
    MOXIE_REQUIRE(std::ssize(seeds) <= max_num_vertices, "expected at most {} seeds, found {}",
                  max_num_vertices, seeds.size());
    const RandomKey key = reserve_random_streams(Device{}, 1);
    std::map<int64_t, Visit> visits;
    Indices queue;
    const auto reach = [&](int64_t vertex, int64_t hops) {
      if (std::ssize(queue) == max_num_vertices) return visits.contains(vertex);
      if (visits.try_emplace(vertex, Visit{hops}).second) queue.push_back(vertex);
      return true;
    };
    for (const int64_t seed : seeds) reach(seed, 0);
    for (size_t next = 0; next < queue.size() && visits[queue[next]].hops < num_hops; ++next) {
      Visit& visit = visits[queue[next]];
      for (const int64_t entry : draw_edges(pattern, queue[next], weights, key)) {
        if (reach(pattern.indices[entry], visit.hops + 1)) visit.entries.push_back(entry);
      }
    }
    return visits;
  }

  bool is_weighted_;
};

const Register<EdgeId> edge_id;
const Register<Adjacency> adjacency;
const Register<InducedSubgraph> induced_subgraph;
const Register<Compaction> compaction;
const Register<NeighbourSampler> samplers{NeighbourSampler(false), NeighbourSampler(true)};

const RegisterSparse graph_forms(SparseOnlyForm(),
                                 {"_contrib_edge_id", "_contrib_dgl_adjacency",
                                  "_contrib_dgl_subgraph", "_contrib_dgl_graph_compact",
                                  "_contrib_dgl_csr_neighbor_uniform_sample",
                                  "_contrib_dgl_csr_neighbor_non_uniform_sample"});

}  // namespace
}  // namespace moxie

// MXNet's public operators that Moxie does not have. They are listed so that using one is an error:
// for any other name, MXNet's Python package keeps a placeholder that silently does nothing.
#include "ops/registry.h"

namespace moxie {
namespace {

struct Missing : Operation {
  Missing(const char* name) : name_(name) {}

  void declare(Declaration& op) override {
    op.name(name_);
    op.doc("Not implemented.");
    op.input_list("data", "Any arrays.");
    op.ignore_other_attributes();
  }

  [[noreturn]] static void refuse() {
    fail(ErrorKind::kNotImplemented, "this operator is not implemented");
  }

  void configure(Signature& /*signature*/) override { refuse(); }
  Values compute(Inputs& /*in*/) const override { refuse(); }

 private:
  const char* name_;
};

// clang-format off
const Register<Missing> missing{
    "_cond", "_contrib_SparseEmbedding", "_contrib_calibrate_entropy",
    "_contrib_dequantize", "_contrib_dgl_adjacency",
    "_contrib_dgl_csr_neighbor_non_uniform_sample", "_contrib_dgl_csr_neighbor_uniform_sample",
    "_contrib_dgl_graph_compact", "_contrib_dgl_subgraph", "_contrib_edge_id",
    "_contrib_getnnz",
    "_contrib_quantize", "_contrib_quantize_asym", "_contrib_quantize_v2", "_contrib_quantized_act",
    "_contrib_quantized_batch_norm", "_contrib_quantized_concat", "_contrib_quantized_conv",
    "_contrib_quantized_elemwise_add", "_contrib_quantized_elemwise_mul",
    "_contrib_quantized_embedding", "_contrib_quantized_flatten",
    "_contrib_quantized_fully_connected", "_contrib_quantized_pooling", "_contrib_quantized_rnn",
    "_contrib_requantize", "_foreach", "_imdecode",
    "_sparse_adagrad_update",
    "_sparse_retain",
    "_while_loop",
};
// clang-format on

}  // namespace
}  // namespace moxie

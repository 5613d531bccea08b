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
    "_contrib_requantize", "_foreach",
    "_sparse_ElementWiseSum", "_sparse_Embedding",
    "_sparse__contrib_round_ste", "_sparse__contrib_sign_ste",
    "_sparse_abs", "_sparse_adagrad_update", "_sparse_add_n", "_sparse_arccos", "_sparse_arccosh",
    "_sparse_arcsin", "_sparse_arcsinh", "_sparse_arctan", "_sparse_arctanh",
    "_sparse_broadcast_add", "_sparse_broadcast_div", "_sparse_broadcast_minus",
    "_sparse_broadcast_mul", "_sparse_broadcast_plus", "_sparse_broadcast_sub",
    "_sparse_cbrt", "_sparse_ceil", "_sparse_clip", "_sparse_concat",
    "_sparse_cos", "_sparse_cosh", "_sparse_degrees", "_sparse_dot", "_sparse_elemwise_add",
    "_sparse_elemwise_div", "_sparse_elemwise_mul", "_sparse_elemwise_sub", "_sparse_exp",
    "_sparse_expm1", "_sparse_fix", "_sparse_floor", "_sparse_ftrl_update", "_sparse_gamma",
    "_sparse_gammaln", "_sparse_log", "_sparse_log10", "_sparse_log1p", "_sparse_log2",
    "_sparse_mean", "_sparse_negative", "_sparse_norm", "_sparse_radians",
    "_sparse_relu", "_sparse_retain", "_sparse_rint", "_sparse_round", "_sparse_rsqrt",
    "_sparse_sigmoid", "_sparse_sign", "_sparse_sin", "_sparse_sinh", "_sparse_slice",
    "_sparse_sqrt", "_sparse_square", "_sparse_stop_gradient", "_sparse_sum", "_sparse_tan",
    "_sparse_tanh", "_sparse_trunc", "_sparse_where", "_sparse_zeros_like", "_while_loop",
};
// clang-format on

}  // namespace
}  // namespace moxie

// cuBLASLt's handle, heuristic and product. Its descriptors are the real ones.
#include <cublasLt.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "tensors.h"

using emulator::broken;
using emulator::Tensor;

struct cublasLtContext {
  int device;
};

namespace {

constexpr uint64_t kLargestAlignment = 256;
constexpr uint64_t kWorkspace = 4096;

// An algorithm needs all that the preferences promised.
struct Algorithm {
  uint64_t alignments[5];  // of A, B, C, D and the bias
  uint64_t workspace;
  uint64_t unused[2];
};

template <class Value, class Object, class Name>
Value read(cublasStatus_t (*get)(Object, Name, void*, size_t, size_t*), Object object, Name name) {
  Value value{};
  size_t written = 0;
  if (get(object, name, &value, sizeof value, &written) != CUBLAS_STATUS_SUCCESS) {
    broken("cuBLASLt cannot read a descriptor");
  }
  return value;
}

uint64_t alignment_of(const void* address) {
  return std::gcd(reinterpret_cast<uint64_t>(address), kLargestAlignment);
}

cudnnDataType_t type_of(uint32_t type) {
  if (type == CUDA_R_16F) return CUDNN_DATA_HALF;
  if (type == CUDA_R_16BF) return CUDNN_DATA_BFLOAT16;
  if (type == CUDA_R_32F) return CUDNN_DATA_FLOAT;
  if (type == CUDA_R_64F) return CUDNN_DATA_DOUBLE;
  broken("only real floating-point matrices are emulated");
}

// With the axes (batch, column, row), after the operation.
Tensor matrix_of(cublasLtMatrixLayout_t layout, int32_t operation = CUBLAS_OP_N) {
  const auto get = cublasLtMatrixLayoutGetAttribute;
  const auto rows = read<int64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_ROWS);
  const auto leading = read<int64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_LD);
  Tensor matrix{
      type_of(read<uint32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_TYPE)),
      {read<int32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT),
       read<int64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_COLS), rows},
      {read<int64_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), leading, 1}};
  if (read<int32_t>(get, layout, CUBLASLT_MATRIX_LAYOUT_ORDER) != CUBLASLT_ORDER_COL) {
    broken("only column-major matrices are emulated");
  }
  if (leading < rows || matrix.strides[0] < 0) broken("a matrix's strides are too small");
  if (std::ranges::min(matrix.extents) < 1 || std::ranges::max(matrix.extents) > INT32_MAX) {
    broken("a matrix's extent is out of range");
  }
  if (operation != CUBLAS_OP_N) {
    std::swap(matrix.extents[1], matrix.extents[2]);
    std::swap(matrix.strides[1], matrix.strides[2]);
  }
  return matrix;
}

// D = epilogue(alpha * op(A) * op(B) + beta * C)
struct Product {
  Product(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t of_a,
          cublasLtMatrixLayout_t of_b, cublasLtMatrixLayout_t of_c, cublasLtMatrixLayout_t of_d) {
    if (handle->device != emulator::current_device()) broken("cuBLASLt's handle is another GPU's");
    const auto get = cublasLtMatmulDescGetAttribute;
    a = matrix_of(of_a, read<int32_t>(get, operation, CUBLASLT_MATMUL_DESC_TRANSA));
    b = matrix_of(of_b, read<int32_t>(get, operation, CUBLASLT_MATMUL_DESC_TRANSB));
    c = matrix_of(of_c);
    d = matrix_of(of_d);
    const std::vector shape{a.extents[0], b.extents[1], a.extents[2]};
    if (a.extents[1] != b.extents[2] || a.extents[0] != b.extents[0] || c.extents != shape ||
        d.extents != shape || a.type != d.type || b.type != d.type || c.type != d.type) {
      broken("the matrices of a product do not fit");
    }

    const auto sums = read<int32_t>(get, operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
    const auto scale = read<int32_t>(get, operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE);
    const bool is_double = d.type == CUDNN_DATA_DOUBLE;
    uses_tf32 = d.type == CUDNN_DATA_FLOAT && sums == CUBLAS_COMPUTE_32F_FAST_TF32;
    if ((sums != (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) && !uses_tf32) ||
        scale != (is_double ? CUDA_R_64F : CUDA_R_32F)) {
      broken("a product's compute type or scale type does not suit its matrices");
    }

    const auto epilogue = read<uint32_t>(get, operation, CUBLASLT_MATMUL_DESC_EPILOGUE);
    has_bias = epilogue == CUBLASLT_EPILOGUE_BIAS || epilogue == CUBLASLT_EPILOGUE_RELU_BIAS;
    has_relu = epilogue == CUBLASLT_EPILOGUE_RELU || epilogue == CUBLASLT_EPILOGUE_RELU_BIAS;
    if (!has_bias && !has_relu && epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
      broken("that epilogue is not emulated");
    }
    bias = {d.type, {d.extents[2]}, {1}};
    bias_address = read<const void*>(get, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
  }

  // The real one may refuse these too.
  bool is_supported() const {
    return d.extents[0] <= 65535 && (d.type != CUDNN_DATA_DOUBLE || (!has_bias && !has_relu));
  }

  void run(double alpha, double beta) const {
    const int64_t rows = d.extents[2];
    const int64_t depth = a.extents[1];
    const std::vector<double> left = emulator::read_factor(a, uses_tf32);
    const std::vector<double> right = emulator::read_factor(b, uses_tf32);
    const std::vector<double> shifts = has_bias ? bias.read() : std::vector<double>(rows);
    std::vector<double> result = beta != 0 ? c.read() : std::vector<double>(d.count());
    for (int64_t column = 0; column < d.extents[0] * d.extents[1]; ++column) {
      double* const sums = &result[column * rows];
      for (int64_t i = 0; i < rows; ++i) sums[i] = beta * sums[i] + shifts[i];
      const double* const matrix = &left[column / d.extents[1] * depth * rows];
      for (int64_t k = 0; k < depth; ++k) {
        emulator::add_scaled(sums, matrix + k * rows, alpha * right[column * depth + k], rows);
      }
      for (int64_t i = 0; has_relu && i < rows; ++i) sums[i] = std::max(sums[i], 0.0);
    }
    d.write(result);
  }

  Tensor a, b, c, d, bias;
  const void* bias_address;
  bool uses_tf32, has_bias, has_relu;
};

}  // namespace

EMULATED cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = new cublasLtContext{emulator::current_device()};
  return CUBLAS_STATUS_SUCCESS;
}

EMULATED cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t results[],
    int* found) {
  if (wanted < 1) return CUBLAS_STATUS_INVALID_VALUE;
  const Product product(handle, operation, a, b, c, d);
  if (!product.is_supported()) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto get = cublasLtMatmulPreferenceGetAttribute;
  const Algorithm algorithm{
      {read<uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
       read<uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
       read<uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES),
       read<uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES),
       alignment_of(product.bias_address)},
      std::min(kWorkspace,
               read<uint64_t>(get, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES))};
  results[0] = {std::bit_cast<cublasLtMatmulAlgo_t>(algorithm), algorithm.workspace,
                CUBLAS_STATUS_SUCCESS, 1};
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

EMULATED cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       const void* alpha, const void* a,
                                       cublasLtMatrixLayout_t of_a, const void* b,
                                       cublasLtMatrixLayout_t of_b, const void* beta, const void* c,
                                       cublasLtMatrixLayout_t of_c, void* d,
                                       cublasLtMatrixLayout_t of_d,
                                       const cublasLtMatmulAlgo_t* algo, void* workspace,
                                       size_t workspace_bytes, cudaStream_t stream) {
  Product product(handle, operation, of_a, of_b, of_c, of_d);
  if (!product.is_supported()) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (emulator::device_of(stream) != handle->device) broken("the stream is another GPU's");
  const auto algorithm = std::bit_cast<Algorithm>(*algo);
  if (workspace_bytes < algorithm.workspace) return CUBLAS_STATUS_INVALID_VALUE;

  Tensor* const operands[] = {&product.a, &product.b, &product.c, &product.d, &product.bias};
  const void* const addresses[] = {a, b, c, d, product.bias_address};
  for (int i = 0; i < (product.has_bias ? 5 : 4); ++i) {
    if (alignment_of(addresses[i]) < algorithm.alignments[i]) return CUBLAS_STATUS_NOT_SUPPORTED;
    *operands[i] = operands[i]->at(addresses[i]);
  }
  const bool is_in_place = c == d && product.c.strides == product.d.strides;
  if (product.d.overlaps(product.a) || product.d.overlaps(product.b) ||
      (product.d.overlaps(product.c) && !is_in_place)) {
    broken("a product's result overlaps an operand");
  }
  emulator::use_workspace(stream, workspace, workspace_bytes, kLargestAlignment);
  emulator::enqueue_kernel(
      stream, [product, alpha = emulator::scale_at(alpha, product.d.type),
               beta = emulator::scale_at(beta, product.d.type)] { product.run(alpha, beta); });
  return CUBLAS_STATUS_SUCCESS;
}

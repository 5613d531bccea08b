// What the operations of cuDNN's graphs compute.
#include "cudnn_graphs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "windows.h"

namespace emulator {
namespace {

using Name = Description::Name;
using Numbers = std::vector<double>;

// A graph's tensors by number. They are given with axis 1 last, which makes inner loops long.
class Operands {
 public:
  Operands(const std::map<int64_t, const void*>& addresses, bool uses_tensor_cores)
      : addresses_(addresses), uses_tensor_cores_(uses_tensor_cores) {}

  struct Operand : Tensor {
    int64_t number;
    std::shared_ptr<Numbers> unstored;  // of a virtual tensor
    bool uses_tf32;

    Numbers values() const { return unstored ? *unstored : read(); }
    Numbers factors() const { return unstored ? *unstored : read_factor(*this, uses_tf32); }
    void assign(const Numbers& values) const {
      unstored ? void(*unstored = values) : write(values);
    }
    std::vector<int64_t> spatial() const { return {extents.begin() + 1, extents.end() - 1}; }
  };

  Operand operator()(const Description& tensor) {
    const int64_t number = tensor.integer(CUDNN_ATTR_TENSOR_UNIQUE_ID);
    if (known_.contains(number)) return known_.at(number);
    Tensor shape{static_cast<cudnnDataType_t>(tensor.integer(CUDNN_ATTR_TENSOR_DATA_TYPE)),
                 tensor.integers.at(CUDNN_ATTR_TENSOR_DIMENSIONS),
                 tensor.integers.at(CUDNN_ATTR_TENSOR_STRIDES)};
    for (auto* axes : {&shape.extents, &shape.strides}) {
      std::rotate(axes->begin() + 1, axes->begin() + 2, axes->end());
    }
    if (tensor.integers.contains(CUDNN_ATTR_TENSOR_IS_VIRTUAL) &&
        tensor.integer(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0) {
      return known_[number] = {shape, number, std::make_shared<Numbers>(), false};
    }
    const auto address = addresses_.extract(number);
    if (!address) broken("a graph's tensor has no address");
    if (tensor.integers.contains(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
      const double value = scale_at(address.mapped(), shape.type);
      return known_[number] = {shape, number, std::make_shared<Numbers>(1, value), false};
    }
    if (reinterpret_cast<int64_t>(address.mapped()) %
            tensor.integer(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) !=
        0) {
      broken("a graph's tensor does not have the alignment that was promised");
    }
    return known_[number] = {shape.at(address.mapped()), number, nullptr,
                             uses_tensor_cores_ && shape.type == CUDNN_DATA_FLOAT};
  }

  void check(int64_t result) const {
    if (!addresses_.empty()) broken("an address belongs to none of a graph's tensors");
    for (const auto& [number, operand] : known_) {
      if (number != result && !operand.unstored && operand.overlaps(known_.at(result))) {
        broken("a graph's result overlaps an operand");
      }
    }
  }

 private:
  std::map<int64_t, const void*> addresses_;
  bool uses_tensor_cores_;
  std::map<int64_t, Operand> known_;
};

using Operand = Operands::Operand;

struct Step {
  std::function<void()> work;
  int64_t result;
};

enum Role { kX, kW, kY };

// Each of the three is a sum of the terms x[n, i, c] * w[k, r, c] * y[n, o, k], without its own
// factor.
void convolve(const std::array<Operand, 3>& operands, Role result, const Windows& windows) {
  const auto& [x, w, y] = operands;
  const int64_t batch = x.extents[0];
  const int64_t channels = x.extents.back();
  const int64_t filters = w.extents[0];
  const int64_t depth = w.extents.back();
  const int64_t filters_in_group = filters / (channels / depth);
  std::array<Numbers, 3> values;
  for (const Role role : {kX, kW, kY}) {
    values[role] = role == result ? Numbers(operands[role].count()) : operands[role].factors();
  }
  const int64_t x_image = x.count() / batch;
  const int64_t y_image = y.count() / batch;
  const int64_t filter = w.count() / filters;
  for (const Windows::Tap& tap : windows.taps()) {
    for (int64_t k = 0; k < filters; ++k) {
      double* xs = &values[kX][tap.data * channels + k / filters_in_group * depth];
      double* const ws = &values[kW][k * filter + tap.kernel * depth];
      double* ys = &values[kY][tap.output * filters + k];
      for (int64_t n = 0; n < batch; ++n, xs += x_image, ys += y_image) {
        if (result == kX) add_scaled(xs, ws, *ys, depth);
        if (result == kW) add_scaled(ws, xs, *ys, depth);
        for (int64_t c = 0; result == kY && c < depth; ++c) *ys += xs[c] * ws[c];
      }
    }
  }
  operands[result].assign(values[result]);
}

// `names` are those of x, w, y, the settings, alpha and beta.
Step bind_convolution(const Description& operation, const std::array<Name, 6>& names, Role result,
                      Operands& find) {
  const std::array operands{find(operation.part(names[kX])), find(operation.part(names[kW])),
                            find(operation.part(names[kY]))};
  const Description& settings = operation.part(names[3]);
  if (settings.integer(CUDNN_ATTR_CONVOLUTION_CONV_MODE) != CUDNN_CROSS_CORRELATION ||
      operation.reals.at(names[4]) != 1 || operation.reals.at(names[5]) != 0) {
    broken("only an unscaled cross-correlation is emulated");
  }
  const Windows windows{operands[kX].spatial(),
                        operands[kY].spatial(),
                        operands[kW].spatial(),
                        settings.integers.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                        settings.integers.at(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                        settings.integers.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)};
  return {[=] { convolve(operands, result, windows); }, operands[result].number};
}

// Where each element of `whole` finds its own in `part`, which broadcasts to it.
std::vector<int64_t> places_in(const std::vector<int64_t>& part,
                               const std::vector<int64_t>& whole) {
  std::vector<int64_t> places{0};
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    std::vector<int64_t> longer;
    for (const int64_t place : places) {
      for (int64_t i = 0; i < whole[axis]; ++i)
        longer.push_back(place * part[axis] + i % part[axis]);
    }
    places = std::move(longer);
  }
  return places;
}

double apply_pointwise(int64_t mode, double x, double b, double t) {
  switch (mode) {
    case CUDNN_POINTWISE_RELU_FWD:
      return std::max(x, 0.0);
    case CUDNN_POINTWISE_ADD:
      return x + b;
    case CUDNN_POINTWISE_SUB:
      return x - b;
    case CUDNN_POINTWISE_MUL:
      return x * b;
    case CUDNN_POINTWISE_DIV:
      return x / b;
    case CUDNN_POINTWISE_LOG:
      return std::log(x);
    case CUDNN_POINTWISE_EXP:
      return std::exp(x);
    case CUDNN_POINTWISE_CMP_GE:
      return x >= b ? 1 : 0;
    case CUDNN_POINTWISE_BINARY_SELECT:
      return t != 0 ? x : b;
    default:
      broken("that function is not emulated");
  }
}

Step bind_pointwise(const Description& operation, Operands& find) {
  const Operand y = find(operation.part(CUDNN_ATTR_OPERATION_POINTWISE_YDESC));
  const Description& settings = operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
  const int64_t mode = settings.integer(CUDNN_ATTR_POINTWISE_MODE);
  if (!operation.reals.empty() || !settings.reals.empty())
    broken("only plain functions are emulated");
  if (mode == CUDNN_POINTWISE_GEN_INDEX) {
    std::vector<int64_t> line(y.extents.size(), 1);
    const int64_t axis = settings.integer(CUDNN_ATTR_POINTWISE_AXIS) - 1;
    line.at(axis) = y.extents.at(axis);
    const std::vector<int64_t> indices = places_in(line, y.extents);
    return {[=] { y.assign({indices.begin(), indices.end()}); }, y.number};
  }
  std::vector<Operand> operands;
  for (const Name name :
       {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
        CUDNN_ATTR_OPERATION_POINTWISE_TDESC}) {
    if (operation.parts.contains(name)) operands.push_back(find(operation.part(name)));
  }
  return {[=] {
            std::array<Numbers, 3> in;
            for (size_t k = 0; k < operands.size(); ++k) {
              const Numbers own = operands[k].values();
              for (const int64_t place : places_in(operands[k].extents, y.extents))
                in[k].push_back(own[place]);
            }
            for (Numbers& absent : in) absent.resize(y.count());
            for (size_t i = 0; i < in[0].size(); ++i)
              in[0][i] = apply_pointwise(mode, in[0][i], in[1][i], in[2][i]);
            y.assign(in[0]);
          },
          y.number};
}

Step bind_reduction(const Description& operation, Operands& find) {
  const Operand x = find(operation.part(CUDNN_ATTR_OPERATION_REDUCTION_XDESC));
  const Operand y = find(operation.part(CUDNN_ATTR_OPERATION_REDUCTION_YDESC));
  const int64_t kind =
      operation.part(CUDNN_ATTR_OPERATION_REDUCTION_DESC).integer(CUDNN_ATTR_REDUCTION_OPERATOR);
  const bool is_sum = kind == CUDNN_REDUCE_TENSOR_ADD;
  if (!is_sum && kind != CUDNN_REDUCE_TENSOR_MAX) broken("that reduction is not emulated");
  return {[=] {
            const Numbers terms = x.values();
            Numbers results(y.count(), is_sum ? 0 : -HUGE_VAL);
            auto term = terms.begin();
            for (const int64_t place : places_in(y.extents, x.extents)) {
              results[place] = is_sum ? results[place] + *term : std::max(results[place], *term);
              ++term;
            }
            y.assign(results);
          },
          y.number};
}

// The axes are the batch, rows, columns and heads.
Step bind_matmul(const Description& operation, Operands& find) {
  const Operand a = find(operation.part(CUDNN_ATTR_OPERATION_MATMUL_ADESC));
  const Operand b = find(operation.part(CUDNN_ATTR_OPERATION_MATMUL_BDESC));
  const Operand c = find(operation.part(CUDNN_ATTR_OPERATION_MATMUL_CDESC));
  return {[=] {
            const auto [batch, rows, depth, heads] =
                std::array{a.extents[0], a.extents[1], a.extents[2], a.extents[3]};
            const std::vector<int64_t> terms{batch, rows, depth, c.extents[2], heads};
            const auto in_a = places_in({batch, rows, depth, 1, heads}, terms);
            const auto in_b = places_in({batch, 1, depth, c.extents[2], heads}, terms);
            const auto in_c = places_in({batch, rows, 1, c.extents[2], heads}, terms);
            const Numbers left = a.factors();
            const Numbers right = b.factors();
            Numbers sums(c.count());
            for (size_t i = 0; i < in_c.size(); ++i)
              sums[in_c[i]] += left[in_a[i]] * right[in_b[i]];
            c.assign(sums);
          },
          c.number};
}

Step bind_operation(const Description& operation, Operands& find) {
#define NAMES(pass, x, w, y)                                                                      \
  {                                                                                               \
    CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##x, CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##w, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##y,                                            \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_CONV_DESC,                                      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_ALPHA,                                          \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_BETA                                            \
  }
  switch (operation.type) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return bind_convolution(operation, NAMES(FORWARD, X, W, Y), kY, find);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return bind_convolution(operation, NAMES(BWD_DATA, DX, W, DY), kX, find);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return bind_convolution(operation, NAMES(BWD_FILTER, X, DW, DY), kW, find);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
      return bind_pointwise(operation, find);
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
      return bind_reduction(operation, find);
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
      return bind_matmul(operation, find);
    default:
      broken("that operation is not emulated");
  }
#undef NAMES
}

}  // namespace

std::function<void()> bind_graph(const Description& graph,
                                 const std::map<int64_t, const void*>& addresses,
                                 bool uses_tensor_cores) {
  Operands operands(addresses, uses_tensor_cores);
  std::vector<Step> steps;
  for (const auto& operation : graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    steps.push_back(bind_operation(*operation, operands));
  }
  operands.check(steps.back().result);
  return [steps] {
    for (const Step& step : steps) step.work();
  };
}

}  // namespace emulator

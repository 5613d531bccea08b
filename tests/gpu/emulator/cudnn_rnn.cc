// cuDNN's recurrent networks: of one layer with both biases, on sequences of one length.
//
// cuDNN does not say how it orders the parameters, so here each matrix is followed by its bias, and
// the recurrent ones come first.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "tensors.h"

namespace {

using namespace emulator;
using Numbers = std::vector<double>;

constexpr size_t kWorkBytes = 1024;

// The first number of the reserve space says what the rest holds.
constexpr double kActivations = 1;
constexpr double kGradients = 2;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

struct Layer {
  explicit Layer(cudnnRNNDescriptor_t descriptor) {
    cudnnRNNAlgo_t algorithm{};
    cudnnRNNBiasMode_t biases{};
    cudnnDirectionMode_t direction{};
    cudnnRNNInputMode_t input{};
    cudnnDataType_t precision{};
    cudnnMathType_t math{};
    int projection = 0;
    int layers = 0;
    cudnnDropoutDescriptor_t dropout{};
    uint32_t flags = 0;
    if (cudnnGetRNNDescriptor_v8(descriptor, &algorithm, &mode, &biases, &direction, &input, &type,
                                 &precision, &math, &features, &units, &projection, &layers,
                                 &dropout, &flags) != CUDNN_STATUS_SUCCESS ||
        biases != CUDNN_RNN_DOUBLE_BIAS || input != CUDNN_LINEAR_INPUT || projection != units ||
        layers != 1) {
      broken("this kind of recurrent network is not emulated");
    }
    directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1;
    gates = mode == CUDNN_LSTM ? 4 : mode == CUDNN_GRU ? 3 : 1;
  }

  // The first `gates` linear layers take the input, and the others the hidden state.
  int columns(int linear) const { return linear < gates ? features : units; }
  int64_t matrix(int direction, int linear) const {
    int64_t place = direction * (parameter_count() / directions);
    for (int later = linear + 1; later < 2 * gates; ++later) place += units * (columns(later) + 1);
    return place;
  }
  int64_t bias(int direction, int linear) const {
    return matrix(direction, linear) + units * columns(linear);
  }
  int64_t parameter_count() const {
    return int64_t{directions} * gates * units * (features + units + 2);
  }

  cudnnRNNMode_t mode{};
  cudnnDataType_t type{};
  int features = 0;
  int units = 0;
  int directions = 0;
  int gates = 0;
};

// A layer on a sequence.
struct Problem : Layer {
  Problem(cudnnRNNDescriptor_t layer, cudnnRNNDataDescriptor_t x) : Layer(layer) {
    std::tie(steps, batch) = extents_of(x, features);
  }

  std::pair<int, int> extents_of(cudnnRNNDataDescriptor_t sequence, int expected_width) const {
    cudnnDataType_t own_type{};
    cudnnRNNDataLayout_t layout{};
    int length = 0;
    int count = 0;
    int width = 0;
    double fill = 0;
    std::vector<int> lengths(1 << 16);
    if (cudnnGetRNNDataDescriptor(sequence, &own_type, &layout, &length, &count, &width,
                                  lengths.size(), lengths.data(), &fill) != CUDNN_STATUS_SUCCESS ||
        own_type != type || width != expected_width ||
        layout == CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED ||
        std::count(lengths.begin(), lengths.begin() + count, length) != count) {
      broken("a sequence does not fit its recurrent network");
    }
    return {length, count};
  }

  Tensor flat(const void* data, int64_t count) const { return Tensor{type, {count}, {1}}.at(data); }
  Tensor input(const void* data) const { return flat(data, int64_t{steps} * batch * features); }
  Tensor output(cudnnRNNDataDescriptor_t y, const void* data) const {
    if (extents_of(y, directions * units) != std::pair(steps, batch)) broken("x and y differ");
    return flat(data, int64_t{steps} * batch * directions * units);
  }
  Tensor parameters(const void* data, size_t bytes) const {
    if (bytes < parameter_count() * size_of(type)) broken("the weight space is too small");
    if (reinterpret_cast<uintptr_t>(data) % 16 != 0) broken("the weight space is misaligned");
    return flat(data, parameter_count());
  }
  // One that is not given has no data.
  Tensor state(cudnnTensorDescriptor_t descriptor, const void* data) const {
    if (!data) return {};
    const Tensor tensor = tensor_at(descriptor, data);
    if (tensor.type != type || tensor.extents != std::vector<int64_t>{directions, batch, units} ||
        tensor.strides != std::vector<int64_t>{int64_t{batch} * units, units, 1}) {
      broken("a state must be (directions, batch, units), and fully packed");
    }
    return tensor;
  }
  Numbers read_state(const Tensor& tensor) const {
    return tensor.data ? tensor.read() : Numbers(directions * batch * units);
  }

  // For each direction, step and example: the result of each linear layer, and the memory before.
  int64_t cell_size() const { return (2 * gates + 1) * int64_t{units}; }
  int64_t cell(int direction, int t, int n) const {
    return 1 + ((direction * steps + t) * int64_t{batch} + n) * cell_size();
  }
  size_t reserve_bytes() const { return cell(directions, 0, 0) * sizeof(double); }
  double* reserve(void* data, size_t bytes) const {
    if (bytes < reserve_bytes()) broken("the reserve space is too small");
    return reinterpret_cast<double*>(host_address(data, bytes));
  }

  int64_t state_row(int direction, int n) const { return (direction * batch + n) * int64_t{units}; }
  int64_t input_row(int t, int n) const { return (t * batch + n) * int64_t{features}; }
  int64_t output_row(int direction, int t, int n) const {
    return ((t * batch + n) * int64_t{directions} + direction) * units;
  }
  const double* hidden_before(int direction, int t, int n, const Numbers& hx,
                              const Numbers& y) const {
    const int before = direction == 0 ? t - 1 : t + 1;
    return before < 0 || before == steps ? &hx[state_row(direction, n)]
                                         : &y[output_row(direction, before, n)];
  }

  void for_each_cell(bool backwards, const auto& visit) const {
    for (int direction = 0; direction < directions; ++direction) {
      for (int i = 0; i < steps; ++i) {
        const int t = backwards == (direction == 0) ? steps - 1 - i : i;
        for (int n = 0; n < batch; ++n) visit(direction, t, n);
      }
    }
  }

  int steps = 0;
  int batch = 0;
};

// One unit of a cell in the reserve space.
struct Unit {
  double& linear(int number) const { return data[number * layer.units]; }
  double& memory() const { return linear(2 * layer.gates); }
  double gate(int number) const { return linear(number) + linear(layer.gates + number); }

  // The new hidden state and memory.
  std::pair<double, double> advance(double h) const {
    if (layer.mode == CUDNN_RNN_RELU) return {std::max(gate(0), 0.0), 0};
    if (layer.mode == CUDNN_RNN_TANH) return {std::tanh(gate(0)), 0};
    if (layer.mode == CUDNN_GRU) {
      const double candidate = std::tanh(linear(2) + sigmoid(gate(0)) * linear(5));
      return {(1 - sigmoid(gate(1))) * candidate + sigmoid(gate(1)) * h, 0};
    }
    const double c = sigmoid(gate(1)) * memory() + sigmoid(gate(0)) * std::tanh(gate(2));
    return {sigmoid(gate(3)) * std::tanh(c), c};
  }

  // Replaces the results of the linear layers by their gradients, and those of the new states by
  // what reaches the old ones directly. Central differences keep this to the formulas above.
  void retreat(double h, double& dh, double& dc) const {
    if (layer.mode == CUDNN_RNN_RELU) {
      linear(0) = linear(1) = gate(0) > 0 ? dh : 0;
      dh = 0;
      return;
    }
    const auto slope = [&](double& variable) {
      constexpr double kStep = 1e-3;
      const double middle = variable;
      const auto at = [&](double offset) {
        variable = middle + offset * kStep;
        const auto [new_h, new_c] = advance(h);
        variable = middle;
        return dh * new_h + dc * new_c;
      };
      return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * kStep);
    };
    Numbers slopes;
    for (int i = 0; i < 2 * layer.gates; ++i) slopes.push_back(slope(linear(i)));
    std::tie(dh, dc) = std::pair(slope(h), slope(memory()));
    for (int i = 0; i < 2 * layer.gates; ++i) linear(i) = slopes[i];
  }

  const Layer& layer;
  double* data;
};

void use_work(cudnnHandle_t handle, void* work, size_t bytes) {
  if (bytes < kWorkBytes) broken("the work space is too small");
  use_workspace(stream_of(handle), work, bytes, 16);
}

}  // namespace

EMULATED cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t, cudnnHandle_t,
                                                 float dropout, void*, size_t, unsigned long long) {
  if (dropout != 0) broken("dropout is not emulated");
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t, cudnnRNNDescriptor_t rnnDesc,
                                                  size_t* weightSpaceSize) {
  const Layer layer(rnnDesc);
  *weightSpaceSize = layer.parameter_count() * size_of(layer.type);
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t, cudnnRNNDescriptor_t rnnDesc,
                                                 cudnnForwardMode_t fwdMode,
                                                 cudnnRNNDataDescriptor_t xDesc,
                                                 size_t* workSpaceSize, size_t* reserveSpaceSize) {
  *workSpaceSize = kWorkBytes;
  *reserveSpaceSize =
      fwdMode == CUDNN_FWD_MODE_TRAINING ? Problem(rnnDesc, xDesc).reserve_bytes() : 0;
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t, cudnnRNNDescriptor_t rnnDesc,
                                               int32_t pseudoLayer, size_t, const void* weightSpace,
                                               int32_t linLayerID, cudnnTensorDescriptor_t,
                                               void** mAddr, cudnnTensorDescriptor_t,
                                               void** bAddr) {
  const Layer layer(rnnDesc);
  if (pseudoLayer >= layer.directions || linLayerID >= 2 * layer.gates) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  auto* const base = static_cast<std::byte*>(const_cast<void*>(weightSpace));
  *mAddr = base + layer.matrix(pseudoLayer, linLayerID) * size_of(layer.type);
  *bAddr = base + layer.bias(pseudoLayer, linLayerID) * size_of(layer.type);
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnRNNForward(
    cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnForwardMode_t fwdMode, const int32_t*,
    cudnnRNNDataDescriptor_t xDesc, const void* x, cudnnRNNDataDescriptor_t yDesc, void* y,
    cudnnTensorDescriptor_t hDesc, const void* hx, void* hy, cudnnTensorDescriptor_t cDesc,
    const void* cx, void* cy, size_t weightSpaceSize, const void* weightSpace, size_t workSpaceSize,
    void* workSpace, size_t reserveSpaceSize, void* reserveSpace) {
  const auto held = lock();
  const Problem p(rnnDesc, xDesc);
  double* const kept =
      fwdMode == CUDNN_FWD_MODE_TRAINING ? p.reserve(reserveSpace, reserveSpaceSize) : nullptr;
  use_work(handle, workSpace, workSpaceSize);
  enqueue_kernel(stream_of(handle), [p, kept, input = p.input(x), output = p.output(yDesc, y),
                                     first_h = p.state(hDesc, hx), last_h = p.state(hDesc, hy),
                                     first_c = p.state(cDesc, cx), last_c = p.state(cDesc, cy),
                                     parameters = p.parameters(weightSpace, weightSpaceSize)] {
    const Numbers w = parameters.read();
    const Numbers xs = input.read();
    Numbers h = p.read_state(first_h);
    Numbers c = p.read_state(first_c);
    Numbers ys(output.count());
    Numbers reserve(p.reserve_bytes() / sizeof(double), kActivations);
    p.for_each_cell(false, [&](int d, int t, int n) {
      double* const cell = &reserve[p.cell(d, t, n)];
      const int64_t row = p.state_row(d, n);
      for (int linear = 0; linear < 2 * p.gates; ++linear) {
        const double* const from = linear < p.gates ? &xs[p.input_row(t, n)] : &h[row];
        const int columns = p.columns(linear);
        for (int u = 0; u < p.units; ++u) {
          const double* const weights = &w[p.matrix(d, linear) + int64_t{u} * columns];
          cell[linear * p.units + u] =
              std::inner_product(from, from + columns, weights, w[p.bias(d, linear) + u]);
        }
      }
      for (int u = 0; u < p.units; ++u) {
        const Unit unit{p, cell + u};
        unit.memory() = c[row + u];
        std::tie(h[row + u], c[row + u]) = unit.advance(h[row + u]);
        ys[p.output_row(d, t, n) + u] = h[row + u];
      }
    });
    output.write(ys);
    if (last_h.data) last_h.write(h);
    if (last_c.data) last_c.write(c);
    if (kept) std::ranges::copy(reserve, kept);
  });
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnRNNBackwardData_v8(
    cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, const int32_t*,
    cudnnRNNDataDescriptor_t yDesc, const void* y, const void* dy, cudnnRNNDataDescriptor_t xDesc,
    void* dx, cudnnTensorDescriptor_t hDesc, const void* hx, const void* dhy, void* dhx,
    cudnnTensorDescriptor_t cDesc, const void* cx, const void* dcy, void* dcx,
    size_t weightSpaceSize, const void* weightSpace, size_t workSpaceSize, void* workSpace,
    size_t reserveSpaceSize, void* reserveSpace) {
  const auto held = lock();
  const Problem p(rnnDesc, xDesc);
  use_work(handle, workSpace, workSpaceSize);
  enqueue_kernel(
      stream_of(handle),
      [p, reserve = p.reserve(reserveSpace, reserveSpaceSize), output = p.output(yDesc, y),
       of_output = p.output(yDesc, dy), of_input = p.input(dx), first_h = p.state(hDesc, hx),
       first_c = p.state(cDesc, cx), of_last_h = p.state(hDesc, dhy),
       of_first_h = p.state(hDesc, dhx), of_last_c = p.state(cDesc, dcy),
       of_first_c = p.state(cDesc, dcx), parameters = p.parameters(weightSpace, weightSpaceSize)] {
        if (std::exchange(reserve[0], kGradients) != kActivations) {
          broken("the reserve space must be as a forward pass left it");
        }
        const Numbers w = parameters.read();
        const Numbers ys = output.read();
        const Numbers dys = of_output.read();
        const Numbers h0 = p.read_state(first_h);
        const Numbers c0 = p.read_state(first_c);
        Numbers dh = p.read_state(of_last_h);
        Numbers dc = p.read_state(of_last_c);
        Numbers dxs(of_input.count());
        p.for_each_cell(true, [&](int d, int t, int n) {
          double* const cell = reserve + p.cell(d, t, n);
          const int64_t row = p.state_row(d, n);
          for (int u = 0; u < p.units; ++u) {
            const Unit unit{p, cell + u};
            if (t == (d == 0 ? 0 : p.steps - 1)) unit.memory() = c0[row + u];
            dh[row + u] += dys[p.output_row(d, t, n) + u];
            unit.retreat(p.hidden_before(d, t, n, h0, ys)[u], dh[row + u], dc[row + u]);
          }
          for (int linear = 0; linear < 2 * p.gates; ++linear) {
            double* const to = linear < p.gates ? &dxs[p.input_row(t, n)] : &dh[row];
            const int columns = p.columns(linear);
            for (int k = 0; k < p.units * columns; ++k) {
              to[k % columns] += cell[linear * p.units + k / columns] * w[p.matrix(d, linear) + k];
            }
          }
        });
        of_input.write(dxs);
        if (of_first_h.data) of_first_h.write(dh);
        if (of_first_c.data) of_first_c.write(dc);
      });
  return CUDNN_STATUS_SUCCESS;
}

EMULATED cudnnStatus_t cudnnRNNBackwardWeights_v8(
    cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnWgradMode_t addGrad, const int32_t*,
    cudnnRNNDataDescriptor_t xDesc, const void* x, cudnnTensorDescriptor_t hDesc, const void* hx,
    cudnnRNNDataDescriptor_t yDesc, const void* y, size_t weightSpaceSize, void* dweightSpace,
    size_t workSpaceSize, void* workSpace, size_t reserveSpaceSize, void* reserveSpace) {
  const auto held = lock();
  if (addGrad != CUDNN_WGRAD_MODE_ADD) return CUDNN_STATUS_NOT_SUPPORTED;
  const Problem p(rnnDesc, xDesc);
  use_work(handle, workSpace, workSpaceSize);
  enqueue_kernel(stream_of(handle), [p, reserve = p.reserve(reserveSpace, reserveSpaceSize),
                                     input = p.input(x), output = p.output(yDesc, y),
                                     first_h = p.state(hDesc, hx),
                                     gradient = p.parameters(dweightSpace, weightSpaceSize)] {
    if (reserve[0] != kGradients) broken("the data's gradient must come before the weights'");
    const Numbers xs = input.read();
    const Numbers ys = output.read();
    const Numbers h0 = p.read_state(first_h);
    Numbers dw = gradient.read();
    p.for_each_cell(false, [&](int d, int t, int n) {
      for (int linear = 0; linear < 2 * p.gates; ++linear) {
        const double* const g = reserve + p.cell(d, t, n) + int64_t{linear} * p.units;
        const double* const from =
            linear < p.gates ? &xs[p.input_row(t, n)] : p.hidden_before(d, t, n, h0, ys);
        const int columns = p.columns(linear);
        for (int u = 0; u < p.units; ++u) dw[p.bias(d, linear) + u] += g[u];
        for (int k = 0; k < p.units * columns; ++k) {
          dw[p.matrix(d, linear) + k] += g[k / columns] * from[k % columns];
        }
      }
    });
    gradient.write(dw);
  });
  return CUDNN_STATUS_SUCCESS;
}

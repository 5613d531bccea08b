#include "tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace emulator {
namespace {

struct BFloat16 {
  uint16_t bits;

  explicit BFloat16(double value) {
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value));
    bits = std::isnan(value) ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <class T, class Visit>
void walk_as(const Tensor& tensor, const Visit& visit) {
  std::vector<int64_t> index(tensor.extents.size());
  T* element = reinterpret_cast<T*>(tensor.data);
  for (int64_t i = 0, count = tensor.count(); i < count; ++i) {
    visit(i, *element);
    for (size_t axis = index.size(); axis-- > 0;) {
      element += tensor.strides[axis];
      if (++index[axis] < tensor.extents[axis]) break;
      element -= tensor.strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

template <class Visit>
void walk(const Tensor& tensor, const Visit& visit) {
  if (tensor.type == CUDNN_DATA_FLOAT) return walk_as<float>(tensor, visit);
  if (tensor.type == CUDNN_DATA_DOUBLE) return walk_as<double>(tensor, visit);
  if (tensor.type == CUDNN_DATA_HALF) return walk_as<_Float16>(tensor, visit);
  walk_as<BFloat16>(tensor, visit);
}

}  // namespace

size_t size_of(cudnnDataType_t type) {
  if (type == CUDNN_DATA_DOUBLE) return 8;
  if (type == CUDNN_DATA_FLOAT) return 4;
  if (type == CUDNN_DATA_HALF || type == CUDNN_DATA_BFLOAT16) return 2;
  broken("only floating-point tensors are emulated");
}

Tensor Tensor::at(const void* address) const {
  if (reinterpret_cast<uintptr_t>(address) % size_of(type) != 0) broken("a tensor is misaligned");
  return {type, extents, strides, host_address(address, bytes())};
}

int64_t Tensor::count() const {
  int64_t product = 1;
  for (const int64_t extent : extents) product *= extent;
  return product;
}

size_t Tensor::bytes() const {
  int64_t last = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis) last += (extents[axis] - 1) * strides[axis];
  return (last + 1) * size_of(type);
}

bool Tensor::overlaps(const Tensor& other) const {
  return data < other.data + other.bytes() && other.data < data + bytes();
}

std::vector<double> Tensor::read() const {
  std::vector<double> values(count());
  walk(*this, [&](int64_t i, const auto& element) { values[i] = static_cast<double>(element); });
  return values;
}

void Tensor::write(const std::vector<double>& values, double alpha, double beta) const {
  if (std::ssize(values) != count()) broken("a result does not have its tensor's size");
  walk(*this, [&]<class T>(int64_t i, T& element) {
    const double old = beta == 0 ? 0 : beta * static_cast<double>(element);
    element = static_cast<T>(alpha * values[i] + old);
  });
}

double scale_at(const void* pointer, cudnnDataType_t type) {
  return type == CUDNN_DATA_DOUBLE ? *static_cast<const double*>(pointer)
                                   : *static_cast<const float*>(pointer);
}

std::vector<double> read_factor(const Tensor& tensor, bool uses_tf32) {
  std::vector<double> values = tensor.read();
  for (double& value : values) {
    if (!uses_tf32 || !std::isfinite(value)) continue;
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    value = std::bit_cast<float>((bits + 0x1000) & ~uint32_t{0x1FFF});
  }
  return values;
}

void enqueue_kernel(CUstream stream, std::function<void()> work) {
  enqueue(stream, is_idle() ? [] {} : std::move(work));
}

void use_workspace(CUstream stream, void* address, size_t bytes, size_t alignment) {
  if (bytes == 0) return;
  if (reinterpret_cast<uintptr_t>(address) % alignment != 0) broken("a work space is misaligned");
  // Its two ends show an overlap as well as all of it would.
  enqueue_kernel(stream, [bytes, data = host_address(address, bytes)] {
    const size_t part = std::min<size_t>(bytes, 1 << 16);
    std::memset(data, 0xFF, part);
    std::memset(data + bytes - part, 0xFF, part);
  });
}

}  // namespace emulator

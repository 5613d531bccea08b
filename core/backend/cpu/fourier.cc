// Fourier transforms in float64: by halving for a power of two, and for any other length by
// Bluestein's method, which makes it a convolution of such a length.
#include "backend/fourier.h"

#include <bit>
#include <complex>
#include <numbers>

#include "backend/cpu/typed.h"
#include "base/parallel.h"

namespace moxie::cpu {
namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

constexpr int64_t kElementsPerTask = 4096;

// exp(-2 pi i * part / whole)
Complex rotation(int64_t part, int64_t whole) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole));
}

// Unlike operator*, it does not stop to rescue infinities.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// The forward transform of one length.
class Transform {
 public:
  explicit Transform(int64_t length) : length_(length) {
    const auto n = static_cast<uint64_t>(length);
    padded_ = static_cast<int64_t>(std::has_single_bit(n) ? n : std::bit_ceil(2 * n - 1));
    for (int64_t k = 0; k < padded_ / 2; ++k) twiddles_.push_back(rotation(k, padded_));
    if (padded_ == length) return;
    filter_.resize(padded_);
    // Squares are taken modulo the period, which keeps the angles accurate.
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_.push_back(rotation(square, 2 * length));
      filter_[k] = filter_[(padded_ - k) % padded_] =
          conj(chirp_[k]) / static_cast<double>(padded_);
    }
    Signal spare(padded_);
    halve(filter_, spare);
  }

  int64_t padded_length() const { return padded_; }

  // Transforms the start of `x`. Both signals have the padded length.
  void run(Signal& x, Signal& spare) const {
    if (padded_ == length_) return halve(x, spare);
    for (int64_t k = 0; k < length_; ++k) x[k] = times(x[k], chirp_[k]);
    std::fill(x.begin() + length_, x.end(), 0);
    halve(x, spare);
    for (int64_t k = 0; k < padded_; ++k) x[k] = conj(times(x[k], filter_[k]));
    halve(x, spare);
    for (int64_t k = 0; k < length_; ++k) x[k] = times(conj(x[k]), chirp_[k]);
  }

 private:
  // Stockham's arrangement, in which the result needs no reordering.
  void halve(Signal& x, Signal& spare) const {
    const int64_t half = padded_ / 2;
    for (int64_t stride = 1; stride <= half; stride *= 2) {
      for (int64_t start = 0; start < half; start += stride) {
        const Complex twiddle = twiddles_[start];
        for (int64_t i = start; i < start + stride; ++i) {
          const Complex a = x[i];
          const Complex b = x[i + half];
          spare[i + start] = a + b;
          spare[i + start + stride] = times(a - b, twiddle);
        }
      }
      x.swap(spare);
    }
  }

  int64_t length_;
  int64_t padded_ = 0;
  Signal twiddles_;
  Signal chirp_;
  Signal filter_;
};

template <class T>
class FourierKernel final : public Kernel {
 public:
  FourierKernel(bool inverse, const Shape& shape)
      : sign_(inverse ? -1 : 1),
        length_(shape.back() / 2),
        rows_(shape.count() / shape.back()),
        transform_(length_) {}

  void run(const KernelArguments& arguments) const override {
    const int tasks = task_count(rows_, ceil_div(kElementsPerTask, length_));
    parallel_for(rows_, tasks, [&](int64_t first, int64_t last, int) {
      Signal x(transform_.padded_length());
      Signal spare(x.size());
      for (int64_t row = first; row < last; ++row) {
        const T* in = arguments.input<T>(0) + row * 2 * length_;
        T* out = arguments.output<T>() + row * 2 * length_;
        for (int64_t k = 0; k < length_; ++k) x[k] = Complex(in[2 * k], sign_ * in[2 * k + 1]);
        transform_.run(x, spare);
        for (int64_t k = 0; k < length_; ++k) {
          out[2 * k] = static_cast<T>(x[k].real());
          out[2 * k + 1] = static_cast<T>(sign_ * x[k].imag());
        }
      }
    });
  }
  std::string name() const override { return "fourier"; }

 private:
  double sign_;  // the inverse is the forward transform between two conjugations
  int64_t length_;
  int64_t rows_;
  Transform transform_;
};

void plan_fourier(const prim::Fourier& primitive, KernelPlan& plan) {
  lay_out_operands(plan, in_compute_type);
  const Layout& data = plan.inputs[0];
  plan.kernel = make_floating_kernel<FourierKernel>(data.dtype, primitive.inverse, data.shape);
}

const Implement<prim::Fourier> fourier(plan_fourier);

}  // namespace
}  // namespace moxie::cpu

// The methods of cpu/special_functions.cc. They are long, so they are not inlined.

constexpr double kPi = 3.14159265358979323846;
constexpr double kAsymptotic = 16;
constexpr int kTerms = 7;

__device__ const double kBernoulli[kTerms] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                              5.0 / 66, -691.0 / 2730, 7.0 / 6};

__device__ inline double infinity() { return __longlong_as_double(0x7FFll << 52); }

static __device__ __noinline__ double digamma(double x) {
  double sum = 0;
  if (x <= 0) {
    const double fraction = x - round(x);
    if (fraction == 0) return infinity();
    sum = -kPi / tan(kPi * fraction);
    x = 1 - x;
  }
  while (x < kAsymptotic) sum -= 1 / x++;
  sum += log(x) - 0.5 / x;
  double factor = 1;
#pragma unroll 1
  for (int i = 0; i < kTerms; ++i) {
    factor /= x * x;
    sum -= kBernoulli[i] * factor / (2 * i + 2);
  }
  return sum;
}

static __device__ __noinline__ double zeta_of_positive(double x, double order) {
  double sum = 0;
  while (x < kAsymptotic) sum += pow(x++, -order);
  const double power = pow(x, -order);
  sum += pow(x, 1 - order) / (order - 1) + power / 2;
  double factor = order * power / x / 2;
#pragma unroll 1
  for (int i = 0; i < kTerms; ++i) {
    sum += kBernoulli[i] * factor;
    const double degree = 2 * i + 2;
    factor *= (order + degree - 1) * (order + degree) / ((degree + 1) * (degree + 2) * x * x);
  }
  return sum;
}

static __device__ __noinline__ double zeta(double x, double order) {
  if (!(x <= 0)) return zeta_of_positive(x, order);
  const double fraction = x - floor(x);
  if (fraction == 0) return infinity();
  const double mirrored = zeta_of_positive(ceil(x) - x, order) - zeta_of_positive(1 - x, order);
  return zeta_of_positive(fraction, order) + pow(-1.0, order) * mirrored;
}

// The gamma and Poisson distributions, by the methods of cpu/sampling.cc.
#include "philox.cuh"

struct Parameters {
  Stream stream;
  double* results;
  Word count;
  const double* means;
};

// Two numbers strictly between 0 and 1. An element has every `count`th block of the stream.
struct Uniforms {
  double first;
  double second;

  __device__ Uniforms(const Parameters& p, Bits& next) {
    const Block block = p.stream.block(next);
    next += p.count;
    first = ((block.first_half() >> 12) + 0.5) * 0x1p-52;
    second = ((block.second_half() >> 12) + 0.5) * 0x1p-52;
  }
};

__device__ inline double draw_gamma(double shape, const Parameters& p, Bits next) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / (3 * sqrt(d));
  while (true) {
    const Uniforms polar(p, next);
    const double x = sqrt(-2 * log(polar.first)) * cos(kTurn * polar.second);
    const double root = 1 + c * x;
    const double v = root * root * root;
    const Uniforms u(p, next);
    if (v <= 0 || log(u.first) >= x * x / 2 + d * (1 - v + log(v))) continue;
    return shape < 1 ? d * v * pow(u.second, 1 / shape) : d * v;
  }
}

__device__ inline double poisson_log_mass(double k, double mean) {
  if (k < 16) return k * log(mean) - mean - lgamma(k + 1);
  const double correction = (1 - 1 / (30 * k * k)) / (12 * k);
  return k - mean - k * log1p((k - mean) / mean) - log(kTurn * k) / 2 - correction;
}

__device__ inline double draw_poisson(double mean, const Parameters& p, Bits next) {
  if (mean < 10) {
    double rest = Uniforms(p, next).first;
    int k = 0;
    for (double mass = exp(-mean); rest > mass && mass > 0x1p-60; mass *= mean / ++k) rest -= mass;
    return k;
  }
  const double b = 0.931 + 2.53 * sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  const double hat_scale = 1.1239 + 1.1328 / (b - 3.4);
  const double surely_below = 0.9277 - 3.6224 / (b - 2);
  while (true) {
    const Uniforms uniforms(p, next);
    const double u = uniforms.first - 0.5;
    const double v = uniforms.second;
    const double margin = 0.5 - fabs(u);
    const double k = floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= surely_below) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    if (log(v * hat_scale / (a / (margin * margin) + b)) <= poisson_log_mass(k, mean)) return k;
  }
}

KERNEL {
  const Word i = thread_number<Word>();
  if (i >= p.count) return;
  const double mean = p.means[i];
  const bool is_usual = mean > 0 && mean <= 0x1.fffffffffffffp1023;
  p.results[i] = !is_usual ? mean : kIsGamma ? draw_gamma(mean, p, i) : draw_poisson(mean, p, i);
}

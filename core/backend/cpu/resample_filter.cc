#include "backend/cpu/resample_filter.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace moxie::cpu {
namespace {

// Keys' kernel, with the slope that OpenCV gives it at 1.
double cubic(double distance) {
  constexpr double kSlope = -0.75;
  const double x = std::abs(distance);
  return x <= 1 ? (x - 1) * ((kSlope + 2) * x * x - x - 1) : kSlope * (x - 1) * (x - 2) * (x - 2);
}

double lanczos(double distance) {
  if (distance == std::round(distance)) return distance == 0 ? 1 : 0;
  const double x = std::numbers::pi * distance;
  return 4 * std::sin(x) * std::sin(x / 4) / (x * x);
}

double triangle(double distance) { return 1 - std::abs(distance); }

int64_t floor_of(double x) { return static_cast<int64_t>(std::floor(x)); }

template <class Real>
class FilterBuilder {
 public:
  FilterBuilder(int64_t from, int64_t to) : from_(from), to_(to) {}

  // `shrinks` is about the whole image.
  Filter<Real> build(Interpolation interpolation, bool shrinks) && {
    filter_.runs.reserve(to_);
    for (int64_t i = 0; i < to_; ++i) add_pixel(from_ == to_ ? kCopy : interpolation, shrinks, i);
    return std::move(filter_);
  }

 private:
  static constexpr Interpolation kCopy = Interpolation::kNearest;

  void add_pixel(Interpolation interpolation, bool shrinks, int64_t index) {
    const auto i = static_cast<double>(index);
    const auto from = static_cast<double>(from_);
    const auto to = static_cast<double>(to_);
    // Where a quotient is a whole number, its rounding decides which pixel OpenCV takes.
    const double growth = to / from;
    const double rounded_begin = i * (1 / growth);
    const double begin = i * from / to;
    const double end = (i + 1) * from / to;
    const double centre = (begin + end - 1) / 2;
    const auto one = [](double) { return 1.0; };
    switch (interpolation) {
      case Interpolation::kNearest:
        return add_run(floor_of(rounded_begin), floor_of(rounded_begin), one);
      case Interpolation::kLinear:
        return add_around(centre, 1, triangle);
      case Interpolation::kCubic:
        return add_around(centre, 2, cubic);
      case Interpolation::kLanczos:
        return add_around(centre, 4, lanczos);
      case Interpolation::kLinearBetweenCorners:
        return add_around(i * (from - 1) / std::max(to - 1, 1.0), 1, triangle);
      case Interpolation::kMeanOfOverlapped:
        return add_run(floor_of(begin), -floor_of(-end) - 1, one);
      case Interpolation::kArea:
        break;
    }
    if (shrinks) {
      return add_run(floor_of(begin), -floor_of(-end) - 1,
                     [&](double at) { return std::min(end, at + 1) - std::max(begin, at); });
    }
    // OpenCV then blends two pixels along both axes, even if one axis shrinks.
    const double first = std::floor(rounded_begin);
    const auto beyond = static_cast<float>(std::max(i + 1 - (first + 1) * growth, 0.0));
    add_around(first + (beyond - std::floor(beyond)), 1, triangle);
  }

  void add_around(double centre, int64_t radius, double (*kernel)(double)) {
    add_run(floor_of(centre) - radius + 1, floor_of(centre) + radius,
            [&](double at) { return kernel(at - centre); });
  }

  // Scales the weights to a sum of 1.
  template <class Weight>
  void add_run(int64_t first, int64_t last, const Weight& weight) {
    const auto inside = [&](int64_t at) { return std::clamp<int64_t>(at, 0, from_ - 1); };
    run_.assign(inside(last) - inside(first) + 1, 0);
    for (int64_t at = first; at <= last; ++at) {
      run_[inside(at) - inside(first)] += weight(static_cast<double>(at));
    }
    const double total = std::accumulate(run_.begin(), run_.end(), 0.0);
    for (const double part : run_) filter_.weights.push_back(static_cast<Real>(part / total));
    filter_.runs.push_back({inside(first), std::ssize(run_)});
  }

  int64_t from_;
  int64_t to_;
  std::vector<double> run_;
  Filter<Real> filter_;
};

// Runs only move forward, so those that hold an old pixel are themselves a run.
template <class Real>
Filter<Real> adjoint(const Filter<Real>& filter, int64_t old_count) {
  std::vector<int64_t> starts{0};
  for (const auto& run : filter.runs) starts.push_back(starts.back() + run.count);
  const auto& runs = filter.runs;
  Filter<Real> result;
  int64_t first = 0;
  for (int64_t at = 0; at < old_count; ++at) {
    while (first < std::ssize(runs) && runs[first].first + runs[first].count <= at) ++first;
    int64_t end = first;
    for (; end < std::ssize(runs) && runs[end].first <= at; ++end) {
      result.weights.push_back(filter.weights[starts[end] + at - runs[end].first]);
    }
    result.runs.push_back({end > first ? first : 0, end - first});
  }
  return result;
}

}  // namespace

template <class Real>
Filters<Real>::Filters(const prim::Resize& resize, const Dims& from, const Dims& to) {
  const Dims& before = resize.is_adjoint ? to : from;
  const Dims& after = resize.is_adjoint ? from : to;
  const bool shrinks = after[0] <= before[0] && after[1] <= before[1];
  vertical = FilterBuilder<Real>(before[0], after[0]).build(resize.vertical, shrinks);
  horizontal = FilterBuilder<Real>(before[1], after[1]).build(resize.horizontal, shrinks);
  if (resize.is_adjoint) {
    vertical = adjoint(vertical, before[0]);
    horizontal = adjoint(horizontal, before[1]);
  }
}

template struct Filters<float>;
template struct Filters<double>;

}  // namespace moxie::cpu

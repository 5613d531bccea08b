#pragma once

#include <mxnet-cpp/ndarray.h>

namespace mxnet {
namespace cpp {

/// Chooses by the name how to fill an array. Of its subclasses here, none looks at the name.
class Initializer {
 public:
  virtual ~Initializer() = default;

  static bool StringStartWith(const std::string& name, const std::string& check_str) {
    return name.compare(0, check_str.size(), check_str) == 0;
  }
  static bool StringEndWith(const std::string& name, const std::string& check_str) {
    return name.size() >= check_str.size() &&
           name.compare(name.size() - check_str.size(), check_str.size(), check_str) == 0;
  }

  virtual void operator()(const std::string& name, NDArray* arr) {
    static const std::pair<const char*, void (Initializer::*)(NDArray*)> kEndings[] = {
        {"bias", &Initializer::InitBias},        {"gamma", &Initializer::InitGamma},
        {"beta", &Initializer::InitBeta},        {"weight", &Initializer::InitWeight},
        {"moving_mean", &Initializer::InitZero}, {"moving_var", &Initializer::InitOne},
        {"moving_avg", &Initializer::InitZero},  {"moving_inv_var", &Initializer::InitZero},
        {"min", &Initializer::InitZero},         {"max", &Initializer::InitOne}};
    CHECK_NOTNULL(arr);
    if (StringStartWith(name, "upsampling")) return InitBilinear(arr);
    for (const auto& ending : kEndings) {
      if (StringEndWith(name, ending.first)) return (this->*ending.second)(arr);
    }
    InitDefault(arr);
  }

 protected:
  virtual void InitBilinear(NDArray* arr) { fill(*arr, "bilinear", {}); }
  virtual void InitZero(NDArray* arr) { *arr = 0; }
  virtual void InitOne(NDArray* arr) { *arr = 1; }
  virtual void InitBias(NDArray* arr) { *arr = 0; }
  virtual void InitGamma(NDArray* arr) { *arr = 1; }
  virtual void InitBeta(NDArray* arr) { *arr = 0; }
  /// These two leave the array as it is.
  virtual void InitWeight(NDArray* /*arr*/) {}
  virtual void InitDefault(NDArray* /*arr*/) {}

  /// Draws the array as a weight, by one of the library's initializers.
  static void fill(const NDArray& array, const char* kind, const ::moxie::Options& options) {
    const ::moxie::ownership::Handle<MoxieInitializer, MoxieInitializerFree> initializer(
        moxie_detail::ask_with<MoxieInitializer>(options, MoxieInitializerCreate, kind));
    moxie_detail::check(MoxieInitializerApply(initializer.handle(), "weight", array.handle()));
  }
};

class Constant : public Initializer {
 public:
  explicit Constant(float value) : value(value) {}
  void operator()(const std::string& /*name*/, NDArray* arr) override {
    *CHECK_NOTNULL(arr) = value;
  }

 protected:
  float value;
};

class Zero : public Constant {
 public:
  Zero() : Constant(0) {}
};

class One : public Constant {
 public:
  One() : Constant(1) {}
};

class Uniform : public Initializer {
 public:
  explicit Uniform(float scale) : Uniform(-scale, scale) {}
  Uniform(float begin, float end) : begin(begin), end(end) {}
  void operator()(const std::string& /*name*/, NDArray* arr) override {
    NDArray::SampleUniform(begin, end, arr);
  }

 protected:
  float begin, end;
};

class Normal : public Initializer {
 public:
  Normal(float mu, float sigma) : mu(mu), sigma(sigma) {}
  void operator()(const std::string& /*name*/, NDArray* arr) override {
    NDArray::SampleGaussian(mu, sigma, arr);
  }

 protected:
  float mu, sigma;
};

class Bilinear : public Initializer {
 public:
  void operator()(const std::string& /*name*/, NDArray* arr) override {
    InitBilinear(CHECK_NOTNULL(arr));
  }
};

/// The scale, or sigma, is sqrt(magnitude / fan). A vector counts as a matrix of one column.
class Xavier : public Initializer {
 public:
  enum RandType { gaussian, uniform } rand_type;
  enum FactorType { avg, in, out } factor_type;
  float magnitude;

  Xavier(RandType rand_type = gaussian, FactorType factor_type = avg, float magnitude = 3)
      : rand_type(rand_type), factor_type(factor_type), magnitude(magnitude) {}

  void operator()(const std::string& /*name*/, NDArray* arr) override {
    const std::vector<mx_uint> shape = CHECK_NOTNULL(arr)->GetShape();
    const char* const factors[] = {"avg", "in", "out"};
    fill(shape.size() == 1 ? arr->Reshape(Shape(shape[0], 1)) : *arr, "xavier",
         {{"rnd_type", rand_type == gaussian ? "gaussian" : "uniform"},
          {"factor_type", factors[factor_type]},
          {"magnitude", magnitude}});
  }
};

class MSRAPrelu : public Xavier {
 public:
  explicit MSRAPrelu(FactorType factor_type = avg, float slope = 0.25F)
      : Xavier(gaussian, factor_type, 2 / (1 + slope * slope)) {}
};

}  // namespace cpp
}  // namespace mxnet

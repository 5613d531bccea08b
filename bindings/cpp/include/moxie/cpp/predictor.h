// Inference between buffers of the program's own.
#pragma once

#include <moxie/cpp/symbol.h>
#include <mxnet/c_predict_api.h>

namespace moxie::inline v1 {

/// A model, bound to shapes of float32 inputs. One thread uses it at a time; `reshaped` makes
/// others on the same weights. For other dtypes, use a Module.
class Predictor : public ownership::Handle<PredictorHandle, MXPredFree> {
 public:
  using Handle::Handle;
  /// Takes the contents of a .params file. For inner layers, pass `symbol.internals()[name]`.
  Predictor(const Symbol& symbol, std::span<const char> parameters, const Shapes& inputs,
            Device device = {}) {
    if (!std::in_range<int>(parameters.size())) {
      detail::fail("expected parameters of under 2 GiB, found ", parameters.size(), " bytes");
    }
    detail::PackedShapes<uint32_t> given(inputs);
    *this = Predictor(detail::ask<PredictorHandle>(
        MXPredCreate, symbol.to_json().c_str(), parameters.data(),
        static_cast<int>(parameters.size()), device.type, device.id, given.size, given.keys.data(),
        given.offsets.data(), given.extents.data()));
  }
  /// Opens PREFIX-symbol.json and PREFIX-EPOCH.params, which may have any size.
  static Predictor load(const std::string& prefix, int64_t epoch, const Shapes& inputs,
                        Device device = {}) {
    const detail::ShapeColumns list(inputs);
    return Predictor(detail::ask<PredictorHandle>(
        MoxiePredictorLoad, detail::c_string(prefix), epoch, device.type, device.id, list.size,
        list.keys.data(), list.ranks.data(), list.values.data(), nullptr));
  }

  /// Another predictor on the same weights, for other shapes or another thread.
  Predictor reshaped(const Shapes& inputs) const {
    detail::PackedShapes<uint32_t> given(inputs);
    return Predictor(detail::ask<PredictorHandle>(MXPredReshape, given.size, given.keys.data(),
                                                  given.offsets.data(), given.extents.data(),
                                                  handle()));
  }

  void set_input(const std::string& name, std::span<const float> values) const {
    detail::check(MXPredSetInput(handle(), detail::c_string(name), values.data(), count(values)));
  }
  void forward() const { detail::check(MXPredForward(handle())); }
  Shape output_shape(uint32_t index = 0) const {
    uint32_t* extents = nullptr;
    const auto rank = detail::ask<uint32_t>(MXPredGetOutputShape, handle(), index, &extents);
    return {extents, extents + rank};
  }
  /// Fills a buffer of the output's size.
  void get_output(uint32_t index, std::span<float> values) const {
    const auto dtype = static_cast<DType>(detail::ask<int>(MXPredGetOutputType, handle(), index));
    if (dtype != DType::kFloat32) detail::fail("output ", index, " is ", dtype, ", not float32");
    detail::check(MXPredGetOutput(handle(), index, values.data(), count(values)));
  }

  /// Sets the input "data", runs, and gives the first output.
  std::vector<float> operator()(std::span<const float> data) const {
    set_input("data", data);
    forward();
    std::vector<float> output(static_cast<size_t>(detail::product(output_shape())));
    get_output(0, output);
    return output;
  }

 private:
  static uint32_t count(std::span<const float> values) {
    if (std::in_range<uint32_t>(values.size())) return static_cast<uint32_t>(values.size());
    detail::fail("expected a buffer of under 2^32 elements, found ", values.size());
  }
};

}  // namespace moxie::inline v1

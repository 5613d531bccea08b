// A wrapper for the predict API.
#pragma once

#include <mxnet/c_predict_api.h>

#include "support/symbol.h"

namespace test {

// The contents of a model's two files.
struct Model {
  std::string json;
  std::string parameters;
};

class Predictor : public Handle<MXPredFree> {
 public:
  using Handle::Handle;

  // Calls one of the MXPredCreate functions, with the parameters that it has after the shapes.
  template <class Function, class... Rest>
  static int call(Function function, const Model& model, const NamedShapes& shapes, Rest... rest) {
    PackedShapes<uint32_t> given(shapes);
    return function(model.json.c_str(), model.parameters.data(), int(model.parameters.size()),
                    device_kind, 0, given.count, given.keys.data(), given.offsets.data(),
                    given.extents.data(), rest...);
  }
  static Predictor create(const Model& model, const NamedShapes& shapes) {
    return make<Predictor>([&](void** out) { return call(MXPredCreate, model, shapes, out); });
  }
  Predictor reshaped(const NamedShapes& shapes) const {
    PackedShapes<uint32_t> given(shapes);
    return make<Predictor>(MXPredReshape, given.count, given.keys.data(), given.offsets.data(),
                           given.extents.data(), get());
  }

  // T must be as large as the dtype, here and in `forward`.
  template <class T = float>
  void set(const std::string& name, const std::vector<T>& values) const {
    ok(MXPredSetInput(get(), name.c_str(), reinterpret_cast<const float*>(values.data()),
                      values.size()));
  }
  Shape output_shape(uint32_t index = 0) const {
    uint32_t* extents = nullptr;
    uint32_t rank = 0;
    ok(MXPredGetOutputShape(get(), index, &extents, &rank));
    return {extents, extents + rank};
  }
  template <class T = float>
  std::vector<T> forward(uint32_t index = 0) const {
    ok(MXPredForward(get()));
    std::vector<T> values(count_of(output_shape(index)));
    ok(MXPredGetOutput(get(), index, reinterpret_cast<float*>(values.data()), values.size()));
    return values;
  }
};

}  // namespace test

// Inference programs name this behind a switch, so it must compile although there is no TensorRT.
#pragma once

#include <mxnet-cpp/symbol.h>

namespace mxnet {
namespace cpp {
namespace contrib {

inline void InitTensorRTParams(const Symbol& /*symbol*/, std::map<std::string, NDArray>* /*args*/,
                               std::map<std::string, NDArray>* /*aux*/) {
  moxie_detail::fail("InitTensorRTParams: support for TensorRT is not implemented");
}

}  // namespace contrib
}  // namespace cpp
}  // namespace mxnet

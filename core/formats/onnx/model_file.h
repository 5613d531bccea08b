// An .onnx file, parsed, and the tensors in it and beside it.
#pragma once

#include <onnx.pb.h>

#include <filesystem>

#include "array/array.h"

namespace moxie::onnx_format {

class ModelFile {
 public:
  explicit ModelFile(const std::string& path);

  onnx::ModelProto& model() const { return *model_; }
  // It frees the message's own copy of the elements.
  Array take(onnx::TensorProto& tensor) const;

 private:
  Array read_external(const onnx::TensorProto& tensor, const TensorType& type) const;

  std::filesystem::path path_;
  google::protobuf::Arena arena_;
  onnx::ModelProto* model_;
};

void store(const Array& array, onnx::TensorProto& tensor);
void write_model(const std::string& path, const onnx::ModelProto& model);

}  // namespace moxie::onnx_format

#include "formats/onnx/model_file.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <climits>
#include <cstring>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/file_kind.h"
#include "formats/raw_array.h"
#include "ops/onnx/call.h"

namespace moxie::onnx_format {
namespace {

namespace fs = std::filesystem;
namespace protobuf = google::protobuf;

constexpr int kBlockBytes = 1 << 16;

// Two bytes of a file can make a message of hundreds, so this stops a parse that outgrows its
// input.
class WatchedInput final : public protobuf::io::CopyingInputStream {
 public:
  WatchedInput(InputFile& file, const protobuf::Arena& arena) : file_(file), arena_(arena) {}

  int Read(void* buffer, int size) override {
    constexpr uint64_t kAllowance = 256 << 20;
    constexpr uint64_t kGrowth = 16;
    MOXIE_REQUIRE(arena_.SpaceAllocated() <= kAllowance + kGrowth * bytes_read_,
                  "the data is damaged: its first {} bytes would take {} MB of memory", bytes_read_,
                  arena_.SpaceAllocated() >> 20);
    const size_t count = file_.read(buffer, size);
    bytes_read_ += count;
    return static_cast<int>(count);
  }

 private:
  InputFile& file_;
  const protobuf::Arena& arena_;
  uint64_t bytes_read_ = 0;
};

class Output final : public protobuf::io::CopyingOutputStream {
 public:
  explicit Output(AtomicFile& file) : file_(file) {}

  // The adaptor's destructor writes too, so a failure must wait until that is over.
  bool Write(const void* buffer, int size) override {
    try {
      file_.write({static_cast<const char*>(buffer), static_cast<size_t>(size)});
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }

  std::exception_ptr failure;

 private:
  AtomicFile& file_;
};

// Narrow types are kept one to each int32, whose first bytes they are.
template <class T>
Array from_field(const protobuf::RepeatedField<T>& field, const TensorType& type) {
  MOXIE_REQUIRE(field.size() == type.shape.count(), "expected {} elements for shape {}, found {}",
                type.shape.count(), type.shape, field.size());
  const int64_t size = size_of(type.dtype);
  return filled_array(type, [&](std::span<std::byte> bytes) {
    for (int i = 0; i < field.size(); ++i) std::memcpy(&bytes[i * size], &field[i], size);
  });
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

ModelFile::ModelFile(const std::string& path)
    : path_(path), model_(protobuf::Arena::CreateMessage<onnx::ModelProto>(&arena_)) {
  InputFile file(path);
  require_within(Limit::kFileBytes, file.size());
  char start[kSignatureBytes];
  refuse_other_kinds({start, file.read_at(0, start, sizeof start)}, FileKind::kOnnx,
                     "an ONNX model");
  MOXIE_REQUIRE(file.size() <= INT_MAX,
                "expected an ONNX model, which has under 2 GB, found {} bytes", file.size());
  WatchedInput input(file, arena_);
  protobuf::io::CopyingInputStreamAdaptor stream(&input, kBlockBytes);
  MOXIE_REQUIRE(model_->ParseFromZeroCopyStream(&stream),
                "expected an ONNX model, found data that is truncated, damaged or of another kind");
  MOXIE_REQUIRE(model_->has_graph(), "expected an ONNX model, found {}",
                file.size() == 0 ? "an empty file" : "data without a graph");
}

Array ModelFile::take(onnx::TensorProto& tensor) const {
  const TensorType type{onnx_ops::shape_of({tensor.dims().begin(), tensor.dims().end()}),
                        onnx_ops::dtype_from_onnx(tensor.data_type())};
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) return read_external(tensor, type);
  if (tensor.has_raw_data()) {
    const std::string raw = std::move(*tensor.mutable_raw_data());
    MOXIE_REQUIRE(std::ssize(raw) == type.bytes(), "expected {} bytes for {}, found {}",
                  type.bytes(), type, raw.size());
    return filled_array(type, [&](std::span<std::byte> bytes) {
      std::memcpy(bytes.data(), raw.data(), raw.size());
    });
  }
  if (type.dtype == DType::kFloat32) return from_field(tensor.float_data(), type);
  if (type.dtype == DType::kFloat64) return from_field(tensor.double_data(), type);
  if (type.dtype == DType::kInt64) return from_field(tensor.int64_data(), type);
  return from_field(tensor.int32_data(), type);
}

Array ModelFile::read_external(const onnx::TensorProto& tensor, const TensorType& type) const {
  std::string location;
  int64_t offset = 0;
  int64_t length = type.bytes();
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_integer(entry.value()).value_or(-1);
    if (entry.key() == "length") length = parse_integer(entry.value()).value_or(-1);
  }
  // A hub's cache links both the model and its data to files that lie together elsewhere.
  const fs::path folder = fs::canonical(fs::absolute(path_).parent_path());
  const bool stays_inside = location.find('\0') == std::string::npos &&
                            fs::path(location).is_relative() &&
                            lies_in((folder / location).lexically_normal(), folder);
  std::error_code unreachable;
  const fs::path real =
      stays_inside ? fs::weakly_canonical(folder / location, unreachable) : fs::path();
  MOXIE_REQUIRE(lies_in(real, folder) || lies_in(real, fs::canonical(path_).parent_path()),
                "expected external data inside the model's folder, found {}",
                moxie::quoted(location));
  return in_file(real.native(), [&] {
    const InputFile file(real);
    MOXIE_REQUIRE(length == type.bytes() && offset >= 0 && length <= file.size() - offset,
                  "expected {} bytes for {} within the file's {}, found {} at offset {}",
                  type.bytes(), type, file.size(), length, offset);
    return filled_array(type, [&](std::span<std::byte> bytes) {
      MOXIE_REQUIRE(file.read_at(offset, bytes.data(), bytes.size()) == bytes.size(),
                    "the file shrank while it was read");
    });
  });
}

void store(const Array& array, onnx::TensorProto& tensor) {
  tensor.set_data_type(onnx_ops::onnx_code_of(array.dtype()));
  tensor.mutable_dims()->Add(array.shape().begin(), array.shape().end());
  array.read(
      [&](std::span<const std::byte> bytes) { tensor.set_raw_data(bytes.data(), bytes.size()); });
}

void write_model(const std::string& path, const onnx::ModelProto& model) {
  MOXIE_REQUIRE(model.ByteSizeLong() <= INT_MAX, ErrorKind::kNotImplemented,
                "writing a model of over 2 GB, which needs external data, is not implemented");
  AtomicFile file(path);
  Output output(file);
  {
    protobuf::io::CopyingOutputStreamAdaptor stream(&output, kBlockBytes);
    model.SerializeToZeroCopyStream(&stream);
  }
  if (output.failure) std::rethrow_exception(output.failure);
  file.commit();
}

}  // namespace moxie::onnx_format

#include "formats/safetensors.h"

#include "array/sparse.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/settings.h"
#include "base/text.h"
#include "formats/raw_array.h"

namespace moxie {
namespace {

using Json = nlohmann::json;
using Length = uint64_t;  // of the header

constexpr std::string_view kMetadata = "__metadata__";

struct NamedType {
  std::string_view name;
  DType dtype;
};

constexpr NamedType kTypes[] = {
    {"F32", DType::kFloat32},   {"F64", DType::kFloat64}, {"F16", DType::kFloat16},
    {"BF16", DType::kBFloat16}, {"U8", DType::kUInt8},    {"I8", DType::kInt8},
    {"I32", DType::kInt32},     {"I64", DType::kInt64},   {"BOOL", DType::kBool}};

struct Tensor {
  std::string name;
  TensorType type;
  std::pair<int64_t, int64_t> offsets;
};

Dims counts_of(const Json& entry, const char* key) {
  const auto is_count = [](const Json& item) {
    return item.is_number_unsigned() && item.get<int64_t>() >= 0;
  };
  const auto list = entry.find(key);
  MOXIE_REQUIRE(
      list != entry.end() && list->is_array() && std::all_of(list->begin(), list->end(), is_count),
      "expected '{}' to be a list of whole numbers from 0", key);
  Dims counts;
  for (const Json& item : *list) counts.push_back(item.get<int64_t>());
  return counts;
}

Tensor parse_entry(const std::string& name, const Json& entry) {
  MOXIE_REQUIRE(entry.contains("dtype") && entry["dtype"].is_string(),
                "expected an object with a 'dtype'");
  const auto& dtype = entry["dtype"].get_ref<const std::string&>();
  const auto* known = std::ranges::find(kTypes, dtype, &NamedType::name);
  MOXIE_REQUIRE(known != std::end(kTypes), ErrorKind::kNotImplemented,
                "the dtype {} is not implemented", moxie::quoted(dtype));
  TensorType type{counts_of(entry, "shape"), known->dtype};
  const Dims offsets = counts_of(entry, "data_offsets");
  MOXIE_REQUIRE(offsets.size() == 2 && offsets[1] - offsets[0] == type.bytes(),
                "expected offsets {} bytes apart for {}, found {}", type.bytes(), type, offsets);
  if (type.shape.rank() == 0 && !numpy_shapes()) type.shape = {1};
  return {name, type, {offsets[0], offsets[1]}};
}

std::vector<Tensor> parse_header(const std::string& text) {
  require_json_within_limits(text);
  const Json header = Json::parse(text, nullptr, false);
  MOXIE_REQUIRE(header.is_object(), "the data is damaged: expected a header that is a JSON object");
  std::vector<Tensor> tensors;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadata) continue;
    tensors.push_back(in_context([&] { return "tensor " + moxie::quoted(item.key()); },
                                 [&] { return parse_entry(item.key(), item.value()); }));
  }
  std::ranges::stable_sort(tensors, {}, &Tensor::offsets);
  return tensors;
}

}  // namespace

bool is_safetensors(std::string_view start) {
  using namespace std::string_view_literals;
  // The upper half of a length, and the header's start.
  return start.size() > sizeof(Length) &&
         start.substr(sizeof(Length) / 2).starts_with("\0\0\0\0{"sv);
}

NamedArrays read_safetensors(uint64_t size, FunctionRef<void(void*, size_t)> read) {
  require_within(Limit::kFileBytes, static_cast<int64_t>(size));
  Length length = 0;
  read(&length, sizeof length);
  MOXIE_REQUIRE(length <= size - sizeof length,
                "the data is truncated or damaged: expected a header of {} bytes, found only {}",
                length, size - sizeof length);
  require_within(Limit::kJsonBytes, static_cast<int64_t>(length));
  std::string text(length, '\0');
  read(text.data(), length);

  const std::vector<Tensor> tensors = parse_header(text);
  int64_t end = 0;
  for (const auto& [name, type, offsets] : tensors) {
    MOXIE_REQUIRE(offsets.first == end,
                  "the data is damaged: expected tensor {} at offset {}, found it at {}",
                  moxie::quoted(name), end, offsets.first);
    end = offsets.second;
  }
  const uint64_t rest = size - sizeof length - length;
  MOXIE_REQUIRE(std::cmp_equal(end, rest),
                "the data is truncated or damaged: expected {} bytes of tensors, found {}", end,
                rest);
  NamedArrays contents;
  for (const Tensor& tensor : tensors) {
    contents.names.push_back(tensor.name);
    contents.arrays.push_back(filled_array(
        tensor.type, [&](std::span<std::byte> bytes) { read(bytes.data(), bytes.size()); }));
  }
  return contents;
}

void write_safetensors(AtomicFile& file, const NamedArrays& contents) {
  MOXIE_REQUIRE(contents.names.size() == contents.arrays.size(),
                "a safetensors file needs a name for each array, found {} for {}",
                contents.names.size(), contents.arrays.size());
  std::vector<std::pair<std::string, Array>> sorted;
  for (size_t i = 0; i < contents.names.size(); ++i) {
    const Array& array = sorted.emplace_back(contents.names[i], contents.arrays[i]).second;
    MOXIE_REQUIRE(array.storage_type() == StorageType::kDense,
                  "a safetensors file holds only dense arrays, and {} is none",
                  moxie::quoted(contents.names[i]));
  }
  // With the widest first, every array is aligned for readers that map the file.
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& entry) { return size_of(entry.second.dtype()); });
  Json header = Json::object();
  int64_t end = 0;
  for (const auto& [name, array] : sorted) {
    MOXIE_REQUIRE(name != kMetadata && !header.contains(name), "the name {} is taken",
                  moxie::quoted(name));
    header[name] = {{"dtype", std::ranges::find(kTypes, array.dtype(), &NamedType::dtype)->name},
                    {"shape", std::vector(array.shape().begin(), array.shape().end())},
                    {"data_offsets", {end, end + array.type().bytes()}}};
    end += array.type().bytes();
  }
  std::string text = header.dump();
  const Length length = round_up(std::ssize(text), sizeof(Length));
  text.resize(length, ' ');
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(text);
  for (const auto& [name, array] : sorted)
    array.read([&](std::span<const std::byte> bytes) { file.write(bytes); });
}

}  // namespace moxie

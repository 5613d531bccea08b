#include "formats/params.h"

#include <cstring>

#include "array/rows.h"
#include "array/sparse.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/settings.h"
#include "base/text.h"
#include "formats/file_kind.h"
#include "formats/raw_array.h"
#include "formats/safetensors.h"

namespace moxie {
namespace {

constexpr uint64_t kListMagic = 0x112;
// A record that starts with none of these is older still, and starts with its rank.
constexpr uint32_t kVersion1 = 0xF993FAC8;
constexpr uint32_t kVersion2 = 0xF993FAC9;  // adds the storage type
constexpr uint32_t kVersion3 = 0xF993FACA;  // has NumPy's shapes
constexpr uint64_t kMaxArrays = 1 << 20;

// Hands out the fields of an input of known size, so that no count is believed before the bytes
// that it promises are known to be there.
class Reader {
 public:
  using Fill = FunctionRef<void(void* destination, size_t bytes)>;
  Reader(uint64_t size, Fill fill) : size_(size), fill_(fill) {}

  // Where the latest field starts.
  uint64_t field_offset() const { return field_offset_; }

  void expect(uint64_t bytes, std::string_view what) {
    field_offset_ = offset_;
    MOXIE_REQUIRE(bytes <= size_ - offset_,
                  "the data is truncated or damaged: expected {} bytes for {}, found only {}",
                  bytes, what, size_ - offset_);
  }

  void read(void* destination, uint64_t bytes, std::string_view what) {
    expect(bytes, what);
    if (bytes > 0) fill_(destination, bytes);
    offset_ += bytes;
  }

  template <class T>
  T read(std::string_view what) {
    T value{};
    read(&value, sizeof value, what);
    return value;
  }

 private:
  uint64_t size_;
  Fill fill_;
  uint64_t offset_ = 0;
  uint64_t field_offset_ = 0;
};

// Unknown for an array that is none.
Shape read_shape(Reader& in, uint32_t version) {
  const bool has_version = version >= kVersion1 && version <= kVersion3;
  MOXIE_REQUIRE(has_version || version <= kMaxRank,
                "the data is damaged: expected the start of an array, found {:#010x}", version);
  const int64_t rank = has_version ? in.read<int32_t>("the rank") : int64_t{version};
  MOXIE_REQUIRE(rank >= -1 && rank <= kMaxRank, "expected a rank of at most {}, found {}", kMaxRank,
                rank);
  if (rank == -1 || (rank == 0 && version != kVersion3)) return Shape::unknown();
  Shape shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t extent =
        has_version ? in.read<int64_t>("an extent") : in.read<uint32_t>("an extent");
    MOXIE_REQUIRE(extent >= (version == kVersion3 ? kUnknownExtent : 0),
                  "the data is damaged: expected an extent, found {}", extent);
    shape.push_back(extent);
  }
  return shape;
}

Array read_values(Reader& in, const TensorType& type) {
  in.expect(type.bytes(), fmt::format("the values of {}", type));
  return filled_array(
      type, [&](std::span<std::byte> bytes) { in.read(bytes.data(), bytes.size(), "the values"); });
}

Array read_sparse(Reader& in, StorageType storage, const TensorType& type, const Shape& stored) {
  std::vector<Shape> shapes;  // of indptr if there is one, and of the indices
  for (int i = 0; i < (storage == StorageType::kCsr ? 2 : 1); ++i) {
    const DType dtype = dtype_from_code(in.read<int32_t>("the dtype of indices"));
    MOXIE_REQUIRE(dtype == DType::kInt64, "expected indices of int64, found {}", dtype);
    shapes.push_back(read_shape(in, kVersion2));
  }
  const Array values = read_values(in, {stored, type.dtype});
  std::vector<Indices> lists(2 - shapes.size());
  for (const Shape& shape : shapes) {
    lists.push_back(index_list(read_values(in, {shape, DType::kInt64})));
  }
  const bool is_csr = storage == StorageType::kCsr;
  MOXIE_REQUIRE(is_csr ? type.shape.rank() == 2 : type.shape.rank() > 0,
                "the data is damaged: expected the shape of a {} array, found {}", storage,
                type.shape);
  // MXNet leaves out the indptr of a matrix that nothing has been written to.
  if (is_csr && lists[0].empty() && lists[1].empty()) return zeros_stored_as(storage, type);
  type.bytes();
  const SparseParts parts{std::make_shared<const Pattern>(std::move(lists[1]), std::move(lists[0])),
                          values};
  Array array = sparse_array(storage, type.shape, parts);
  set_parts(array, parts, false);
  parts_of(array);
  return array;
}

// The two conventions for shapes give the same bytes different meanings.
void require_shape_mode(uint32_t version) {
  if (version == kVersion3) {
    MOXIE_REQUIRE(numpy_shapes(), "it was saved in NumPy-shape mode; turn that on to load it");
  } else {
    MOXIE_REQUIRE(numpy_shape_mode() != NumpyShapeMode::kThisThread,
                  "it was saved outside NumPy-shape mode; turn that off to load it");
  }
}

Array read_array(Reader& in) {
  const auto version = in.read<uint32_t>("the start of an array");
  require_shape_mode(version);
  const bool has_storage = version == kVersion2 || version == kVersion3;
  const int32_t code = has_storage ? in.read<int32_t>("the storage type") : 0;
  MOXIE_REQUIRE(code >= -1 && code <= static_cast<int>(StorageType::kCsr),
                "the data is damaged: expected a storage type, found {}", code);
  const Shape stored = code > 0 ? read_shape(in, version) : Shape();
  const Shape shape = read_shape(in, version);
  if (!shape.is_complete()) return {};
  in.read<uint64_t>("the device");
  const TensorType type{shape, dtype_from_code(in.read<int32_t>("the dtype"))};
  return code > 0 ? read_sparse(in, storage_from_code(code), type, stored) : read_values(in, type);
}

NamedArrays read_list(Reader& in) {
  const auto magic = in.read<uint64_t>("the magic number");
  MOXIE_REQUIRE(magic == kListMagic,
                "expected a .params file, whose magic number is {:#x}, found {:#x}", kListMagic,
                magic);
  in.read<uint64_t>("the header");
  const auto count = in.read<uint64_t>("the number of arrays");
  MOXIE_REQUIRE(count <= kMaxArrays, "the data is damaged: expected at most {} arrays, found {}",
                kMaxArrays, count);
  NamedArrays contents;
  for (uint64_t i = 0; i < count; ++i) {
    contents.arrays.push_back(
        in_context([&] { return fmt::format("array {} of {}", i + 1, count); },
                   [&] { return read_array(in); }));
  }
  const auto names = in.read<uint64_t>("the number of names");
  MOXIE_REQUIRE(names == 0 || names == count,
                "the data is damaged: expected {} names or none, found {}", count, names);
  for (uint64_t i = 0; i < names; ++i) {
    const auto length = in.read<uint64_t>("the length of a name");
    in.expect(length, "a name");
    in.read(contents.names.emplace_back(length, '\0').data(), length, "a name");
  }
  return contents;
}

template <class Result>
Result read_with_offset(Result (*read)(Reader&), uint64_t size, Reader::Fill fill) {
  require_within(Limit::kFileBytes, static_cast<int64_t>(size));
  Reader in(size, fill);
  return in_context([&] { return fmt::format("at byte offset {}", in.field_offset()); },
                    [&] { return read(in); });
}

auto filler_from(std::span<const std::byte>& bytes) {
  return [&bytes](void* destination, size_t count) {
    std::memcpy(destination, bytes.data(), count);
    bytes = bytes.subspan(count);
  };
}

NamedArrays read_either_format(std::string_view start, uint64_t size, Reader::Fill fill) {
  if (is_safetensors(start)) return read_safetensors(size, fill);
  refuse_other_kinds(start, FileKind::kParams, "a .params file");
  return read_with_offset(read_list, size, fill);
}

using Sink = FunctionRef<void(std::span<const std::byte>)>;

template <class T>
void put(Sink sink, T value) {
  sink(std::as_bytes(std::span(&value, 1)));
}

void write_shape(Sink sink, const Shape& shape) {
  put<int32_t>(sink, shape.rank());
  for (const int64_t extent : shape) put(sink, extent);
}

void write_array(Sink sink, const Array& array) {
  const bool is_version3 = numpy_shapes();
  MOXIE_REQUIRE(!is_version3 || !array.is_sparse(),
                "a sparse array can be saved only outside NumPy-shape mode");
  put<uint32_t>(sink, is_version3 ? kVersion3 : kVersion2);
  put(sink, std::max(array.storage_type(), StorageType::kDense));
  if (array.is_none()) {
    put<int32_t>(sink, is_version3 ? -1 : 0);
    return;
  }
  MOXIE_REQUIRE(is_version3 || array.shape().rank() > 0,
                "an array of rank 0 can be saved only in NumPy-shape mode");
  const auto [pattern, values] = array.is_sparse() ? parts_of(array) : SparseParts{nullptr, array};
  std::vector<const Indices*> lists;
  if (array.storage_type() == StorageType::kCsr) lists.push_back(&pattern->row_starts);
  if (pattern) {
    lists.push_back(&pattern->indices);
    write_shape(sink, values.shape());
  }
  write_shape(sink, array.shape());
  put(sink, array.device().kind);
  put<int32_t>(sink, array.device().id);
  put(sink, array.dtype());
  for (const Indices* list : lists) {
    put(sink, DType::kInt64);
    write_shape(sink, {std::ssize(*list)});
  }
  values.read(sink);
  for (const Indices* list : lists) sink(std::as_bytes(std::span(*list)));
}

void write_list(AtomicFile& file, const NamedArrays& contents) {
  const auto& [arrays, names] = contents;
  MOXIE_REQUIRE(names.empty() || names.size() == arrays.size(),
                "expected {} names or none, found {}", arrays.size(), names.size());
  MOXIE_REQUIRE(arrays.size() <= kMaxArrays, "expected at most {} arrays, found {}", kMaxArrays,
                arrays.size());
  const auto sink = [&](std::span<const std::byte> bytes) { file.write(bytes); };
  put(sink, kListMagic);
  put<uint64_t>(sink, 0);
  put<uint64_t>(sink, arrays.size());
  for (const Array& array : arrays) write_array(sink, array);
  put<uint64_t>(sink, names.size());
  for (const std::string& name : names) {
    put<uint64_t>(sink, name.size());
    file.write(name);
  }
}

}  // namespace

NamedArrays load_params(const std::string& path) {
  return in_file(path, [&] {
    char start[kSignatureBytes];
    InputFile file(path);
    return read_either_format({start, file.read_at(0, start, sizeof start)}, file.size(),
                              [&](void* destination, size_t bytes) {
                                MOXIE_REQUIRE(file.read(destination, bytes) == bytes,
                                              "the file shrank while it was read");
                              });
  });
}

NamedArrays parse_params(std::span<const std::byte> bytes, std::string_view source) {
  return in_context([&] { return source; },
                    [&] {
                      return read_either_format(
                          {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, bytes.size(),
                          filler_from(bytes));
                    });
}

void save_params(const std::string& path, const NamedArrays& contents) {
  in_file(path, [&] {
    AtomicFile file(path);
    (to_lower(path).ends_with(".safetensors") ? write_safetensors : write_list)(file, contents);
    file.commit();
  });
}

std::string to_array_record(const Array& array) {
  std::string record;
  const auto sink = [&](std::span<const std::byte> bytes) {
    record.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  write_array(sink, array);
  return record;
}

Array parse_array_record(std::span<const std::byte> bytes, std::string_view source) {
  return in_context([&] { return source; },
                    [&] { return read_with_offset(read_array, bytes.size(), filler_from(bytes)); });
}

}  // namespace moxie

#include "abi/common.h"

using namespace test;

namespace {

Array reshaped(const Array& array, Shape spec, bool reverse = false) {
  return make<Array>(MXNDArrayReshape64, array.get(), int(spec.size()), spec.data(), reverse);
}

}  // namespace

TEST_CASE("an array reports what it was made with, through every variant") {
  const uint32_t extents[] = {2, 3};
  const auto array = make<Array>(MXNDArrayCreateEx, extents, 2, kCpu, 1, 1, kInt8);
  CHECK(array.shape() == Shape{2, 3});
  CHECK(array.dtype() == kInt8);
  CHECK(make<Array>(MXNDArrayCreate, extents, 2, kCpu, 0, 0).dtype() == kFloat32);

  uint32_t old_rank = 0;
  const uint32_t* old_extents = nullptr;
  ok(MXNDArrayGetShape(array.get(), &old_rank, &old_extents));
  CHECK(Shape(old_extents, old_extents + old_rank) == Shape{2, 3});
  int rank = 0;
  const int* signed_extents = nullptr;
  ok(MXNDArrayGetShapeEx(array.get(), &rank, &signed_extents));
  CHECK(Shape(signed_extents, signed_extents + rank) == Shape{2, 3});

  int device[2] = {};
  ok(MXNDArrayGetContext(array.get(), device, device + 1));
  CHECK((device[0] == kCpu && device[1] == 1));
  int storage_type = -1;
  ok(MXNDArrayGetStorageType(array.get(), &storage_type));
  CHECK(storage_type == 0);
}

TEST_CASE("an array without contents has an unknown shape, dtype and device") {
  const Array none = Array::none();
  int rank = 9;
  const int* extents = nullptr;
  ok(MXNDArrayGetShapeEx(none.get(), &rank, &extents));
  CHECK(rank == 0);
  CHECK(none.dtype() == -1);
  int device[2] = {9, 9};
  ok(MXNDArrayGetContext(none.get(), device, device + 1));
  CHECK(device[0] == 0);
  CHECK(MXNDArrayWaitToRead(none.get()) == 0);
  CHECK_THROWS_WITH(none.values(), ContainsSubstring("no shape"));
  CHECK_THROWS_WITH(reshaped(none, {-1}), ContainsSubstring("no shape"));

  const NumpyShapes numpy_shapes;
  ok(MXNDArrayGetShapeEx(none.get(), &rank, &extents));
  CHECK(rank == -1);
}

TEST_CASE("impossible arrays are refused") {
  CHECK_THROWS_WITH(Array::empty({2, -3}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(Array::empty(Shape(17, 1)), ContainsSubstring("at most 16 axes"));
  CHECK_THROWS_WITH(Array::empty({1LL << 40, 1LL << 40}), ContainsSubstring("64-bit"));
  CHECK_THROWS_WITH(Array::empty({1}, 99), ContainsSubstring("99"));
}

TEST_CASE("a 32-bit function refuses an extent that it cannot hold") {
  const Array wide = Array::empty({0, 5'000'000'000});
  CHECK(wide.shape() == Shape{0, 5'000'000'000});
  int rank = 0;
  const int* extents = nullptr;
  CHECK_THAT(error_of(MXNDArrayGetShapeEx(wide.get(), &rank, &extents)),
             ContainsSubstring("5000000000") && ContainsSubstring("32-bit"));
}

TEST_CASE("copies count elements, and the count must be right") {
  const Array array = Array::of<double>({3}, {1.5, 2.5, 3.5}, kFloat64);
  CHECK(array.values<double>() == std::vector{1.5, 2.5, 3.5});
  CHECK_THROWS_WITH(array.set(std::vector<double>(24)), ContainsSubstring("3 elements"));
  CHECK_THAT(error_of(MXNDArraySyncCopyToCPU(array.get(), nullptr, 3)), ContainsSubstring("null"));

  const Array column = Array::empty({3, 1}, kFloat64);
  ok(MXNDArraySyncCopyFromNDArray(column.get(), array.get(), -1));
  CHECK(column.values<double>() == array.values<double>());
  CHECK(MXNDArraySyncCopyFromNDArray(Array::empty({2}, kFloat64).get(), array.get(), -1) == -1);
  CHECK(MXNDArraySyncCopyFromNDArray(Array::empty({3}).get(), array.get(), -1) == -1);
}

TEST_CASE("views share storage and outlive their parent") {
  Array parent = Array::of({3, 2}, {1, 2, 3, 4, 5, 6});
  const auto tail = make<Array>(MXNDArraySlice, parent.get(), 1, 3);
  const auto row = make<Array>(MXNDArrayAt64, parent.get(), 2);
  const auto whole = make<Array>(MXNDArrayDetach, parent.get());
  CHECK_THROWS_WITH(make<Array>(MXNDArrayAt, parent.get(), 3), StartsWith("IndexError"));
  CHECK_THROWS_WITH(make<Array>(MXNDArraySlice64, parent.get(), 2, 4), ContainsSubstring("[2, 4)"));
  parent = {};
  row.set({50, 60});
  CHECK(tail.shape() == Shape{2, 2});
  CHECK(tail.values() == Floats{3, 4, 50, 60});
  CHECK(whole.values() == Floats{1, 2, 3, 4, 50, 60});
}

TEST_CASE("an element of a vector is a scalar only in NumPy-shape mode") {
  const Array vector = Array::of({2}, {1, 2});
  CHECK(make<Array>(MXNDArrayAt, vector.get(), 1).shape() == Shape{1});
  const NumpyShapes numpy_shapes;
  CHECK(make<Array>(MXNDArrayAt, vector.get(), 1).shape().empty());
}

TEST_CASE("a reshaped view takes codes, or fewer elements") {
  const Array array = Array::of({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(reshaped(array, {0, 1, -1}).shape() == Shape{2, 1, 3});
  CHECK(reshaped(array, {-1, 1, 0}, true).shape() == Shape{2, 1, 3});
  CHECK(reshaped(array, {-3}).shape() == Shape{6});
  CHECK(reshaped(array, {2, 2}).values() == Floats{1, 2, 3, 4});
  CHECK_THROWS_WITH(reshaped(array, {7}), ContainsSubstring("6 elements"));
  int spec[] = {-1, 2};
  CHECK(make<Array>(MXNDArrayReshape, array.get(), 2, spec).shape() == Shape{3, 2});
}

TEST_CASE("a bare pointer stays valid when operators write to the array") {
  const Array array = Array::of({2}, {1, 2});
  auto* data = static_cast<float*>(make<void*>(MXNDArrayGetData, array.get()));
  data[0] = 5;
  invoke("square", {array}, {}, {array});
  ok(MXNDArrayWaitToRead(array.get()));
  CHECK(Floats(data, data + 2) == Floats{25, 4});
}

TEST_CASE("arrays survive a file, a buffer and raw bytes") {
  const TempFolder folder;
  const Array bytes = Array::of<uint8_t>({2}, {7, 255}, kUInt8);
  save_arrays(folder / "named", {{"a", Array::of({1, 2}, {1, 2})}, {"b", bytes}});
  const NamedArrays loaded = load_arrays(folder / "named");
  CHECK(loaded.at("a").shape() == Shape{1, 2});
  CHECK(loaded.at("b").values<uint8_t>() == bytes.values<uint8_t>());

  void* handle = bytes.get();
  ok(MXNDArraySave((folder / "plain").c_str(), 1, &handle, nullptr));
  const std::string file = read_file(folder / "plain");
  uint32_t count = 0;
  uint32_t name_count = 9;
  void** handles = nullptr;
  const char** names = nullptr;
  ok(MXNDArrayLoadFromBuffer(file.data(), file.size(), &count, &handles, &name_count, &names));
  CHECK(name_count == 0);
  CHECK(adopt<Array>(handles, count).at(0).dtype() == kUInt8);

  size_t size = 0;
  const char* record = nullptr;
  ok(MXNDArraySaveRawBytes(bytes.get(), &size, &record));
  CHECK(make<Array>(MXNDArrayLoadFromRawBytes, record, size).values<uint8_t>()[1] == 255);
  CHECK_THROWS(make<Array>(MXNDArrayLoadFromRawBytes, record, size - 1));
}

#include <sys/resource.h>
#include <sys/stat.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <filesystem>
#include <optional>

#include "support/abi.h"
#include "support/files.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr uint32_t kV1 = 0xF993FAC8;
constexpr uint32_t kV2 = 0xF993FAC9;
constexpr uint32_t kV3 = 0xF993FACA;

// The values one after another, as they lie in memory.
template <class... T>
std::string bytes(T... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

std::string list_of(const Names& records, const Names& names = {}) {
  std::string file = bytes(uint64_t{0x112}, uint64_t{0}, uint64_t{records.size()});
  for (const std::string& record : records) file += record;
  file += bytes(uint64_t{names.size()});
  for (const std::string& name : names) file += bytes(uint64_t{name.size()}) + name;
  return file;
}

const std::string two_by_one = bytes(2, int64_t{2}, int64_t{1});
const std::string cpu_floats = bytes(kCpu, 0, kFloat32, 1.5f, -2.0f);
const std::string record = bytes(kV2, 0) + two_by_one + cpu_floats;

NamedArrays load(const std::string& contents) {
  const TempFolder folder;
  return load_arrays(folder.write("model.params", contents));
}

std::string saved(const NamedArrays& arrays) {
  const TempFolder folder;
  save_arrays(folder / "model.params", arrays);
  return read_file(folder / "model.params");
}

NamedArrays sample() { return {{"w", Array::of({2, 1}, Floats{1.5, -2})}}; }

}  // namespace

TEST_CASE("params of every version load, and fail clearly if cut at any byte", "[params]") {
  const std::string start = GENERATE(bytes(2, 2, 1), bytes(kV1) + two_by_one,
                                     bytes(kV2, 0) + two_by_one, bytes(kV3, 0) + two_by_one);
  std::optional<NumpyShapes> mode;
  if (start.starts_with(bytes(kV3))) mode.emplace();
  const std::string file = list_of({start + cpu_floats, start + cpu_floats}, {"arg:w", "aux:m"});

  const NamedArrays arrays = load(file);
  for (const char* name : {"arg:w", "aux:m"}) {
    CHECK(arrays.at(name).shape() == Shape{2, 1});
    CHECK(arrays.at(name).values() == Floats{1.5, -2});
  }
  for (size_t length = 0; length < file.size(); ++length) {
    CAPTURE(length);
    REQUIRE_THROWS_WITH(
        load(file.substr(0, length)),
        ContainsSubstring("model.params': at byte offset") && ContainsSubstring("truncated"));
  }
}

TEST_CASE("params are saved in MXNet's layout", "[params]") {
  CHECK(saved(sample()) == list_of({record}, {"w"}));
  CHECK(saved({}) == list_of({}));

  const NumpyShapes mode;
  const std::string file = list_of({bytes(kV3, 0, 1, int64_t{0}, kCpu, 0, kInt8), bytes(kV3, 0, -1),
                                    bytes(kV3, 0, 0, kCpu, 0, kFloat64, 0.25)},
                                   {"empty", "none", "scalar"});
  const NamedArrays arrays = load(file);
  CHECK(arrays.at("empty").shape() == Shape{0});
  CHECK(arrays.at("scalar").values<double>() == std::vector{0.25});
  CHECK(saved(arrays) == file);
}

TEST_CASE("a raw record goes both ways", "[params]") {
  const auto array = make<Array>(MXNDArrayLoadFromRawBytes, record.data(), record.size());
  CHECK(array.values() == Floats{1.5, -2});
  size_t size = 0;
  const char* data = nullptr;
  ok(MXNDArraySaveRawBytes(array.get(), &size, &data));
  CHECK(std::string(data, size) == record);
  CHECK_THROWS_WITH(make<Array>(MXNDArrayLoadFromRawBytes, record.data(), record.size() - 1),
                    ContainsSubstring("truncated"));
}

TEST_CASE("a record of no array ends after its rank", "[params]") {
  const NamedArrays arrays = load(list_of({bytes(0), bytes(kV1, 0), bytes(kV2, 0, 0), record}));
  for (const char* name : {"0", "1", "2"}) CHECK(arrays.at(name).dtype() == -1);
  CHECK(arrays.at("3").values() == Floats{1.5, -2});
}

TEST_CASE("an array that was saved from a GPU loads onto the CPU", "[params]") {
  const std::string on_gpu = bytes(kV2, 0) + two_by_one + bytes(2, 3, kFloat32, 1.5f, -2.0f);
  CHECK(saved(load(list_of({on_gpu}, {"w"}))) == list_of({record}, {"w"}));
}

TEST_CASE("damaged and foreign params say what they are", "[params]") {
  const std::string header = bytes(uint64_t{0x112}, uint64_t{0});
  const int64_t huge = int64_t{1} << 50;
  const std::pair<std::string, std::string> cases[] = {
      {header + bytes(huge), "offset 16: the data is damaged: expected at most 1048576 arrays"},
      {list_of({bytes(kV2, 0, 1, huge) + cpu_floats}), "expected 4503599627370496 bytes"},
      {list_of({bytes(kV2, 0, 2, huge, huge) + cpu_floats}), "offset 60: array 1 of 1"},
      {list_of({bytes(kV2, 0, 1, int64_t{-7}) + cpu_floats}), "expected an extent, found -7"},
      {list_of({bytes(kV2, 0, 99)}), "expected a rank of at most 16, found 99"},
      {list_of({record, bytes(0xDEADBEEF)}), "array 2 of 2: the data is damaged"},
      {list_of({bytes(kV2, 0) + two_by_one + bytes(kCpu, 0, 77)}), "77"},
      {list_of({record}, {"a", "b"}), "expected 1 names or none, found 2"},
      {header + bytes(uint64_t{1}) + record + bytes(uint64_t{1}, huge), "bytes for a name"},
      {list_of({bytes(kV2, 3)}), "expected a storage type, found 3"},
      {list_of({bytes(kV3, 0) + two_by_one + cpu_floats}), "saved in NumPy-shape mode"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"DJL@\0\0\0\1", "Deep Java Library"},
      {"\xEF\xBB\xBF\n{\"nodes\": []}", "found JSON text"},
      {"something else", "magic number"},
  };
  for (const auto& [file, message] : cases)
    CHECK_THROWS_WITH(load(file), ContainsSubstring(message));

  const TempFolder folder;
  CHECK_THROWS_WITH(load_arrays(folder / "absent"), ContainsSubstring("absent': cannot open"));
  CHECK_THROWS_WITH(load_arrays(folder.path()), ContainsSubstring("found a directory"));
}

TEST_CASE("saving keeps permissions and symbolic links", "[params]") {
  namespace fs = std::filesystem;
  const TempFolder folder;
  const std::string target = folder.write("target", "old");
  fs::permissions(target, fs::perms(0640));
  fs::create_symlink("target", folder / "link");
  fs::create_symlink("new", folder / "dangling");

  save_arrays(folder / "link", sample());
  save_arrays(folder / "dangling", sample());
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(target).permissions() == fs::perms(0640));
  CHECK(read_file(target) == list_of({record}, {"w"}));
  CHECK(read_file(folder / "new") == read_file(target));
  CHECK_THROWS_WITH(save_arrays(folder / "absent/file", sample()),
                    ContainsSubstring("absent/file': cannot save"));
}

TEST_CASE("a save that runs out of room leaves the old file, and nothing else", "[params]") {
  const TempFolder folder;
  const std::string path = folder.write("model.params", "old");
  const Array array = Array::filled({GENERATE(100, 100000)}, 1);
  void* handle = array.get();

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{64, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of(MXNDArraySave(path.c_str(), 1, &handle, nullptr));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK_THAT(error, ContainsSubstring("model.params': cannot save"));
  CHECK(read_file(path) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a real file from before versions existed loads", "[params]") {
  const NamedArrays arrays = load_arrays(shared_file("models/legacy/legacy_ndarray.v0"));
  Floats expected;
  for (int i = 0; i < 128; ++i) expected.push_back(float(i));
  CHECK(arrays.size() == 6);
  for (const auto& entry : arrays) CHECK(entry.second.values() == expected);
}

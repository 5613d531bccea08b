// libFuzzer's targets, one for each reader. MOXIE_FUZZ_TARGET chooses, and seeds.py writes inputs.
// An error from the library ends an input's run; anything else that goes wrong is a finding.
#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>

#include "support/iterator.h"
#include "support/training.h"

namespace test {
namespace {

namespace fs = std::filesystem;

constexpr int kMostBatches = 6;

fs::path folder;

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "Not true: %s\nLast error: %s\n", claim, MXGetLastError());
  std::abort();
}

// Whether the library accepted all that `work` asked of it.
template <class Work>
bool attempt(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Removes what comes before the separator, or everything, from the input and returns it.
std::string take(std::string_view& input, std::string_view separator = "<PART>") {
  const std::string part(input.substr(0, input.find(separator)));
  input.remove_prefix(std::min(input.size(), part.size() + separator.size()));
  return part;
}

// Lines of KEY=VALUE. An input never chooses which files the library opens.
Attributes attributes_in(std::string_view text) {
  Attributes attributes;
  while (!text.empty()) {
    const std::string key = take(text, "=").c_str();  // as far as the library will read it
    attributes[key] = take(text, "\n");
  }
  for (const char* key :
       {"path_imgrec", "path_imgidx", "path_imglist", "mean_img", "data_csv", "label_csv",
        "data_libsvm", "label_libsvm", "image", "label", "filename"}) {
    attributes.erase(key);
  }
  return attributes;
}

std::string write(const char* name, std::string_view contents) {
  // Emptying the old file instead would make the file system write the new one to disk at once.
  fs::remove(folder / name);
  std::ofstream(folder / name, std::ios::binary) << contents;
  return folder / name;
}

// Names the next part of the input as the file `key`, unless it is empty.
void add_file(Attributes& options, const char* key, std::string_view& input) {
  const std::string contents = take(input);
  if (!contents.empty()) options[key] = write(key, contents);
}

Arrays zeros_like(const Arrays& arrays) {
  Arrays zeros;
  for (const Array& array : arrays) zeros.push_back(invoke("zeros_like", {array})[0]);
  return zeros;
}

void iterate(const std::string& name, const Attributes& options) {
  const DataIterator iterator = DataIterator::named(name, options);
  for (int pass = 0; pass < 2; ++pass) {
    for (int batch = 0; batch < kMostBatches && iterator.next(); ++batch) {
      invoke("_copy", {iterator.data()});
      invoke("_copy", {iterator.label()});
    }
    iterator.reset();
  }
}

void require_round_trip(const Symbol& symbol) {
  const std::string saved = symbol.json();
  require(attempt([&] { Symbol::from_json(saved); }), "a symbol that was saved loads");
}

// The variables have their shapes as annotations.
void symbol(std::string_view input) {
  std::optional<NumpyShapes> mode;
  if (input.find("is_np_shape") != std::string_view::npos) mode.emplace();
  const Symbol symbol = Symbol::from_json(std::string(input));
  // _cvimread opens the file that it names.
  if (symbol.json().find("imread") != std::string::npos) return;
  require_round_trip(symbol);
  symbol.internals().outputs();
  symbol.infer_shapes({}, true);
  const Executor executor = Executor::simple_bind(symbol, {}, "write");
  executor.forward(false);
  executor.backward(zeros_like(executor.forward(true)));
}

std::string raw_bytes(const Array& array) {
  size_t size = 0;
  const char* bytes = nullptr;
  ok(MXNDArraySaveRawBytes(array.get(), &size, &bytes));
  return {bytes, size};
}

void params(std::string_view input) {
  const auto load = [&] {
    attempt([&] { make<Array>(MXNDArrayLoadFromRawBytes, input.data(), input.size()); });
    uint32_t counts[2];
    void** handles = nullptr;
    const char** names = nullptr;
    ok(MXNDArrayLoadFromBuffer(input.data(), input.size(), counts, &handles, counts + 1, &names));
    for (const Array& array : adopt<Array>(handles, counts[0])) {
      const std::string saved = raw_bytes(array);
      const auto loaded = make<Array>(MXNDArrayLoadFromRawBytes, saved.data(), saved.size());
      require(raw_bytes(loaded) == saved, "an array that was saved loads as it was");
    }
  };
  attempt(load);
  const NumpyShapes mode;
  load();
}

// The header's length, which fuzzing would seldom get right, is put in front.
void safetensors(std::string_view input) {
  const std::string header = take(input);
  const uint64_t length = header.size();
  params(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
         std::string(input));
}

// Its folder has external data. Inputs are zeros, in the shapes that they declare.
void onnx(std::string_view input) {
  const NumpyShapes mode;
  write("data", std::string(256, '\1'));
  void* handle = nullptr;
  int64_t count = 0;
  const char* const* names = nullptr;
  void* const* handles = nullptr;
  ok(MoxieOnnxImport(write("model.onnx", input).c_str(), &handle, &count, &names, &handles));
  const Symbol symbol(handle);
  const Names keys(names, names + count);
  const std::vector<void*> raw(handles, handles + count);
  const Arrays arrays = adopt<Array>(raw.data(), count);
  attempt([&] {
    std::vector<const char*> pointers;
    for (const std::string& key : keys) pointers.push_back(key.c_str());
    ok(MoxieOnnxExport("/dev/null", handle, count, pointers.data(), raw.data(), 0, nullptr, nullptr,
                       nullptr, nullptr));
  });
  const Executor executor = Executor::simple_bind(symbol, {}, "write");
  executor.forward(false);
  executor.backward(zeros_like(executor.forward(true)));
}

// With the lengths and the checksum that fuzzing would never find.
std::string state_file(const std::string& description, const std::string& arrays) {
  const auto bytes = [](uint32_t word) { return std::string(reinterpret_cast<char*>(&word), 4); };
  std::string file = description + arrays;
  if (!file.starts_with("MOX")) file = "MOXSTATE" + bytes(1) + bytes(description.size()) + file;
  return file + bytes(crc32(0, reinterpret_cast<const Bytef*>(file.data()), file.size()));
}

// The parts are the description and the arrays of the .state, and the .params.
void checkpoint(std::string_view input) {
  const std::string description = take(input);
  write("net-0000.state", state_file(description, take(input)));
  write("net-0000.params", input);
  const std::string prefix = folder / "net";
  const Module module(small_classifier());
  const ArrayIterator batches = Blobs(30).batches(8, true);
  int64_t epoch = 0;
  int64_t done = 0;
  if (MoxieModuleResumeTraining(module.get(), batches.get(), prefix.c_str(), 0, &epoch, &done)) {
    ok(MoxieModuleLoadCheckpoint(module.get(), prefix.c_str(), 0, 0));
    module.predict(batches, 1);
    return;
  }
  module.validate(Blobs(4).batches(4), Metric("accuracy"), {{"restore_best", "true"}});
  module.fit(batches, epoch + 1, Metric("cross-entropy"), {}, {}, epoch);
}

void read_records(const std::string& path) {
  const auto reader = make<Handle<MXRecordIOReaderFree>>(MXRecordIOReaderCreate, path.c_str());
  size_t size = 0;
  for (const char* record = ""; record;) {
    ok(MXRecordIOReaderReadRecord(reader.get(), &record, &size));
  }
}

// The parts are an iterator's name and attributes, the .rec, and optionally its .idx and .lst.
void recordio(std::string_view input) {
  const std::string name = take(input, "\n");
  Attributes options = attributes_in(take(input));
  options["path_imgrec"] = write("images.rec", take(input));
  add_file(options, "path_imgidx", input);
  add_file(options, "path_imglist", input);
  attempt([&] { read_records(options["path_imgrec"]); });
  iterate(name == "detection" ? "ImageDetRecordIter" : "ImageRecordIter", options);
}

// The parts are attributes, images and optionally labels.
void idx(std::string_view input) {
  Attributes options = attributes_in(take(input));
  options["image"] = write("images", take(input));
  options["label"] = "NULL";
  add_file(options, "label", input);
  iterate("MNISTIter", options);
}

// The parts are attributes, data and optionally labels.
void csv(std::string_view input) {
  Attributes options = attributes_in(take(input));
  const std::string path = options["data_csv"] = write("data.csv", take(input));
  add_file(options, "label_csv", input);
  const char* json = nullptr;
  const char* key = "label_column";
  const char* value = options.contains(key) ? options[key].c_str() : nullptr;
  MoxieTableDescribe(path.c_str(), value ? 1 : 0, &key, &value, &json);
  iterate("CSVIter", options);
}

// Likewise.
void libsvm(std::string_view input) {
  Attributes options = attributes_in(take(input));
  options["data_libsvm"] = write("data.svm", take(input));
  add_file(options, "label_libsvm", input);
  iterate("LibSVMIter", options);
}

void use_layer(const std::string& name, const Attributes& options) {
  const Named<MoxieLayerObject, MoxieLayerCreate, MoxieLayerFree> layer(name, options);
  ok(MoxieLayerInitialize(layer.get(), Initializer("uniform").get(), 0, nullptr, nullptr));
  for (const Shape& shape : {Shape{2, 3, 4}, Shape{1, 2, 5, 4}}) {
    const Array input = Array::filled(shape, 1);
    void* const inputs[] = {input.get(), input.get()};
    int64_t count = 0;
    void* const* outputs = nullptr;
    const int input_count = name.ends_with("Loss") ? 2 : 1;
    if (MoxieLayerForward(layer.get(), input_count, inputs, &count, &outputs) == 0) {
      adopt<Array>(outputs, count);
    }
  }
}

// A line "KIND NAME", and then attributes.
void attributes(std::string_view input) {
  const std::string kind = take(input, " ");
  const std::string name = take(input, "\n");
  const Attributes options = attributes_in(input);
  const auto matrix = [] { return Array::filled({2, 3}, 0.5F); };
  if (kind == "optimizer") {
    MoxieUpdater handle = nullptr;
    ok(MoxieUpdaterCreate(Optimizer(name, options).get(), &handle));
    const std::shared_ptr<MoxieUpdaterObject> updater(handle, MoxieUpdaterFree);
    for (int i = 0; i < 2; ++i)
      ok(MoxieUpdaterUpdate(handle, 0, matrix().get(), matrix().get(), 2));
  } else if (kind == "initializer") {
    ok(MoxieInitializerApply(Initializer(name, options).get(), "weight", matrix().get()));
  } else if (kind == "metric") {
    Metric(name, options).update(Array::filled({2}, 1), matrix());
  } else if (kind == "layer") {
    use_layer(name, options);
  } else {
    const Symbol symbol = Symbol::apply(name, "op", {}, options);
    const Names arguments = symbol.arguments();
    for (Shape shape; !arguments.empty() && shape.size() < 5;) {
      shape.push_back(2 + std::ssize(shape));
      attempt([&] { symbol.infer_shapes({{arguments[0], shape}}, true); });
    }
  }
}

void (*target)(std::string_view) = nullptr;

}  // namespace
}  // namespace test

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace test;
  const std::map<std::string, decltype(target)> targets = {{"symbol", symbol},
                                                           {"params", params},
                                                           {"safetensors", safetensors},
                                                           {"onnx", onnx},
                                                           {"checkpoint", checkpoint},
                                                           {"recordio", recordio},
                                                           {"idx", idx},
                                                           {"csv", csv},
                                                           {"libsvm", libsvm},
                                                           {"attributes", attributes}};
  const char* const name = std::getenv("MOXIE_FUZZ_TARGET");
  require(name && targets.contains(name), "MOXIE_FUZZ_TARGET names a target");
  target = targets.at(name);

  std::string path = fs::temp_directory_path() / "moxie-fuzz-XXXXXX";
  require(mkdtemp(path.data()), "there is a temporary folder");
  folder = path;
  std::atexit([] { fs::remove_all(folder); });

  // Small inputs may then neither need much memory nor take long.
  ok(MoxieSetLimit("array_bytes", 1 << 20, nullptr));
  ok(MoxieSetLimit("file_bytes", 1 << 20, nullptr));
  ok(MoxieSetLimit("graph_nodes", 1000, nullptr));
  ok(MoxieSetLimit("steps", 2000, nullptr));
  ok(MXSetNumOMPThreads(1));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace test;
  attempt([&] { target({reinterpret_cast<const char*>(data), size}); });
  MXNDArrayWaitAll();
  require(live(MoxieGetLiveHandles) == 0, "every handle is freed");
  require(live(MoxieGetLiveBytes) == 0, "every array is freed");
  return 0;
}

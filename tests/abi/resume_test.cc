#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/custom_training.h"
#include "support/files.h"
#include "support/iterator.h"

using namespace test;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr int kEpochs = 4;
constexpr const char* kFolderVariable = "MOXIE_TEST_RESUME_FOLDER";

struct Place {
  int64_t epoch = 0;
  int64_t batches = 0;

  bool operator==(const Place&) const = default;
};

// In the middle of an epoch, after its last batch, and at its end. Files are numbered in this
// order.
constexpr Place kStops[] = {{1, 2}, {1, 4}, {2, 0}};

const std::map<std::string, Attributes> kOptimizers = {
    {"adadelta", {}},
    {"adagrad", {}},
    {"adam", {}},
    {"adamax", {}},
    {"adamw", {}},
    {"dcasgd", {{"momentum", "0.9"}}},
    {"ftml", {}},
    {"ftrl", {}},
    {"lamb", {}},
    {"lbsgd", {{"momentum", "0.9"}, {"batch_scale", "5"}}},
    {"nadam", {}},
    {"nag", {{"momentum", "0.9"}}},
    {"rmsprop", {{"centered", "true"}}},
    {"sgd", {{"momentum", "0.9"}}},
    {"sgld", {}},
    {"signum", {}}};

Optimizer scheduled(const std::string& name) {
  Attributes options = kOptimizers.at(name);
  options.insert({{"learning_rate", "0.02"},
                  {"wd", "0.01"},
                  {"lr_scheduler", "cosine"},
                  {"max_update", "20"},
                  {"warmup_steps", "3"}});
  return Optimizer(name, options);
}

Symbol noisy_classifier() {
  Symbol net =
      Symbol::apply("FullyConnected", "fc1", {Symbol::variable("data")}, {{"num_hidden", "8"}});
  net = Symbol::apply("BatchNorm", "bn", {net}, {{"fix_gamma", "False"}});
  net = Symbol::apply("Dropout", "drop", {net}, {{"p", "0.3"}});
  net = Symbol::apply("FullyConnected", "fc2", {net}, {{"num_hidden", "3"}});
  return Symbol::apply("SoftmaxOutput", "softmax", {net});
}

void save(const Module& module, const ArrayIterator& batches, const std::string& prefix,
          int number) {
  ok(MoxieModuleSaveTraining(module.get(), batches.get(), prefix.c_str(), number));
}

Place resume(const Module& module, const ArrayIterator& batches, const std::string& prefix,
             int number) {
  Place place;
  ok(MoxieModuleResumeTraining(module.get(), batches.get(), prefix.c_str(), number, &place.epoch,
                               &place.batches));
  return place;
}

// Returns the metric of each epoch.
Floats fit_and_save(const Module& module, const ArrayIterator& batches, const std::string& prefix,
                    int64_t begin_epoch = 0) {
  const auto at = [&](Place place) {
    for (int i = 0; !prefix.empty() && i < std::ssize(kStops); ++i) {
      if (kStops[i] == place) save(module, batches, prefix, i);
    }
    return MOXIE_CONTINUE;
  };
  const Metric entropy("ce");
  Floats losses(kEpochs);
  module.fit(
      batches, kEpochs, entropy, [&](int64_t epoch, int64_t done) { return at({epoch, done}); },
      [&](int64_t epoch, int64_t) {
        losses[epoch] = entropy.value();
        return at({epoch + 1, 0});
      },
      begin_epoch);
  return losses;
}

// Resumes from each stop, in a new module and iterator, and expects the end of the unbroken run.
void check_resuming(const std::function<Module()>& make_module,
                    const std::function<ArrayIterator()>& make_batches) {
  const TempFolder folder;
  ok(MXRandomSeed(5));
  const Module unbroken = make_module();
  unbroken.bind({{"data", {8, 2}}});
  unbroken.use(Initializer("xavier"));
  unbroken.use(scheduled("adam"));
  const Floats losses = fit_and_save(unbroken, make_batches(), folder / "net");
  for (int stop = 0; stop < std::ssize(kStops); ++stop) {
    CAPTURE(stop);
    ok(MXRandomSeed(6));
    const Module module = make_module();
    const ArrayIterator batches = make_batches();
    const int64_t epoch = resume(module, batches, folder / "net", stop).epoch;
    CHECK(fit_and_save(module, batches, "", epoch)[epoch] == losses[epoch]);
    CHECK(module.weights() == unbroken.weights());
  }
}

uint32_t crc32(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

std::string little_endian(uint32_t number) { return {reinterpret_cast<char*>(&number), 4}; }

// A state file, taken apart as docs/formats.md describes it.
struct StateFile {
  explicit StateFile(const std::string& bytes) {
    uint32_t length = 0;
    std::memcpy(&length, &bytes[12], 4);
    description = nlohmann::json::parse(bytes.substr(16, length));
    arrays = bytes.substr(16 + length, bytes.size() - 20 - length);
  }
  std::string bytes(uint32_t version = 1) const {
    const std::string text = description.dump();
    const std::string body =
        "MOXSTATE" + little_endian(version) + little_endian(text.size()) + text + arrays;
    return body + little_endian(crc32(body));
  }

  nlohmann::json description;
  std::string arrays;
};

// A run that has been saved as net-0000, in the middle of an epoch.
struct Saved {
  Saved() { fit_and_save(module, batches, prefix); }

  std::string error_with(const std::string& state) const {
    folder.write("net-0000.state", state);
    Place place;
    return error_of(MoxieModuleResumeTraining(module.get(), batches.get(), prefix.c_str(), 0,
                                              &place.epoch, &place.batches));
  }

  TempFolder folder;
  std::string prefix = folder / "net";
  Module module = seeded_classifier(small_classifier(), scheduled("adam"));
  ArrayIterator batches = Blobs(30).batches(8, true);
};

}  // namespace

TEST_CASE("the second process of the resuming test", "[.]") {
  const char* const folder = std::getenv(kFolderVariable);
  if (!folder) SKIP("another test runs this one");
  for (const auto& [name, options] : kOptimizers) {
    for (int stop = 0; stop < std::ssize(kStops); ++stop) {
      const std::string prefix = folder + ("/" + name);
      const Module module(Symbol::load(prefix + "-symbol.json"));
      if (stop == 1) module.use(scheduled(name));
      const ArrayIterator batches = Blobs(30).batches(8, true);
      const Place place = resume(module, batches, prefix, stop);
      CHECK(place == kStops[stop]);
      fit_and_save(module, batches, "", place.epoch);
      save(module, batches, prefix + "-resumed", stop);
    }
  }
}

TEST_CASE("training resumed in a new process is bit-identical, with every optimizer", "[resume]") {
  const TempFolder folder;
  std::string names;
  for (const auto& [name, options] : kOptimizers) {
    names += (names.empty() ? "" : ", ") + name;
    const Module module = seeded_classifier(noisy_classifier(), scheduled(name));
    const ArrayIterator batches = Blobs(30).batches(8, true);
    fit_and_save(module, batches, folder / name);
    save(module, batches, folder / name, 9);
  }
  CHECK_THROWS_WITH(Optimizer("?"), Catch::Matchers::EndsWith("one of " + names));

  const std::string command =
      std::string(kFolderVariable) + "='" + folder.path() + "' $MOXIE_EMULATOR '" +
      std::filesystem::read_symlink("/proc/self/exe").string() +
      "' 'the second process of the resuming test' > '" + folder / "log" + "'";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  INFO(read_file(folder / "log"));
  REQUIRE(status == 0);
  for (const auto& [name, options] : kOptimizers) {
    for (const std::string ending : {".params", ".state"}) {
      const std::string unbroken = read_file(folder / name + "-0009" + ending);
      CHECK((unbroken != read_file(folder / name + "-0002" + ending)));
      for (const char* stop : {"-resumed-0000", "-resumed-0001", "-resumed-0002"}) {
        CAPTURE(name, stop, ending);
        CHECK((read_file(folder / name + stop + ending) == unbroken));
      }
    }
  }
}

TEST_CASE("every kind of iterator resumes", "[resume]") {
  const auto module = [] { return Module(noisy_classifier()); };
  const Blobs blobs(35);
  SECTION("arrays") {
    const std::string policy = GENERATE("pad", "discard", "roll_over");
    check_resuming(module, [&] {
      return ArrayIterator({blobs.data}, {blobs.labels},
                           {{"batch_size", "8"}, {"shuffle", "1"}, {"last_batch_handle", policy}});
    });
  }
  SECTION("CSV") {
    const TempFolder folder;
    std::string data;
    std::string labels;
    for (int row = 0; row < 35; ++row) {
      data += std::to_string(row % 7) + "," + std::to_string(row % 5) + "\n";
      labels += std::to_string(row % 3) + "\n";
    }
    const Attributes options{{"data_csv", folder.write("x.csv", data)},
                             {"data_shape", "(2,)"},
                             {"label_csv", folder.write("y.csv", labels)},
                             {"batch_size", "8"}};
    check_resuming(module, [&] { return ArrayIterator(DataIterator::named("CSVIter", options)); });
  }
  SECTION("the user's") {
    check_resuming(module, [] {
      return custom_iterator([](int64_t pass, int64_t index) -> std::optional<CustomBatch> {
        if (index == 5) return std::nullopt;
        const Blobs batch(4 + index + 2 * pass);
        return CustomBatch{batch.data, batch.labels};
      });
    });
  }
}

TEST_CASE("modules on several devices, and sequences, resume", "[resume]") {
  const auto batches = [] { return Blobs(30).batches(8, true); };
  check_resuming(
      [] {
        return Module(noisy_classifier(), {"softmax_label"}, {}, {"data"},
                      {{"device", "cpu(0), cpu(1)"}});
      },
      batches);
  const Symbol first =
      Symbol::apply("FullyConnected", "fc0", {Symbol::variable("data")}, {{"num_hidden", "2"}});
  check_resuming([&] { return sequence({Module(first, {}), Module(noisy_classifier())}); },
                 batches);
}

TEST_CASE("a bucketing module resumes", "[resume]") {
  const MoxieBucketCallback make_symbol = [](void*, int64_t, void** symbol) {
    return MXSymbolCopy(noisy_classifier().get(), symbol);
  };
  const auto module = [&] {
    return Module(made_by<MoxieModuleObject>(MoxieModuleCreateBucketing,
                                             Module(noisy_classifier()).get(), 0, make_symbol,
                                             nullptr, nullptr));
  };
  check_resuming(module, [] {
    return custom_iterator([](int64_t, int64_t index) -> std::optional<CustomBatch> {
      if (index == 5) return std::nullopt;
      const Blobs batch(4 + index);
      return CustomBatch{batch.data, batch.labels, 0, index % 3};
    });
  });
}

TEST_CASE_METHOD(Saved, "a stopped fit can be saved, and scored before it goes on", "[resume]") {
  const Weights unbroken = module.weights();
  resume(module, batches, prefix, 0);
  const auto stop = [](int64_t, int64_t) { return MOXIE_STOP; };
  module.fit(batches, kEpochs, Metric("acc"), stop, {}, 1);
  save(module, batches, prefix, 7);
  CHECK(resume(module, batches, prefix, 7) == Place{1, 3});
  module.score(batches);
  fit_and_save(module, batches, "", 1);
  CHECK(module.weights() == unbroken);
}

TEST_CASE("early stopping resumes", "[resume]") {
  // Validation gets worse as training goes on, since its labels are wrong.
  const Blobs wrong(6);
  wrong.labels.set(Floats{1, 2, 0, 1, 2, 0});
  const auto make_module = [&] {
    const Module module(noisy_classifier());
    module.validate(wrong.batches(4), Metric("ce"), {{"patience", "2"}, {"restore_best", "true"}});
    return module;
  };
  check_resuming(make_module, [] { return Blobs(30).batches(8, true); });
}

TEST_CASE("a changed learning rate is resumed, unless a new one is asked for", "[resume]") {
  const TempFolder folder;
  const Optimizer optimizer("sgd", {{"learning_rate", "0.5"}});
  const Module module = seeded_classifier(small_classifier(), optimizer);
  ok(MoxieOptimizerSetLearningRate(optimizer.get(), 0.25));
  save(module, {}, folder / "net", 7);
  const auto rate_after_resuming = [&](const char* own_rate) {
    const Module next(small_classifier());
    if (own_rate) next.use(Optimizer("sgd", {{"learning_rate", own_rate}}));
    CHECK(resume(next, {}, folder / "net", 7) == Place{7, 0});
    save(next, {}, folder / "net", 8);
    CHECK(resume(next, {}, folder / "net", 8) == Place{8, 0});
    const Optimizer used(made_by<MoxieOptimizerObject>(MoxieModuleGetOptimizer, next.get()));
    double rate = 0;
    ok(MoxieOptimizerGetLearningRate(used.get(), &rate));
    return rate;
  };
  CHECK(rate_after_resuming(nullptr) == 0.25);
  CHECK(rate_after_resuming("0.5") == 0.25);
  CHECK(rate_after_resuming("2") == 2);
  CHECK_THROWS_WITH(resume(module, Blobs(3).batches(1), folder / "net", 7),
                    ContainsSubstring("saved without one"));
}

TEST_CASE_METHOD(Saved, "a damaged or newer state is refused, and changes nothing", "[resume]") {
  const std::string good = read_file(prefix + "-0000.state");
  const Weights before = module.weights();
  for (size_t at = 0; at < good.size(); at += at < 20 ? 1 : 37) {
    CAPTURE(at);
    std::string changed = good;
    changed[at] ^= 4;
    CHECK_THAT(error_with(changed), ContainsSubstring("net-0000.state"));
    CHECK_THAT(error_with(good.substr(0, at)), ContainsSubstring(at == 0 ? "empty" : "truncated"));
  }
  CHECK_THAT(error_with(good + "x"), ContainsSubstring("damaged"));
  CHECK_THAT(error_with(read_file(prefix + "-0000.params")),
             ContainsSubstring("expected a training state file"));
  CHECK_THAT(error_with(StateFile(good).bytes(2)),
             ContainsSubstring("version 2, which needs a newer"));
  CHECK(module.weights() == before);
  CHECK((StateFile(good).bytes() == good));
  CHECK(error_with(good).empty());
}

TEST_CASE_METHOD(Saved, "no value in a state with a right checksum does harm", "[resume]") {
  const StateFile good(read_file(prefix + "-0000.state"));
  const nlohmann::json leaves = good.description.flatten();
  for (const auto& [path, value] : leaves.items()) {
    for (const nlohmann::json& bad :
         {nlohmann::json(-1), nlohmann::json(1e300), nlohmann::json::object()}) {
      CAPTURE(path, bad.dump());
      StateFile changed = good;
      changed.description[nlohmann::json::json_pointer(path)] = bad;
      CHECK_THAT(error_with(changed.bytes()), ContainsSubstring("damaged"));
    }
  }
  for (const char* path :
       {"/arrays/0/shape/0", "/iterator/rows", "/updaters/0/weights/fc1_bias/0"}) {
    CAPTURE(path);
    StateFile changed = good;
    changed.description[nlohmann::json::json_pointer(path)] = uint64_t{1} << 61;
    CHECK_THAT(error_with(changed.bytes()), ContainsSubstring("net-0000.state"));
  }
}

TEST_CASE_METHOD(Saved, "a state that belongs to something else is refused", "[resume]") {
  CHECK_THROWS_WITH(resume(module, Blobs(31).batches(8), prefix, 0),
                    ContainsSubstring("expected data of 30 rows"));
  CHECK_THROWS_WITH(resume(Module(small_classifier(true)), batches, prefix, 0),
                    ContainsSubstring("none for 'bn_gamma'"));
  const Module other = seeded_classifier(small_classifier(), Optimizer("sgd"));
  const Weights before = other.weights();
  CHECK_THROWS_WITH(resume(other, batches, prefix, 0),
                    ContainsSubstring("optimizer 'sgd', found that of 'adam'"));
  CHECK(other.weights() == before);

  other.fit(batches, 1);
  save(other, batches, prefix, 8);
  other.use(Optimizer("ccsgd"));
  CHECK(resume(other, batches, prefix, 8) == Place{1, 0});
  other.use(Optimizer("sgd", {{"momentum", "0.9"}}));
  CHECK_THROWS_WITH(resume(other, batches, prefix, 8), ContainsSubstring("momentum"));

  resume(module, batches, prefix, 0);
  CHECK_THROWS_WITH(module.fit(batches, 3), ContainsSubstring("expected begin_epoch 1"));

  ok(MoxieModuleSaveCheckpoint(other.get(), prefix.c_str(), 0));
  CHECK_THROWS_WITH(resume(module, batches, prefix, 0),
                    ContainsSubstring("net-0000.state") && ContainsSubstring("other parameters"));
  ok(MoxieModuleSaveCheckpoint(other.get(), prefix.c_str(), 5));
  CHECK_THROWS_WITH(resume(module, batches, prefix, 5), ContainsSubstring("net-0005.state"));
}

TEST_CASE_METHOD(Saved, "a save that fails replaces no file", "[resume]") {
  const std::string blocked = GENERATE(".params", ".state");
  const std::string other = prefix + (blocked == ".state" ? "-0000.params" : "-0000.state");
  const std::string before = read_file(other);
  std::filesystem::remove(prefix + "-0000" + blocked);
  std::filesystem::create_directory(prefix + "-0000" + blocked);
  CHECK_THROWS_WITH(save(module, batches, prefix, 0), ContainsSubstring("net-0000" + blocked));
  CHECK((read_file(other) == before));
}

// The files were saved by this same run, and must open for ever.
TEST_CASE("a state of format version 1 resumes", "[resume]") {
  const Blobs blobs(30);
  const Attributes options{{"batch_size", "8"}, {"shuffle", "true"}};
  const Module unbroken(small_classifier());
  unbroken.bind({{"data", {8, 2}}});
  unbroken.use(Initializer("constant", {{"value", "0.25"}}));
  unbroken.use(scheduled("nadam"));
  Attributes seeded = options;
  seeded["seed"] = "11";
  const Floats losses = fit_and_save(unbroken, {{blobs.data}, {blobs.labels}, seeded}, "");

  const std::string prefix = MOXIE_SOURCE_DIR "/tests/abi/fixtures/version1";
  const Module module(Symbol::load(prefix + "-symbol.json"));
  const ArrayIterator batches({blobs.data}, {blobs.labels}, options);
  REQUIRE(resume(module, batches, prefix, 0) == kStops[0]);
  CHECK(std::abs(fit_and_save(module, batches, "", 1)[1] - losses[1]) < 1e-5);
  for (const auto& [name, values] : module.weights()) {
    CHECK_THAT(values, Approx(unbroken.weights()[name]).margin(1e-4));
  }
}

TEST_CASE("a run in float16 resumes with its loss scale", "[resume][precision]") {
  // Its gradients overflow until the scale has been halved several times.
  const Symbol scores =
      Symbol::apply("FullyConnected", "fc", {Symbol::variable("data")}, {{"num_hidden", "3"}});
  const Symbol steep = Symbol::apply("SoftmaxOutput", "softmax", {scores}, {{"grad_scale", "500"}});
  check_resuming(
      [&] { return Module(steep, {"softmax_label"}, {}, {"data"}, {{"precision", "float16"}}); },
      [] { return Blobs(30).batches(8, true); });
}

TEST_CASE("a state file opens in any precision, unless its loss scale is wrong",
          "[resume][precision]") {
  const Saved saved;
  const Module half(small_classifier(), {"softmax_label"}, {}, {"data"},
                    {{"precision", "float16"}});
  resume(half, saved.batches, saved.prefix, 0);
  save(half, saved.batches, saved.prefix, 0);
  StateFile file(read_file(saved.folder / "net-0000.state"));
  nlohmann::json& factor = file.description["updaters"][0]["loss_scale"]["factor"];
  CHECK(factor == "1024");
  CHECK(saved.error_with(file.bytes()).empty());
  factor = GENERATE("0", "nan", "1e30");
  CHECK_THAT(saved.error_with(file.bytes()), ContainsSubstring("expected a loss scale"));
}

// A save that is cut short leaves what was there before.
#include <sys/resource.h>
#include <sys/wait.h>

#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <filesystem>
#include <thread>

#include "hardening/common.h"

using namespace test;

namespace {

using Files = std::map<std::string, std::string>;

Files files_in(const TempFolder& folder) {
  Files files;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    files[entry.path().filename()] = read_file(entry.path());
  }
  return files;
}

// The child exits with what `work` returns.
pid_t start_child(const std::function<int()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(work());
    } catch (...) {
      _exit(1);
    }
  }
  REQUIRE(child > 0);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

struct Training {
  void step() const { module.step({blobs.data}, {blobs.labels}); }
  int save() const { return MoxieModuleSaveTraining(module.get(), nullptr, prefix.c_str(), 1); }

  // The weights after one more step, which depend on the optimizer's state too.
  Weights resume() const {
    const Module resumed(Symbol::load(prefix + "-symbol.json"));
    int64_t epoch = 0;
    int64_t batches = 0;
    ok(MoxieModuleResumeTraining(resumed.get(), nullptr, prefix.c_str(), 1, &epoch, &batches));
    resumed.step({blobs.data}, {blobs.labels});
    return resumed.weights();
  }

  TempFolder folder;
  std::string prefix = folder / "net";
  Blobs blobs{8};
  Module module = seeded_classifier();
};

}  // namespace

TEST_CASE_METHOD(Training, "a full disk or a kill in the middle of a file changes none",
                 "[saves]") {
  const std::string which = GENERATE("training", "checkpoint", "arrays", "symbol");
  const auto save_files = [&] {
    if (which == "training") return save();
    if (which == "checkpoint") return MoxieModuleSaveCheckpoint(module.get(), prefix.c_str(), 1);
    if (which == "symbol") return MXSymbolSaveToFile(small_classifier().get(), prefix.c_str());
    const Array weight = module.parameters().at("arg:fc2_weight");
    void* handle = weight.get();
    return MXNDArraySave(prefix.c_str(), 1, &handle, nullptr);
  };
  step();
  ok(save_files());
  const Files before = files_in(folder);
  step();

  // Writing past this size raises SIGXFSZ, and then fails. Each file is cut at three places.
  for (const bool kills : {false, true}) {
    for (const auto& [name, contents] : before) {
      for (const rlim_t size : {size_t{0}, contents.size() / 2, contents.size() * 9 / 10}) {
        CAPTURE(which, kills, name, size);
        const int status = status_of(start_child([&] {
          const rlimit limit{size, size};
          setrlimit(RLIMIT_FSIZE, &limit);
          std::signal(SIGXFSZ, kills ? +[](int) { raise(SIGKILL); } : SIG_IGN);
          return error_of(save_files()).find("cannot save") != std::string::npos ? 0 : 1;
        }));
        CHECK(status == (kills ? SIGKILL : 0));
        Files after = files_in(folder);
        if (kills) std::erase_if(after, [&](auto& file) { return !before.contains(file.first); });
        CHECK((after == before));
      }
    }
  }
}

TEST_CASE_METHOD(Training, "training that is killed at any time can be resumed", "[saves]") {
  // The child overwrites one checkpoint with these two in turn.
  const Module other = seeded_classifier(small_classifier(), Optimizer("adam"), 2);
  const auto save_other = [&] {
    return MoxieModuleSaveTraining(other.get(), nullptr, prefix.c_str(), 1);
  };
  step();
  ok(save_other());
  const Weights first = resume();
  const auto start = std::chrono::steady_clock::now();
  ok(save());
  const auto saving_time = std::chrono::steady_clock::now() - start;
  const Weights second = resume();
  REQUIRE(first != second);

  const int64_t kills = short_or_long(40, 1000);
  for (int64_t i = 0; i < kills; ++i) {
    const pid_t child = start_child([&] {
      while (save_other() == 0 && save() == 0) {
      }
      return 1;
    });
    std::this_thread::sleep_for(saving_time * 4 * i / kills);
    kill(child, SIGKILL);
    REQUIRE(status_of(child) == SIGKILL);
    const Weights found = resume();
    REQUIRE((found == first || found == second));
  }
}

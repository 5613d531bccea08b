#include <catch2/generators/catch_generators.hpp>

#include "hardening/common.h"

TEST_CASE("the library is a quiet guest that never hangs its host", "[host]") {
  const std::string name = GENERATE("exit", "wait", "shutdown", "queued", "busy", "atexit",
                                    "reload", "fork", "early-fork", "signals");
  INFO("hardening_host " << name);
  const test::TempFolder folder;
  const std::string command = "cd '" + folder.path() +
                              "' && MOXIE_NUM_THREADS=3 '" MOXIE_HOST "' '" MOXIE_LIBRARY "' " +
                              name + " > output 2>&1";
  // What these cases meet depends on timing.
  const bool is_race = name == "queued" || name == "busy" || name == "early-fork";
  for (int64_t i = 0; i < (is_race ? test::short_or_long(2, 20) : 1); ++i) {
    CHECK(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
    CHECK_THAT(test::read_file(folder / "output"), Catch::Matchers::Equals(""));
  }
}

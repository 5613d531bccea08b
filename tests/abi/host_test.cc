#include <catch2/generators/catch_generators.hpp>

#include "abi/common.h"

TEST_CASE("the library is a quiet guest that never hangs its host") {
  const std::string name =
      GENERATE("exit", "wait", "shutdown", "atexit", "reload", "fork", "signals");
  INFO("abi_host " << name);
  const test::TempFolder folder;
  const std::string command = "MOXIE_NUM_THREADS=3 '" MOXIE_HOST "' '" MOXIE_LIBRARY "' " + name +
                              " > '" + folder / "output" + "' 2>&1";
  CHECK(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  CHECK_THAT(test::read_file(folder / "output"), Catch::Matchers::Equals(""));
}

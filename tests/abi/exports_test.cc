#include <glob.h>

#include <algorithm>
#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <set>
#include <sstream>

#include "abi/common.h"

using namespace test;
using Catch::Matchers::IsEmpty;

namespace {

using NameSet = std::set<std::string>;

NameSet exported_names() {
  const TempFolder folder;
  const std::string command =
      "'" MOXIE_NM "' --dynamic --defined-only --format=just-symbols '" MOXIE_LIBRARY "' > '" +
      folder / "names" + "'";
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  std::istringstream names(read_file(folder / "names"));
  return {std::istream_iterator<std::string>(names), {}};
}

NameSet declared_names() {
  glob_t headers;
  REQUIRE(glob(MOXIE_SOURCE_DIR "/capi/include/{*,*/*}/*.h", GLOB_BRACE, nullptr, &headers) == 0);
  NameSet names;
  for (size_t i = 0; i < headers.gl_pathc; ++i) {
    std::istringstream lines(read_file(headers.gl_pathv[i]));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("MXNET_DLL") || line.starts_with("NNVM_DLL") ||
          line.starts_with("MOXIE_API")) {
        line.resize(line.find('('));
        names.insert(line.substr(line.rfind(' ') + 1));
      }
    }
  }
  globfree(&headers);
  return names;
}

Names difference(const NameSet& a, const NameSet& b) {
  Names names;
  std::ranges::set_difference(a, b, std::back_inserter(names));
  return names;
}

}  // namespace

TEST_CASE("the library exports what the headers declare, and nothing else") {
  const NameSet exported = exported_names();
  const NameSet declared = declared_names();
  CHECK(declared.contains("MXGetLastError"));
  CHECK_THAT(difference(exported, declared), IsEmpty());
  CHECK_THAT(difference(declared, exported), IsEmpty());
}

TEST_CASE("every function of MXNet is exported, apart from those for its own tests") {
  std::istringstream table(read_file(shared_file("abi-functions.tsv")));
  NameSet wanted;
  for (std::string name, group, users; table >> name >> group >> users;) {
    if (group != "test" && group != "group") wanted.insert(name);
  }
  CHECK(wanted.size() > 100);
  CHECK_THAT(difference(wanted, exported_names()), IsEmpty());
}

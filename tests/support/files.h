// Temporary files, and the folder of real models beside the repository.
#pragma once

#include <ftw.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

namespace test {

inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

// A new folder, which is deleted with all that it holds.
class TempFolder {
 public:
  TempFolder() {
    const char* parent = std::getenv("TMPDIR");
    path_ = std::string(parent ? parent : "/tmp") + "/moxie-test-XXXXXX";
    REQUIRE(mkdtemp(path_.data()));
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) {
      return std::remove(path);
    };
    nftw(path_.c_str(), remove, 8, FTW_DEPTH | FTW_PHYS);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Returns the file's path.
  std::string write(const std::string& name, std::string_view contents) const {
    std::ofstream(*this / name, std::ios::binary) << contents;
    return *this / name;
  }

 private:
  std::string path_;
};

// The path of a file under ../shared. Skips the test if it is not there.
inline std::string shared_file(const std::string& name) {
  const std::string path = MOXIE_SOURCE_DIR "/../shared/" + name;
  if (access(path.c_str(), R_OK) != 0) SKIP("../shared/" << name << " is absent");
  return path;
}

}  // namespace test

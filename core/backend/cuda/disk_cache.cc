#include "backend/cuda/disk_cache.h"

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/file.h"

namespace moxie::cuda {
namespace {

namespace fs = std::filesystem;

// Empty if there is none.
fs::path cache_folder() {
  if (const char* own = std::getenv("MOXIE_CACHE_DIR")) return own;
  if (const char* caches = std::getenv("XDG_CACHE_HOME")) return fs::path(caches) / "moxie";
  const char* home = std::getenv("HOME");
  return home ? fs::path(home) / ".cache" / "moxie" : fs::path();
}

// A file is the key, the value's hash and the value. So neither a clash of names nor damage can
// give a wrong value.
std::string heading(const std::string& key, std::string_view value) {
  return fmt::format("{}\n{:016x}\n", key, std::hash<std::string_view>()(value));
}

std::optional<std::string> read_entry(const fs::path& path, const std::string& key) try {
  InputFile file(path);
  std::string contents(file.size(), '\0');
  contents.resize(file.read(contents.data(), contents.size()));
  std::string value = contents.substr(std::min(heading(key, "").size(), contents.size()));
  return contents.starts_with(heading(key, value)) ? std::optional(value) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

void write_entry(const fs::path& path, const std::string& key, const std::string& value) try {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  AtomicFile file(path);
  file.write(heading(key, value));
  file.write(value);
  file.commit();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next process makes it again
}

}  // namespace

std::string cached_on_disk(const std::string& key, FunctionRef<std::string()> make) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return make();
  const fs::path path = folder / fmt::format("{:016x}", std::hash<std::string>()(key));
  if (auto known = read_entry(path, key)) return *std::move(known);
  std::string value = make();
  write_entry(path, key, value);
  return value;
}

}  // namespace moxie::cuda

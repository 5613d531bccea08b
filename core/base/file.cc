#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <tuple>

namespace moxie {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

// For the result of a call that sets errno.
void check(bool succeeded, std::string_view action) {
  if (!succeeded) fail("cannot {}: {}", action, std::generic_category().message(errno));
}

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  std::error_code not_a_link;
  for (int hops = 0; fs::is_symlink(path, not_a_link); ++hops) {
    MOXIE_REQUIRE(hops < kMaxLinks, "cannot save the file: its symbolic links form a loop");
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// Makes a rename survive a power cut, where the file system can.
void sync_directory_of(const fs::path& file) {
  const int directory = open((file.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (directory < 0) return;
  fsync(directory);
  close(directory);
}

}  // namespace

std::string quoted_path(std::string_view path) {
  const std::string escaped = fmt::format("{:?}", path);
  return fmt::format("'{}'", escaped.substr(1, escaped.size() - 2));
}

std::vector<std::string> files_at(const std::string& path) {
  std::error_code not_a_directory;
  if (!fs::is_directory(path, not_a_directory)) return {path};
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (!entry.is_directory() && !entry.path().filename().native().starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

InputFile::InputFile(const std::string& path) {
  // Checked before opening, which for a pipe would wait for a writer.
  struct stat status = {};
  check(stat(path.c_str(), &status) == 0, "open the file");
  MOXIE_REQUIRE(S_ISREG(status.st_mode), "expected a file, found {}",
                S_ISDIR(status.st_mode) ? "a directory" : "a device or pipe");
  file_.reset(std::fopen(path.c_str(), "rbe"));
  // A save may have replaced the file in between.
  check(file_ && fstat(fileno(file_.get()), &status) == 0, "open the file");
  size_ = status.st_size;
}

size_t InputFile::read(void* buffer, size_t bytes) {
  const size_t count = std::fread(buffer, 1, bytes, file_.get());
  check(!std::ferror(file_.get()), "read the file");
  return count;
}

size_t InputFile::read_at(int64_t offset, void* buffer, size_t bytes) const {
  size_t done = 0;
  while (done < bytes) {
    const ssize_t count = pread(fileno(file_.get()), static_cast<char*>(buffer) + done,
                                bytes - done, offset + static_cast<int64_t>(done));
    if (count == 0) break;
    check(count > 0 || errno == EINTR, "read the file");
    if (count > 0) done += count;
  }
  return done;
}

AtomicFile::AtomicFile(const std::string& path) {
  MOXIE_REQUIRE(!path.empty(), "expected the name of a file to save, found an empty one");
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_.reset(std::fopen(path.c_str(), "wbe"));
    check(file_ != nullptr, "save the file");
    return;
  }
  // Renaming would get around a file's write protection.
  check(!exists || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0, "save the file");
  target_ = follow_links(path);

  static std::atomic<uint64_t> serial{0};
  do {
    temporary_ =
        fs::path(target_).replace_filename(fmt::format(".moxie-{}-{}.tmp", getpid(), serial++));
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  } while (!file_ && errno == EEXIST);
  check(file_ != nullptr, "save the file");
  if (exists) {
    // Only root may give a file away, and some file systems have no permissions.
    std::ignore = fchown(fileno(file_.get()), old.st_uid, old.st_gid);
    fchmod(fileno(file_.get()), old.st_mode & ALLPERMS);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size(),
        "save the file");
}

void AtomicFile::finish() {
  if (!file_) return;
  check(std::fflush(file_.get()) == 0, "save the file");
  check(temporary_.empty() || fsync(fileno(file_.get())) == 0, "save the file");
  check(std::fclose(file_.release()) == 0, "save the file");
}

void AtomicFile::commit() {
  finish();
  if (temporary_.empty()) return;
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0, "save the file");
  temporary_.clear();
  sync_directory_of(target_);
}

}  // namespace moxie

// Reading files, and replacing them atomically. Errors say what went wrong; callers say with which
// file, by working inside `in_file`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace moxie {

// A path for a message: in quotes and valid UTF-8 but, unlike with `quoted`, never cut.
std::string quoted_path(std::string_view path);

// Calls `work`, and names the file in any error.
template <class Work>
decltype(auto) in_file(std::string_view path, const Work& work) {
  return in_context([&] { return quoted_path(path); }, work);
}

// The files in a directory, sorted by name and without hidden ones. Any other path gives itself.
std::vector<std::string> files_at(const std::string& path);

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// A regular file.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  int64_t size() const { return size_; }
  // Returns the number of bytes read, which is short only at the end of the file.
  size_t read(void* buffer, size_t bytes);
  // Likewise from any offset, without moving `read`. Threads may call it at once.
  size_t read_at(int64_t offset, void* buffer, size_t bytes) const;

 private:
  std::unique_ptr<std::FILE, CloseFile> file_;
  int64_t size_ = 0;
};

// New contents for a file, which keeps its old ones until `commit` succeeds. Its permissions stay,
// and a symbolic link keeps pointing to it. A device or pipe is written to directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // Ends the writing and puts the contents on disk, so that `commit` has only to rename them.
  void finish();
  void commit();

 private:
  std::string target_;
  std::string temporary_;  // empty once committed, and for a device
  std::unique_ptr<std::FILE, CloseFile> file_;
};

}  // namespace moxie

// RecordIO files: sequences of records, each any bytes. docs/data.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace moxie {

inline constexpr int64_t kMaxRecordBytes = (int64_t{1} << 29) - 1;

class RecordWriter {
 public:
  explicit RecordWriter(const std::string& path) : file_(path) {}

  void write(std::string_view record);
  // Where the next record will start.
  int64_t position() const { return position_; }
  // As AtomicFile's. Both refuse a file in which a write has failed.
  void finish();
  void commit();

 private:
  void write_part(uint32_t flag, std::string_view payload);

  AtomicFile file_;
  int64_t position_ = 0;
  bool has_partial_record_ = false;
};

// "record at byte 128", for messages.
std::string describe_record(int64_t offset);

// For any number of threads at once. Callers name the file in errors and, for `read`, the record.
class RecordReader {
 public:
  explicit RecordReader(const std::string& path);

  int64_t size() const { return file_.size(); }
  // Reads the record that starts at `offset`, and returns the offset of the next one.
  int64_t read(int64_t offset, std::string& record) const { return walk(offset, &record); }
  // The offset of every record. Damage is an error unless `tolerant`; then each damaged stretch is
  // listed as one record, which `read` refuses.
  std::vector<int64_t> scan(bool tolerant) const;

 private:
  int64_t walk(int64_t offset, std::string* record) const;
  int64_t find_record_after(int64_t offset) const;

  InputFile file_;
};

}  // namespace moxie

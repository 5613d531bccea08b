#include "formats/recordio.h"

#include <array>

#include "base/limits.h"
#include "base/shape.h"
#include "formats/file_kind.h"

namespace moxie {
namespace {

constexpr uint32_t kMagic = 0xCED7230A;
constexpr std::string_view kMagicBytes = "\x0A\x23\xD7\xCE";
constexpr int64_t kWord = 4;
constexpr int kLengthBits = 29;

// A record is cut into parts wherever it holds the magic number, which is left out.
enum PartFlag : uint32_t { kWhole, kFirst, kMiddle, kLast };

struct PartHeader {
  uint32_t magic = 0;
  uint32_t flag_and_length = 0;

  uint32_t flag() const { return flag_and_length >> kLengthBits; }
  int64_t length() const { return flag_and_length & kMaxRecordBytes; }
  bool starts_record() const { return magic == kMagic && flag() <= kFirst; }
};

constexpr int64_t kHeaderBytes = sizeof(PartHeader);

}  // namespace

void RecordWriter::write(std::string_view record) {
  MOXIE_REQUIRE(std::ssize(record) <= kMaxRecordBytes,
                "expected a record of at most {} bytes, found {}", kMaxRecordBytes, record.size());
  MOXIE_REQUIRE(!has_partial_record_, "cannot save the file: an earlier write failed");
  has_partial_record_ = true;
  size_t start = 0;
  for (size_t at = 0; (at = record.find(kMagicBytes, at)) != std::string_view::npos; at += kWord) {
    if (at % kWord != 0) continue;
    write_part(start == 0 ? kFirst : kMiddle, record.substr(start, at - start));
    start = at + kWord;
  }
  write_part(start == 0 ? kWhole : kLast, record.substr(start));
  has_partial_record_ = false;
}

void RecordWriter::write_part(uint32_t flag, std::string_view payload) {
  const PartHeader header{kMagic, flag << kLengthBits | static_cast<uint32_t>(payload.size())};
  const int64_t padded = round_up(std::ssize(payload), kWord);
  file_.write(std::as_bytes(std::span(&header, 1)));
  file_.write(payload);
  file_.write(std::string(padded - payload.size(), '\0'));
  position_ += kHeaderBytes + padded;
}

void RecordWriter::finish() {
  MOXIE_REQUIRE(!has_partial_record_, "cannot save the file: an earlier write failed");
  file_.finish();
}

void RecordWriter::commit() {
  finish();
  file_.commit();
}

std::string describe_record(int64_t offset) { return fmt::format("record at byte {}", offset); }

RecordReader::RecordReader(const std::string& path) : file_(path) {
  std::string start(kSignatureBytes, '\0');
  start.resize(file_.read_at(0, start.data(), start.size()));
  if (!start.starts_with(kMagicBytes)) refuse_other_kinds(start, FileKind::kOther, "RecordIO data");
}

int64_t RecordReader::walk(int64_t offset, std::string* record) const {
  if (record) record->clear();
  for (int64_t at = offset;;) {
    PartHeader header;
    MOXIE_REQUIRE(file_.read_at(at, &header, kHeaderBytes) == kHeaderBytes,
                  "expected a header, but the file ends at byte {}", size());
    MOXIE_REQUIRE(header.magic == kMagic, "expected RecordIO's magic number {:#x}, found {:#x}",
                  kMagic, header.magic);
    const uint32_t flag = header.flag();
    MOXIE_REQUIRE(at == offset ? header.starts_record() : flag == kMiddle || flag == kLast,
                  "expected {} at byte {}, found a part with flag {}",
                  at == offset ? "its start" : "its continuation", at, flag);
    const int64_t payload = at + kHeaderBytes;
    MOXIE_REQUIRE(header.length() <= size() - payload,
                  "expected {} bytes, but the file ends after {}", header.length(),
                  size() - payload);
    if (record) {
      if (at != offset) record->append(kMagicBytes);
      const size_t kept = record->size();
      require_within(Limit::kFileBytes, std::ssize(*record) + header.length());
      record->resize(kept + header.length());
      MOXIE_REQUIRE(
          file_.read_at(payload, record->data() + kept, header.length()) == record->size() - kept,
          "the file has become shorter since it was opened");
    }
    at = payload + round_up(header.length(), kWord);
    if (flag == kWhole || flag == kLast) return at;
  }
}

// The size of the file if there is none.
int64_t RecordReader::find_record_after(int64_t offset) const {
  std::array<uint32_t, 1024> words;
  for (int64_t at = offset + kWord; at < size(); at += kWord * (std::ssize(words) - 1)) {
    const size_t count = file_.read_at(at, words.data(), sizeof(words)) / kWord;
    for (size_t i = 0; i + 1 < count; ++i) {
      if (PartHeader{words[i], words[i + 1]}.starts_record()) return at + kWord * i;
    }
  }
  return size();
}

std::vector<int64_t> RecordReader::scan(bool tolerant) const {
  std::vector<int64_t> offsets;
  for (int64_t at = 0; at < size();) {
    try {
      const int64_t next = walk(at, nullptr);
      offsets.push_back(at);
      at = next;
    } catch (const Error&) {
      if (!tolerant) rethrow_in_context(describe_record(at));
      // The damage may be in the length of the record before, which then leads past whole records.
      const int64_t missed = offsets.empty() ? at : find_record_after(offsets.back());
      if (missed >= at) offsets.push_back(at);
      at = missed < at ? missed : find_record_after(at);
    }
  }
  return offsets;
}

}  // namespace moxie

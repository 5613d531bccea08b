// RecordIO files.
#include "conversions.h"

namespace moxie::jni {
namespace {

// A byte[], or null at the file's end.
jobject read_record(Handle reader) {
  const char* start = nullptr;
  const auto size = get<size_t>(MXRecordIOReaderReadRecord, reader, &start);
  return start ? Java<Bytes>::to({start, start + size}) : nullptr;
}

const Natives natives(
    kNative,
    {
        method("recordReaderCreate",
               [](const std::string& path) { return get(MXRecordIOReaderCreate, path.c_str()); }),
        method("recordReaderRead", [](Handle reader) { return read_record(reader); }),
        method("recordReaderSeek",
               [](Handle reader, int64_t at) { check(MXRecordIOReaderSeek(reader, at)); }),
        method("recordWriterCreate",
               [](const std::string& path) { return get(MXRecordIOWriterCreate, path.c_str()); }),
        method("recordWriterWrite",
               [](Handle writer, const Bytes& record) {
                 check(MXRecordIOWriterWriteRecord(
                     writer, reinterpret_cast<const char*>(record.data()), record.size()));
               }),
        method("recordWriterPosition",
               [](Handle writer) -> int64_t { return get<size_t>(MXRecordIOWriterTell, writer); }),
        method("recordWriterFinish", [](Handle writer) { check(MXRecordIOWriterFree(writer)); }),
    });

}  // namespace
}  // namespace moxie::jni

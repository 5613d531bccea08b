#include "formats/recordio.h"

#include <mutex>

#include "handles.h"
#include "mxnet/c_api.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct WriterObject {
  static constexpr std::string_view kKind = "a RecordIO writer";

  explicit WriterObject(const std::string& uri) : path(uri), file(uri) {}

  std::mutex mutex;
  std::string path;
  RecordWriter file;
  bool is_closed = false;
};

struct ReaderObject {
  static constexpr std::string_view kKind = "a RecordIO reader";

  explicit ReaderObject(const std::string& uri) : path(uri), file(uri) {}

  std::mutex mutex;
  std::string path;
  RecordReader file;
  int64_t position = 0;
  std::string record;
};

template <class Object>
void create(const char* uri, RecordIOHandle* out) {
  const std::string path(text_of(uri, "uri"));
  return_handle(out, in_file(path, [&] { return std::make_shared<Object>(path); }));
}

template <class Object, class Use>
void with_file(const std::shared_ptr<Object>& object, const Use& use) {
  const std::lock_guard lock(object->mutex);
  in_file(object->path, [&] { use(*object); });
}

}  // namespace

int MXRecordIOWriterCreate(const char* uri, RecordIOHandle* out) {
  return guard([&] { create<WriterObject>(uri, out); });
}

int MXRecordIOWriterFree(RecordIOHandle handle) {
  return guard([&] {
    if (!handle) return;
    const auto object = object_of<WriterObject>(handle);
    free_handle<WriterObject>(handle);
    with_file(object, [](WriterObject& writer) {
      writer.is_closed = true;
      writer.file.commit();
    });
  });
}

int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char* buf, size_t size) {
  return guard([&] {
    const std::span<const char> record = list_of(buf, size, "buf");
    with_file(object_of<WriterObject>(handle), [&](WriterObject& writer) {
      MOXIE_REQUIRE(!writer.is_closed, "another thread has closed the writer");
      writer.file.write({record.data(), record.size()});
    });
  });
}

int MXRecordIOWriterTell(RecordIOHandle handle, size_t* pos) {
  return guard([&] {
    size_t& position = required(pos, "pos");
    with_file(object_of<WriterObject>(handle),
              [&](WriterObject& writer) { position = writer.file.position(); });
  });
}

int MXRecordIOReaderCreate(const char* uri, RecordIOHandle* out) {
  return guard([&] { create<ReaderObject>(uri, out); });
}

int MXRecordIOReaderFree(RecordIOHandle handle) {
  return guard([&] { free_handle<ReaderObject>(handle); });
}

int MXRecordIOReaderReadRecord(RecordIOHandle handle, char const** buf, size_t* size) {
  return guard([&] {
    required(buf, "buf") = nullptr;
    required(size, "size") = 0;
    with_file(object_of<ReaderObject>(handle), [&](ReaderObject& reader) {
      if (reader.position >= reader.file.size()) return;
      reader.position =
          in_context([&] { return describe_record(reader.position); },
                     [&] { return reader.file.read(reader.position, reader.record); });
      *buf = reader.record.data();
      *size = reader.record.size();
    });
  });
}

int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos) {
  return guard([&] {
    with_file(object_of<ReaderObject>(handle), [&](ReaderObject& reader) {
      MOXIE_REQUIRE(std::cmp_less_equal(pos, reader.file.size()),
                    "expected a position within the file's {} bytes, found {}", reader.file.size(),
                    pos);
      reader.position = static_cast<int64_t>(pos);
    });
  });
}

int MXRecordIOReaderTell(RecordIOHandle handle, size_t* pos) {
  return guard([&] {
    size_t& position = required(pos, "pos");
    with_file(object_of<ReaderObject>(handle),
              [&](ReaderObject& reader) { position = reader.position; });
  });
}

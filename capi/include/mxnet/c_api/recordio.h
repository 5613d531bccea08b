// RecordIO files: sequences of records, each any bytes. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_RECORDIO_H_
#define MXNET_C_API_RECORDIO_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// The file gets its new contents when the writer is freed, which can therefore fail.
MXNET_DLL int MXRecordIOWriterCreate(const char* uri, RecordIOHandle* out);
MXNET_DLL int MXRecordIOWriterFree(RecordIOHandle handle);
// A record has fewer than 2^29 bytes.
MXNET_DLL int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char* buf, size_t size);
// Where the next record will start, as an .idx file has it.
MXNET_DLL int MXRecordIOWriterTell(RecordIOHandle handle, size_t* pos);

MXNET_DLL int MXRecordIOReaderCreate(const char* uri, RecordIOHandle* out);
MXNET_DLL int MXRecordIOReaderFree(RecordIOHandle handle);
// `*buf` lasts until the reader's next record, and is null at the end of the file.
MXNET_DLL int MXRecordIOReaderReadRecord(RecordIOHandle handle, char const** buf, size_t* size);
MXNET_DLL int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos);
MXNET_DLL int MXRecordIOReaderTell(RecordIOHandle handle, size_t* pos);

#ifdef __cplusplus
}
#endif

#endif

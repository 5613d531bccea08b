package ai.moxie.javaapi;

/** Reads the records of a RecordIO file, on one thread at a time. */
public final class RecordReader extends NativeResource {
  /** Opens a file at its first record. */
  public RecordReader(String path) {
    super(Kind.RECORD_READER, Native.recordReaderCreate(path));
  }

  /** Returns the next record, or null after the last. */
  public byte[] read() {
    return (byte[]) Native.recordReaderRead(this);
  }

  /** Goes to a record, by its {@link RecordWriter#position position}. */
  public void seek(long position) {
    Native.recordReaderSeek(this, position);
  }
}

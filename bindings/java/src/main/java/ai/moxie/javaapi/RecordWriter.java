package ai.moxie.javaapi;

/**
 * Writes a RecordIO file, which takes the place of any old one when this is closed. It belongs to
 * no {@link ResourceScope}, since a scope could not report that the file was not completed.
 */
public final class RecordWriter implements AutoCloseable {
  private final Handle handle;

  /** Starts a file. */
  public RecordWriter(String path) {
    handle = ResourceScope.detach(new Handle(path));
  }

  /** Appends a record. */
  public void write(byte[] record) {
    Native.recordWriterWrite(open(), record);
  }

  /** Returns where the next record will start. */
  public long position() {
    return Native.recordWriterPosition(open());
  }

  private Handle open() {
    if (handle.isDisposed()) {
      throw new IllegalStateException("this RecordWriter has been closed");
    }
    return handle;
  }

  /** Completes the file. Closing it again does nothing. */
  @Override
  public synchronized void close() {
    try (handle) {
      if (!handle.isDisposed()) {
        Native.recordWriterFinish(handle);
      }
    }
  }

  private static final class Handle extends NativeResource {
    Handle(String path) {
      super(Kind.RECORD_WRITER, Native.recordWriterCreate(path));
    }
  }
}

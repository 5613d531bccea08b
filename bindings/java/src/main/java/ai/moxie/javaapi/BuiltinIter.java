package ai.moxie.javaapi;

import java.util.List;
import java.util.OptionalLong;

/** One of the library's own iterators. It is for one thread at a time. */
public final class BuiltinIter extends NativeResource implements DataIter {
  BuiltinIter(long handle) {
    super(Kind.ITERATOR, handle);
  }

  @Override
  public void reset() {
    Native.iteratorReset(this);
  }

  @Override
  public DataBatch nextBatch() {
    Object[] parts = Native.iteratorNext(this);
    long[] marks = (long[]) parts[2];
    if (marks.length == 0) {
      return null;
    }
    return new DataBatch(
        NDArray.adopt(parts[0]),
        NDArray.adopt(parts[1]),
        (int) marks[0],
        marks[1],
        (long[]) parts[3]);
  }

  /** Returns the name that each label stands for; none if the data does not name its classes. */
  public List<String> classNames() {
    return List.of(Native.iteratorClassNames(this));
  }

  /** Returns the number of batches in the current pass, if it is known. */
  public OptionalLong batchCount() {
    long count = Native.iteratorBatchCount(this);
    return count < 0 ? OptionalLong.empty() : OptionalLong.of(count);
  }
}

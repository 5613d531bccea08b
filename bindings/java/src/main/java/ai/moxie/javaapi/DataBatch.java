package ai.moxie.javaapi;

import java.util.List;
import java.util.OptionalLong;

/** The arrays of one batch. Closing it closes them. */
public final class DataBatch implements AutoCloseable {
  static final long NO_BUCKET = -1;

  private final List<NDArray> data;
  private final List<NDArray> labels;
  private final int pad;
  private final long bucket;
  private final long[] indices;

  /** Makes a batch without padding. The arrays are in the order of the module's names. */
  public DataBatch(List<NDArray> data, List<NDArray> labels) {
    this(data, labels, 0, NO_BUCKET, new long[0]);
  }

  DataBatch(List<NDArray> data, List<NDArray> labels, int pad, long bucket, long[] indices) {
    this.data = List.copyOf(data);
    this.labels = List.copyOf(labels);
    this.pad = pad;
    this.bucket = bucket;
    this.indices = indices;
  }

  /** Returns the same arrays, of which this many last rows only fill the batch up. */
  public DataBatch withPad(int rows) {
    return new DataBatch(data, labels, rows, bucket, indices);
  }

  /** Returns the same arrays, for this bucket of a bucketing module. */
  public DataBatch inBucket(long key) {
    if (key < 0) {
      throw new IllegalArgumentException("expected a bucket key of at least 0, found " + key);
    }
    return new DataBatch(data, labels, pad, key, indices);
  }

  /** Returns the inputs. */
  public List<NDArray> data() {
    return data;
  }

  /** Returns the labels, of which there may be none. */
  public List<NDArray> labels() {
    return labels;
  }

  /** Returns how many of the last rows only fill the batch up. */
  public int pad() {
    return pad;
  }

  /** Returns the key of the batch's bucket. */
  public OptionalLong bucket() {
    return bucket == NO_BUCKET ? OptionalLong.empty() : OptionalLong.of(bucket);
  }

  /** Returns each row's position in the data set, if the iterator tells. */
  public long[] indices() {
    return indices.clone();
  }

  @Override
  public void close() {
    NativeResource.closeAll(data);
    NativeResource.closeAll(labels);
  }
}

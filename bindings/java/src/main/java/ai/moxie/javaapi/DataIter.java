package ai.moxie.javaapi;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Passes over a data set, in batches. {@link Iterators} makes those that read files, and you can
 * implement your own. A for-each loop is one pass.
 */
public interface DataIter extends Iterable<DataBatch> {
  /** Starts the next pass. */
  void reset();

  /**
   * Returns the next batch, or null at the end of the pass. A module copies it, and leaves it open.
   */
  DataBatch nextBatch();

  @Override
  default Iterator<DataBatch> iterator() {
    reset();
    return Stream.generate(this::nextBatch).takeWhile(Objects::nonNull).iterator();
  }

  /** Returns batches of the arrays' rows, in an order that is drawn anew for each pass or kept. */
  static BuiltinIter of(NDArray data, NDArray labels, int batchSize, boolean shuffle) {
    return of(
        List.of(data),
        labels == null ? List.of() : List.of(labels),
        Map.of("batch_size", batchSize, "shuffle", shuffle));
  }

  /**
   * Likewise for several arrays. The options are batch_size, shuffle, seed and last_batch_handle.
   */
  static BuiltinIter of(List<NDArray> data, List<NDArray> labels, Map<String, ?> options) {
    Options text = new Options(options);
    return new BuiltinIter(
        Native.iteratorOfArrays(
            NativeResource.toArray(data), NativeResource.toArray(labels), text.keys, text.values));
  }

  /** Returns any of the library's iterators by its name, such as "CSVIter". */
  static BuiltinIter create(String name, Map<String, ?> attributes) {
    Options text = new Options(attributes);
    return new BuiltinIter(Native.iteratorCreate(name, text.keys, text.values));
  }
}

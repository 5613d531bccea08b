package ai.moxie.javaapi;

import java.util.List;
import java.util.Map;

/**
 * Sparse arrays from their parts, and back. Parts are checked and copied. Operators, iterators and
 * modules take the results as they take any array.
 */
public final class Sparse {
  private Sparse() {}

  /**
   * Returns a matrix whose row i has the values from {@code indptr[i]} up to {@code indptr[i + 1]},
   * in the columns that {@code indices} has there, which ascend.
   */
  public static NDArray csr(float[] values, long[] indices, long[] indptr, Shape shape) {
    try (NDArray data = NDArray.of(values);
        NDArray columns = NDArray.of(indices);
        NDArray starts = NDArray.of(indptr)) {
      return csr(data, columns, starts, shape);
    }
  }

  /** Likewise from vectors of any dtypes, such as those of {@link NDArray#wrap}. */
  public static NDArray csr(NDArray values, NDArray indices, NDArray indptr, Shape shape) {
    return values.apply(
        "_csr_from_parts", List.of(values, indices, indptr), Map.of("shape", shape));
  }

  /** Returns an array that stores these rows, at ascending positions. */
  public static NDArray rowSparse(NDArray rows, NDArray indices, Shape shape) {
    return rows.apply("_row_sparse_from_parts", List.of(rows, indices), Map.of("shape", shape));
  }

  /** Returns the values of a sparse array, its indices and, if it is csr, its indptr. */
  public static List<NDArray> parts(NDArray array) {
    if (array.storageType() == StorageType.DEFAULT) {
      throw new IllegalArgumentException("expected a sparse array, found a dense one");
    }
    return NDArray.invoke(
        "_" + array.storageType() + "_parts", List.of(array), Map.of(), List.of());
  }
}

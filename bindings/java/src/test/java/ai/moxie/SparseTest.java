package ai.moxie;

import static ai.moxie.Checks.assertFails;
import static ai.moxie.Checks.assertValues;
import static org.junit.jupiter.api.Assertions.assertEquals;

import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Sparse;
import ai.moxie.javaapi.StorageType;
import org.junit.jupiter.api.Test;

class SparseTest {
  private static NDArray matrix(long... columns) {
    return Sparse.csr(new float[] {5, 7}, columns, new long[] {0, 0, 2}, Shape.of(2, 3));
  }

  @Test
  void buffersMakeMatricesThatStaySparse() {
    NDArray doubled = matrix(0, 2).multiply(2);
    assertEquals(StorageType.CSR, doubled.storageType());
    assertValues(doubled, 0, 0, 0, 10, 0, 14);
    assertValues(Sparse.parts(doubled).get(2), 0, 0, 2);
    assertValues(Ops.dot(doubled, NDArray.of(new float[] {1, 2, 3})).get(), 0, 52);
    assertValues(Sparse.parts(doubled.asStorage(StorageType.ROW_SPARSE)).get(1), 1);
    assertValues(Sparse.rowSparse(NDArray.ones(1), NDArray.ones(1), Shape.of(3)), 0, 1, 0);
    assertValues(Sparse.csr(new float[0], new long[0], new long[2], Shape.of(1, 2)), 0, 0);
  }

  @Test
  void partsAreChecked() {
    assertFails(MoxieException.class, "row 1: expected ascending", () -> matrix(2, 0));
    assertFails(MoxieException.class, "from 0 to 2, found 3", () -> matrix(0, 3));
    assertFails(IllegalArgumentException.class, "dense", () -> Sparse.parts(NDArray.ones(1)));
  }
}
